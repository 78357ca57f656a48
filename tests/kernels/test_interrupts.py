"""Ctrl-C at any moment of a fit is a plain KeyboardInterrupt. Child processes take the risk of a crash."""

import os
import signal
import subprocess
import sys

import pytest

from mlrules.base.threads import HeldInterrupt

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")

# A signal that arrives during a kernel is handled in the first Python code to run. If Numba runs any
# before it returns, that is the dangerous place; so we press Ctrl-C in it, once for each calling line.
WHERE_NUMBA_CALLS_BACK = """
import signal, sys
import mlrules
from mlrules.datasets.builtin import make_planted

signal.signal(signal.SIGINT, signal.default_int_handler)
X, Y = make_planted(60).to_frames()
struck = set()

def strike(frame, event, result):
    if event == "call" and frame.f_code.co_name == "_numba_unpickle":
        caller = frame.f_back
        while caller.f_globals["__name__"].startswith("mlrules.kernels.compiler"):
            caller = caller.f_back
        if (line := (caller.f_code.co_name, caller.f_lineno)) not in struck:
            struck.add(line)
            signal.raise_signal(signal.SIGINT)

n_interrupts = 0
for learner in (
    mlrules.make_learner("forest_flat", n_trees=2, n_jobs=1),
    mlrules.make_learner("pcr"),
    mlrules.make_learner("sbr_gibbs"),
    mlrules.make_learner("scored_rules"),
):
    learner.fit(X, Y).predict(X)
    while True:
        sys.setprofile(strike)
        try:
            learner.fit(X, Y).predict(X)
            break
        except KeyboardInterrupt:
            n_interrupts += 1
        finally:
            sys.setprofile(None)
assert n_interrupts == len(struck) >= 4, struck
"""

WHILE_LLVM_CALLS_BACK = """
import signal, sys
import numpy as np
from mlrules.kernels.random import sample_rows

signal.signal(signal.SIGINT, signal.default_int_handler)

def strike(frame, event, result):
    if event == "call" and frame.f_code.co_name == "_raw_object_cache_notify":
        sys.setprofile(None)
        signal.raise_signal(signal.SIGINT)

chosen = np.zeros(1, np.uint64)
arguments = np.array([7], np.uint64), np.array([1], np.uint64), 1, 2, np.ones(1, np.uint64), chosen
sys.setprofile(strike)
try:
    sample_rows(*arguments)
except KeyboardInterrupt:
    sample_rows(*arguments)
    assert chosen[0] == 7
else:
    sys.exit("Ctrl-C was lost")
"""


def check(code, **variables):
    result = subprocess.run([sys.executable, "-c", code], env=os.environ | variables, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


def test_ctrl_c_as_a_kernel_returns():
    check(WHERE_NUMBA_CALLS_BACK)


def test_ctrl_c_as_a_kernel_is_compiled(tmp_path):
    check(WHILE_LLVM_CALLS_BACK, NUMBA_CACHE_DIR=str(tmp_path))


def test_a_held_signal_reaches_the_programs_own_handler_afterwards():
    events = []
    usual = signal.signal(signal.SIGINT, lambda *_: events.append("handled"))
    try:
        with HeldInterrupt():
            signal.raise_signal(signal.SIGINT)
            events.append("finished")
        signal.raise_signal(signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, usual)
    assert events == ["finished", "handled", "handled"]

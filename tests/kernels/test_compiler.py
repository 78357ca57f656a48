import os
import subprocess
import sys

from tests.support import write

CODE = """
import logging, numpy as np
logging.basicConfig(level=logging.INFO)
from mlrules.kernels.random import sample_rows
chosen = np.zeros(1, np.uint64)
sample_rows(np.array([7], np.uint64), np.array([1], np.uint64), 1, 2, np.ones(1, np.uint64), chosen)
assert chosen[0] == 7
"""


def notices(cache):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    return subprocess.run(
        [sys.executable, "-c", CODE], env=environment, capture_output=True, text=True, check=True
    ).stderr


def test_only_the_first_run_compiles(tmp_path):
    assert "later runs skip this" in notices(tmp_path)
    assert "Compiling" not in notices(tmp_path)


def test_it_works_with_nowhere_to_write(tmp_path):
    assert "set NUMBA_CACHE_DIR to a writable folder" in notices(write(tmp_path / "a-file", "") / "below")

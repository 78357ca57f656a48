import os
import shutil
import subprocess
import sys

import numba
import numpy as np
import pytest

from mlrules.kernels.compiler import kernel
from tests.support import write

CODE = """
import logging, numpy as np
logging.basicConfig(level=logging.INFO)
from mlrules.kernels.random import sample_rows
chosen = np.zeros(1, np.uint64)
sample_rows(np.array([7], np.uint64), np.array([1], np.uint64), 1, 2, np.ones(1, np.uint64), chosen)
assert chosen[0] == 7
"""


def notices(cache, code=CODE):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    return subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True
    ).stderr


def test_only_the_first_run_compiles(tmp_path):
    assert "later runs skip this" in notices(tmp_path)
    assert "Compiling" not in notices(tmp_path)


def test_it_works_with_nowhere_to_write(tmp_path):
    assert "set NUMBA_CACHE_DIR to a writable folder" in notices(write(tmp_path / "a-file", "") / "below")


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    notices(folder)
    return folder


def garble_machine_code(content):
    """The file still unpickles, so only a checksum can tell."""
    middle = len(content) // 8
    return content[:middle] + bytes(200) + content[middle + 200 :]


@pytest.mark.parametrize(("pattern", "damage"), [("*.nbi", lambda content: b""), ("*.nbc", garble_machine_code)])
def test_a_damaged_cache_is_compiled_afresh_and_mended(filled, tmp_path, pattern, damage):
    cache = shutil.copytree(filled, tmp_path / "cache")
    (file,) = cache.rglob(pattern)
    file.write_bytes(damage(file.read_bytes()))
    assert "Compiling" in notices(cache)
    assert "Compiling" not in notices(cache)


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
def test_it_works_when_the_disk_fills_up(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert "Compiling" in notices(tmp_path, limit + CODE)


def test_numba_still_heeds_its_private_option_for_reference_counting():

    def allocate():
        return np.zeros(3).sum()

    kernel(inner=True)(allocate).compile(())
    with pytest.raises(numba.TypingError):
        kernel(inner=True, allocates=False)(allocate).compile(())


def test_numba_would_refuse_that_option_if_it_no_longer_knew_it():
    with pytest.raises(Exception, match="_gone"):
        numba.njit(_gone=False)(lambda: 0)()

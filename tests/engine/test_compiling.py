import importlib.util
import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from numba import njit
from numba.extending import is_jitted

from gsbl_engine import compiling
from gsbl_engine.compiling import MESSAGE, compiling_reported, forget_if_stale
from gsbl_engine.core.progress import Reporter
from gsbl_engine.simulate.step import OPTIONS

KERNEL = "from numba import njit\n@njit(cache=True)\ndef kernel():\n    return helper()\n"


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Loads a cached kernel as a new process would, after its helper's file has been written."""
    (tmp_path / "own.py").write_text(KERNEL, "utf-8")
    monkeypatch.setattr(compiling, "__file__", str(tmp_path / "compiling.py"))

    def start(answer):
        (tmp_path / "helper.py").write_text(f"def helper():\n    return {answer}\n", "utf-8")
        helper = njit(runpy.run_path(tmp_path / "helper.py")["helper"])
        spec = importlib.util.spec_from_file_location("own", tmp_path / "own.py")
        monkeypatch.setitem(sys.modules, "own", module := importlib.util.module_from_spec(spec))
        module.helper = helper
        spec.loader.exec_module(module)
        forget_if_stale(module.kernel, "helper.py")
        return module.kernel

    return start


def test_only_a_changed_helper_makes_its_caller_compile_again_and_that_is_reported(start):
    def run(answer):
        events = []
        with compiling_reported(Reporter(events.append)):
            return start(answer)(), {event.message for event in events}

    assert [run(1), run(1), run(2)] == [(1, {MESSAGE}), (1, set()), (2, {MESSAGE})]


def test_a_stop_while_compiling_spoils_no_kernel(start):
    with compiling_reported(Reporter(None, lambda: True)):
        assert start(3)() == 3


@pytest.mark.parametrize("name", ["simulate.kernel", "fields.solver.steps", "regression.sbl"])
def test_every_file_whose_kernels_are_called_is_watched(name):
    def called(name):
        values = vars(importlib.import_module(name)).values()
        others = {one.__module__ for one in values if is_jitted(one)} - {name}
        return others.union(*map(called, others))

    source = Path(importlib.import_module(f"gsbl_engine.{name}").__file__).read_text("utf-8")
    watched = {"gsbl_engine." + one.replace("/", ".") for one in re.findall(r'"(\S+)\.py"', source)}
    assert set() < called(f"gsbl_engine.{name}") <= watched


def test_numba_still_obeys_its_private_switch_for_counting_references():
    """Without the count nothing can be allocated."""
    with pytest.raises(Exception, match="NRT"):
        njit(**OPTIONS)(lambda: np.zeros(3).sum())()

import subprocess
import sys

import pytest

import vmlbench


def test_every_public_name_can_be_imported():
    common = {"Task", "Suite", "Arm", "VML", "ICL", "Dataset", "Example", "Metric", "Runner"}
    assert common <= set(dir(vmlbench))
    assert all(getattr(vmlbench, name) for name in dir(vmlbench))
    with pytest.raises(ImportError):
        from vmlbench import Absent  # noqa: F401


def test_a_name_imports_only_what_it_needs():
    code = "import sys; from vmlbench import Task; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {name for name in modules if name.startswith("vmlbench.")} == {"vmlbench.task"}

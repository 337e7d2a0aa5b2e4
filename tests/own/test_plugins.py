import subprocess
import sys
from contextlib import contextmanager
from importlib.metadata import EntryPoint

import pytest

import vmlbench
from tests.conftest import ROOT
from vmlbench import registry
from vmlbench.errors import UsageError
from vmlbench.task import MSE, Task


def install(project, folder):
    """Build a plugin and install it, by pip, into a folder of its own."""
    options = ["--quiet", "--no-index", "--no-build-isolation", "--target", folder]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, project], check=True)
    return folder


@contextmanager
def imported_from(site):
    """Two releases of the example have one name, so neither may stay imported."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(site)
        yield
    for name in [name for name in sys.modules if name.startswith("vmlbench_example")]:
        del sys.modules[name]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return install(ROOT / "examples" / "plugin", tmp_path_factory.mktemp("site"))


@pytest.fixture
def example(site):
    with imported_from(site):
        yield


@pytest.mark.usefixtures("example")
def test_the_example_adds_a_suite_a_task_a_method_and_a_backend(cli, server):
    assert "example" in cli("list").out
    ran = cli("run", "example", "--model", f"lmstudio:player@{server.url}")
    assert ran.code == 0
    assert "y = 1.80 * x + 32.0" in ran.out
    rows = [row for row in vmlbench.export() if row["metric"] == "test_mse"]
    assert {(row["task"], row["method"], row["model"].partition(":")[0]) for row in rows} == {
        ("fahrenheit", "vml", "lmstudio"),
        ("fahrenheit", "neighbours", "lmstudio"),
        ("fahrenheit", "constant", ""),
    }
    assert cli("verify").code == 0


@pytest.mark.usefixtures("example")
def test_a_plugins_method_runs_on_a_table(run, prices):
    summary = run(prices, target="Price", method="neighbours", seeds=1, settings={"k": 2})
    assert (summary.calls, summary.runs[0].variant) == (8, "k=2")


NO_COMPONENT = [print]
UNSAFE = [Task("../up", MSE, print)]
TAKEN = [Task("linear", MSE, print)]


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("no_such_module:COMPONENTS", "No module named"),
        (f"{__name__}:NO_COMPONENT", "is no Suite, Task"),
        (f"{__name__}:UNSAFE", "needs a name of a-z"),
        (f"{__name__}:TAKEN", "'linear' is defined twice"),
    ],
)
def test_a_broken_plugin_is_named(value, message, monkeypatch):
    found = [*registry.entry_points(group="vmlbench"), EntryPoint("broken", value, "vmlbench")]
    monkeypatch.setattr(registry, "entry_points", lambda group: found)
    with pytest.raises(UsageError, match=f"of broken: .*{message}"):
        registry.Registry.installed()

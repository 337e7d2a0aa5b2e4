"""No check is lost in silence: in the backend contract, or in CI."""

import pytest

CONTRACT = """
import pytest

from vmlbench.backends.base import Backend, CapabilityError, Profile
from vmlbench.backends.model import Model
from vmlbench.testing import BackendContract

class Blind(Backend):
    def profile(self):
        return Profile(frozenset({claims}))

    async def complete(self, request):
        raise CapabilityError("It takes no images.", "images")

class TestBlind(BackendContract):
    @pytest.fixture(scope="class")
    @classmethod
    def backend(cls):
        return Blind(Model(backend="blind", name="blind"))
"""


@pytest.fixture
def outcomes(pytester, monkeypatch):
    """Run a test module under this project's hooks."""
    pytester.makeconftest(
        "from tests.conftest import pytest_make_collect_report, pytest_runtest_makereport, shared"
    )

    def run(source, *options, ci):
        monkeypatch.setenv("CI", "true" if ci else "")
        pytester.makepyfile(source)
        counts = pytester.runpytest_inprocess(*options).parseoutcomes()
        counts.pop("warnings", None)  # They depend on which plugins are installed.
        return counts

    return run


@pytest.mark.parametrize("ci", [False, True])
@pytest.mark.parametrize(
    ("claims", "outcome"), [(["text", "images"], "failed"), (["text"], "skipped")]
)
def test_the_contract_skips_only_what_is_not_claimed(outcomes, claims, outcome, ci):
    assert outcomes(CONTRACT.format(claims=claims), "-k", "an_image", ci=ci)[outcome] == 1


@pytest.mark.parametrize(
    "source",
    [
        "def test_it(shared): pass",
        "import pytest\npytest.importorskip('no_such_module')",
        "import pytest\n@pytest.mark.skipif(True, reason='No.')\ndef test_it(): pass",
    ],
    ids=["no shared folder", "no module", "a mark"],
)
def test_a_skip_fails_in_ci_alone(outcomes, source, monkeypatch, tmp_path):
    monkeypatch.setattr("tests.conftest.ROOT", tmp_path / "clone")
    assert outcomes(source, ci=False) == {"skipped": 1}
    assert outcomes(source, ci=True) == {"errors": 1}

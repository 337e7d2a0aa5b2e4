"""How well each optimizer searches, against a stand-in whose proposals ignore the prompt.

Every method draws rules of the same quality and length, so only the way that it spends differs.
Run from the checkout: python -m benchmarks.optimizers [SEEDS]
"""

import re
import sys
import tempfile
from statistics import fmean, stdev

import vmlbench
from tests.optimizers.support import TASK, noisy
from tests.server import LlmServer
from vmlbench.methods.contestants import OPTIMIZERS
from vmlbench.methods.trace import Trace

BUDGET = 20_000


def quality(run, share):
    """The true accuracy of the rule that the run held at this share of its budget."""
    held = [each for each in Trace.read(run.details()).held if each.spent <= share * BUDGET]
    return int(re.search(r"Rule (\d+)", held[-1].description)[1]) if held else 30


if __name__ == "__main__":
    seeds = int(sys.argv[1]) if len(sys.argv) > 1 else 24
    suite = vmlbench.Suite("search", "", [vmlbench.Arm(TASK, m) for m in OPTIMIZERS.values()])
    with LlmServer(noisy, record=False) as server, tempfile.TemporaryDirectory() as results:
        options = {"model": f"openai:noisy@{server.url}", "results": results, "seeds": seeds}
        settings = {"budget_tokens": BUDGET, "test_size": 1}
        runs = vmlbench.run(suite, settings=settings, quiet=True, **options).runs
        print("Mean (standard error) at a quarter, a half and all of the budget")
        for title, method in OPTIMIZERS.items():
            own = [run for run in runs if run.manifest.method == method.name]
            columns = ([quality(run, share) for run in own] for share in (0.25, 0.5, 1))
            print(
                title, *(f"{fmean(x):.0f} ({stdev(x) / seeds**0.5:.1f})" for x in columns), sep="\t"
            )

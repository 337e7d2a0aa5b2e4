"""The paper's prompts on other data. Their wording is developed here, never on the suites' tasks.

It prints how many first replies could be read, and fails below 95%.
Run from the checkout: python -m benchmarks.prompts_dev [MODEL [RESULTS]]
"""

import sys
import tempfile
from collections import Counter
from dataclasses import replace

import numpy as np

import vmlbench
from benchmarks.beyond_dev import curve, oval
from benchmarks.quickstart_dev import TASK as OTHER_NAMES
from vmlbench.learning.answers import Probabilities
from vmlbench.methods.icl import ICL
from vmlbench.methods.vml import VML
from vmlbench.own.layout import plain_suite
from vmlbench.store.journal import Journal
from vmlbench.suite import Arm
from vmlbench_suites.vml.suites import chinese
from vmlbench_suites.vml.tasks.plane import BLOBS, CIRCLES, dataset

TARGET = 0.95
SHORT = {"steps": 2, "test_size": 5}


def halves(seed, data_dir):
    points = np.random.default_rng(1).uniform(-3, 3, (120, 2))
    targets = [[1.0, 0.0] if x + y > 0.5 else [0.0, 1.0] for x, y in points]
    return dataset(Probabilities(), points, targets, seed)


SLOPE = curve("slope", lambda x: 2 - 1.5 * x, 0.2)
TASKS = (
    SLOPE,
    OTHER_NAMES,
    replace(CIRCLES, name="oval", load=oval),
    replace(BLOBS, name="halves", load=halves),
)
ARMS = [
    *(Arm(task, method) for task in TASKS for method in (VML(), ICL(train_size=30))),
    Arm(SLOPE, chinese.METHOD),
]

if __name__ == "__main__":
    model = sys.argv[1] if len(sys.argv) > 1 else "hf:HuggingFaceTB/SmolLM3-3B"
    replies, read = Counter(), Counter()
    with tempfile.TemporaryDirectory() as folder:
        results = sys.argv[2] if len(sys.argv) > 2 else folder
        suite = plain_suite("prompts-dev", "", ARMS)
        for run in vmlbench.run(suite, model=model, seeds=1, settings=SHORT, results=results).runs:
            for entry in Journal(run.folder):
                if entry.reply and entry.is_first_attempt:
                    kind = run.manifest.method, entry.role, run.manifest.settings["prompt_set"]
                    replies[kind] += 1
                    read[kind] += not entry.failure
    for kind, count in sorted(replies.items()):
        print(f"{' '.join(kind):20}{read[kind]:4} of {count}")
    print(f"{read.total()} of {replies.total()} first replies were read.")
    if read.total() < TARGET * replies.total():
        raise SystemExit(f"That is below {TARGET:.0%}.")

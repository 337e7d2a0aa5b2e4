"""The formulas of `beyond` on other data. Its prompts and settings are developed here alone.

Run from the checkout: python -m benchmarks.beyond_dev [RESULTS]
"""

import math
import sys
import tempfile
from dataclasses import replace

import numpy as np

import vmlbench
from vmlbench.learning.answers import Label
from vmlbench.own.layout import plain_suite
from vmlbench.reporting.terminal import open_console, print_tables
from vmlbench_suites.beyond.arms import Contest
from vmlbench_suites.vml.tasks.plane import CIRCLES, dataset
from vmlbench_suites.vml.tasks.regression import LINEAR, SINE_PRIOR, Curve


def curve(name, function, noise):
    return replace(LINEAR, name=name, load=Curve(function, noise, 1, (0, 4), (-2, 6)))


def oval(seed, data_dir):
    points = np.random.default_rng(0).uniform((-3, -2), (4, 2), (120, 2))
    labels = [int((x - 0.5) ** 2 / 7 + y**2 / 2.5 < 1) for x, y in points]
    return dataset(Label(), points, labels, seed)


CONTESTS = (
    Contest(curve("slope", lambda x: 2 - 1.5 * x, 0.2)),
    Contest(curve("arch", lambda x: 5 * x - x * x, 0.3)),
    Contest(curve("wave", lambda x: 3 * math.cos(2 * x) - 1, 0.1), prior=SINE_PRIOR),
    Contest(replace(CIRCLES, name="oval", load=oval)),
)

if __name__ == "__main__":
    arms = [arm for each in CONTESTS for arm in (each.ours, *each.forms.values())]
    with tempfile.TemporaryDirectory() as folder:
        results = sys.argv[1] if len(sys.argv) > 1 else folder
        summary = vmlbench.run(plain_suite("beyond-dev", "", arms), seeds=2, results=results)
        print_tables(summary.tables, open_console())

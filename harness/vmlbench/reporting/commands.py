"""The commands that fill what a report lacks."""

import shlex
from collections import defaultdict
from collections.abc import Iterable

from vmlbench.analysis.gaps import Gap

FILL = "To fill what is missing:"


def commands(suite: str, gaps: Iterable[Gap | None]) -> list[str]:
    """Return few commands that between them run what is missing, and nothing else."""
    methods: defaultdict[tuple[tuple[str, ...], str], set[str]] = defaultdict(set)
    redo: defaultdict[tuple[str, ...], set[str]] = defaultdict(set)
    for gap in filter(None, gaps):
        redo[gap.results].update(gap.redo)
        methods[gap.options, gap.task].add(gap.method)
    tasks = defaultdict(list)
    for (options, task), names in methods.items():
        tasks[options, tuple(sorted(names))].append(task)
    first = [
        shlex.join(["vmlbench", "redo", *sorted(ids), *results])
        for results, ids in redo.items()
        if ids
    ]
    return first + [
        shlex.join(
            ["vmlbench", "run", suite, *_each("--task", names), *_each("--method", how), *options]
        )
        for (options, how), names in tasks.items()
    ]


def _each(option: str, values: Iterable[str]) -> list[str]:
    return [word for value in values for word in (option, value)]

"""What a score doesn't show by itself: runs that it lacks, and calls that came to nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from vmlbench.analysis.gaps import NOT_RUN, Missing
from vmlbench.analysis.labels import LABELLED_PARAMETERS
from vmlbench.analysis.updates import updates_of
from vmlbench.reporting.text import counted
from vmlbench.store.runs import StoredRun

NAMED_CELLS = 4  # In the note for one reason.
BLOCKED = {"refused": "refused", "overflow": "overflowed"}  # By a journal's word for it.


def failed_updates(runs: Sequence[StoredRun]) -> Iterator[str]:
    updates = list(map(updates_of, runs))
    if failed := sum(each.failed for each in updates):
        yield f"{failed:,} of {counted(sum(each.tried for each in updates), 'update')} failed"
    if untrained := sum(each.never_trained for each in updates):
        yield "never trained" if untrained == len(runs) else f"{untrained} never trained"


def troubled_calls(runs: Sequence[StoredRun]) -> Iterator[str]:
    """Count the calls that were refused or too long, and name the parameters left out of any."""
    spending = [spent for run in runs for spent in run.result.spending.values()]
    for failure, word in BLOCKED.items():
        if count := sum(spent.failures.get(failure, 0) for spent in spending):
            yield f"{counted(count, 'call')} {word}"
    if names := {name for spent in spending for name in spent.left_out} - LABELLED_PARAMETERS:
        yield f"sent without {', '.join(sorted(names))}"


def missing_states(missing: Iterable[Missing]) -> list[str]:
    return [f"{count} {state}" for state, count in Counter(m.state for m in missing).items()]


def missing_reasons(missing: Iterable[Missing]) -> list[str]:
    """For one cell, in a format that has no notes beneath its table."""
    return [
        f"{_runs(each.seed for each in alike)} {state}" + (f": {reason}" if reason else "")
        for (state, reason), alike in _by_reason(missing).items()
    ]


def missing_notes(missing: Iterable[Missing]) -> Iterator[str]:
    """A note for each reason, with the cells that it holds for."""
    for (state, reason), alike in _by_reason(missing).items():
        if state == NOT_RUN:
            yield f"Missing: {counted(len(alike), 'run')}, {NOT_RUN}."
            continue
        seeds = defaultdict(list)
        for each in alike:
            seeds[each.cell].append(each.seed)
        cells = [f"{_runs(own)} of {cell}" for cell, own in seeds.items()]
        if len(cells) > NAMED_CELLS:
            cells[NAMED_CELLS:] = [f"and {counted(len(cells) - NAMED_CELLS, 'more cell')}"]
        yield f"Missing: {'; '.join(cells)}. {state.capitalize()}. {reason}".strip()


def _by_reason(missing: Iterable[Missing]) -> dict[tuple[str, str], list[Missing]]:
    groups = defaultdict(list)
    for each in dict.fromkeys(missing):
        groups[each.state, each.reason].append(each)
    return groups


def _runs(seeds: Iterable[int]) -> str:
    """Tables call seed 0 "Run 1"."""
    numbers = [str(seed + 1) for seed in seeds]
    if len(numbers) > 10:
        return counted(len(numbers), "run")
    return f"run {numbers[0]}" if len(numbers) == 1 else f"runs {', '.join(numbers)}"

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import vmlbench
from vmlbench.reporting.terminal import open_console
from vmlbench.reporting.text import counted, printable

if TYPE_CHECKING:
    from vmlbench.runner.verification import Check

SHOWN = 8  # Faults of one run.


def command(*, results: Path = Path("results"), data_dir: Path | None = None) -> int:
    """Replay stored runs with no model, and check their scores.

    Parameters
    ----------
    results
        The folder in which runs are kept.
    data_dir
        A folder with local copies of the data sets.
    """
    with open_console(stderr=True).status("Replaying"):
        checks = vmlbench.verify(results, data_dir=data_dir)
    in_part = defaultdict(list)
    for check in checks:
        if check.unchecked:
            in_part[check.unchecked].append(str(check.folder))
    for why, folders in in_part.items():
        print(printable("\n  ".join([f"In part. {why}", *folders])))
    for check in checks:
        if lines := list(_findings(check)):
            print(printable("\n  ".join([f"{check.folder}: {check.status}", *lines])))
    tally = Counter(check.status for check in checks)
    parts = ", ".join(f"{number} {status}" for status, number in tally.most_common())
    print(f"{counted(len(checks), 'run')}: {parts}.")
    return 1 if tally["failed"] else 0


def _findings(check: "Check") -> Iterator[str]:
    yield from check.faults[:SHOWN]
    if len(check.faults) > SHOWN:
        yield f"And {len(check.faults) - SHOWN} more."
    if check.status == "not complete":
        yield "It has no score to check. Its journal is sound."
    if places := check.reread_places:
        yield (
            f"Today's parser reads {len(places)} of its replies otherwise, first at {places[0]}. "
            "The replay went by the stored values. `run --rescore` goes by today's."
        )

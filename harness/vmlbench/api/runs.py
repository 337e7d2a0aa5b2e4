"""`vmlbench runs`."""

from collections.abc import Sequence
from pathlib import Path

from vmlbench.api.choosing import Catalogue, Choice
from vmlbench.store.runs import StoredRun
from vmlbench.support.names import listed


def runs(
    results: str | Path = "results",
    *,
    run: str | Sequence[str] = (),
    suite: str | Sequence[str] = (),
    task: str | Sequence[str] = (),
    method: str | Sequence[str] = (),
    model: str | Sequence[str] = (),
    model_version: str | Sequence[str] = (),
    seed: int | Sequence[int] = (),
    status: str | Sequence[str] = (),
) -> list[StoredRun]:
    """Return the stored runs that pass every filter. The filters are those of `vmlbench runs`."""
    choice = Choice(
        suite=listed(suite),
        task=listed(task),
        method=listed(method),
        model=listed(model),
        model_version=listed(model_version),
        seed=[seed] if isinstance(seed, int) else list(seed),
        status=listed(status),
    )
    return Catalogue(Path(results)).choose(listed(run), choice)

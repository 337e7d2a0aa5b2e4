"""What makes two runs the same. Only manifests are compared, so no default plays a part."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from msgspec import structs

from vmlbench.store.records import Manifest
from vmlbench.store.runs import StoredRun, best_first
from vmlbench.support.hashing import digest

Settings = Mapping[str, Any]


def identify(manifest: Manifest) -> Manifest:
    """Fill in `id` and `setup`."""
    setup = setup_of(manifest, {})
    ending = digest([setup, manifest.seed, manifest.data, manifest.framing])[:12]
    return structs.replace(manifest, id=f"{id_start(manifest)}-{ending}", setup=setup)


def id_start(manifest: Manifest) -> str:
    return f"{manifest.task}-{manifest.method}-s{manifest.seed}"


def setup_of(manifest: Manifest, earlier: Settings) -> str:
    """Digest what a run shares with its other seeds. `earlier` fills in settings added since."""
    return digest(
        {
            "task": manifest.task,
            "method": manifest.method,
            "version": manifest.version,
            "settings": {**earlier, **manifest.settings},
            "models": {role: model.identity for role, model in manifest.models.items()},
            "data": {name: value for name, value in manifest.data.items() if name != "train"},
            "templates": manifest.templates,
        }
    )


def agrees(stored: Manifest, planned: Manifest, earlier: Settings) -> bool:
    """Tell whether all that a stored manifest says fits the planned run of the same seed."""
    return (
        setup_of(stored, earlier) == setup_of(planned, earlier)
        and stored.data == planned.data
        and stored.framing in ({}, planned.framing)
    )


def by_setup(runs: Iterable[StoredRun], earlier: Mapping[str, Settings]) -> list[list[StoredRun]]:
    """Group runs that differ in their seed alone, newest first. `earlier` is by method."""
    newest_first = sorted(runs, key=lambda run: (run.manifest.created, run.id), reverse=True)
    setups = {
        run: setup_of(run.manifest, earlier.get(run.manifest.method, {})) for run in newest_first
    }
    # A run of format 1 goes with the first runs that continued it, if it has their metric.
    oldest = {setups[run]: run.manifest.framing for run in newest_first if run.manifest.framing}
    groups = defaultdict(list)
    for run, setup in setups.items():
        framing = run.manifest.framing
        if not framing and oldest.get(setup, {}).get("metric") in run.result.metrics:
            framing = oldest[setup]
        groups[setup, digest(framing)].append(run)
    return list(groups.values())


def one_for_each_seed(newest_first: Iterable[StoredRun]) -> list[StoredRun]:
    """Of one setup's runs, take for each seed the best copy of the newest, as `run` does."""
    by_seed = defaultdict(list)
    for run in newest_first:
        by_seed[run.manifest.seed].append(run)
    return [
        best_first([run for run in runs if run.manifest.data == runs[0].manifest.data])[0]
        for _, runs in sorted(by_seed.items())
    ]

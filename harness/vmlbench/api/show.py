"""`vmlbench show`."""

from pathlib import Path

from vmlbench.analysis.gaps import Paths
from vmlbench.own.model_notes import with_model_notes
from vmlbench.own.stored import registry_for
from vmlbench.reporting.displays import Story
from vmlbench.reporting.facts import whole_story
from vmlbench.store.runs import find_run


def show(run: str, results: str | Path = "results", *, rejected: bool = False) -> Story:
    """Return the story of a run, or its `rejected` replies.

    `run` is its folder, its id or a part of its id.
    """
    (stored,), _ = with_model_notes([find_run(Path(results), run)], Paths(Path(results)))
    registry = registry_for(Path(results))
    task = registry.tasks.get(stored.manifest.task)
    metric = task.metric if task else None
    return Story(whole_story(stored, registry.methods, metric, rejected=rejected))

"""`vmlbench show`."""

from pathlib import Path

from vmlbench.registry import Registry
from vmlbench.reporting.displays import Story
from vmlbench.reporting.facts import whole_story
from vmlbench.store.runs import find_run


def show(run: str, results: str | Path = "results") -> Story:
    """Return the story of a run. `run` is its folder, its id or a part of its id."""
    stored = find_run(Path(results), run)
    return Story(whole_story(stored, Registry.installed().methods))

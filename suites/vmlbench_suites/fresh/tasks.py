"""Six of the paper's tasks, each with a twin whose instances are drawn from the user's seed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from random import Random

from pydantic import BaseModel, Field

from vmlbench.learning.dataset import Dataset
from vmlbench.task import Task
from vmlbench_suites.fresh import classes, curves, fits
from vmlbench_suites.fresh.instance import Instance
from vmlbench_suites.vml.tasks.plane import BLOBS, CIRCLES
from vmlbench_suites.vml.tasks.regression import LINEAR, POLYNOMIAL, SINE
from vmlbench_suites.vml.tasks.text import DIGITS

PUBLIC_SEED = 0


class Options(BaseModel):
    fresh_seed: int = Field(
        default=PUBLIC_SEED,
        ge=0,
        lt=10**15,  # The site's JavaScript holds no longer whole number exactly.
        description="The fresh instances are drawn from this whole number.",
    )


@dataclass(frozen=True)
class Family:
    paper: Task[Dataset]
    draw: Callable[[Random, int], Instance]  # From a source of chance, and the run's seed.
    fit: fits.Fit
    fit_name: str

    @cached_property
    def fresh(self) -> Task[Instance]:
        """It is posed and scored as the paper's task is."""
        paper = self.paper
        return Task(
            f"fresh-{paper.name}", paper.metric, self._load, paper.settings, options=Options
        )

    def _load(self, seed: int, data_dir: Path | None, /, fresh_seed: int = PUBLIC_SEED) -> Instance:
        """Each run has its own instance, so that intervals over runs cover the luck of the draw."""
        return self.draw(Random(f"{self.paper.name} {fresh_seed} {seed}"), seed)


FAMILIES = (
    Family(LINEAR, curves.line, partial(fits.polynomial, 1), "a least-squares line"),
    Family(POLYNOMIAL, curves.parabola, partial(fits.polynomial, 2), "a least-squares parabola"),
    Family(SINE, curves.wave, fits.sinusoid, "a least-squares sinusoid"),
    Family(BLOBS, classes.blobs, fits.nearest_neighbour, "the nearest neighbour"),
    Family(CIRCLES, classes.circles, fits.nearest_neighbour, "the nearest neighbour"),
    Family(DIGITS, classes.digits, fits.decision_tree, "a decision tree"),
)

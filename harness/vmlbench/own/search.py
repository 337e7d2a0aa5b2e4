"""A user's own search: a table, an estimator and a space, as a results folder keeps them."""

from functools import cache
from typing import TYPE_CHECKING, Any

from vmlbench.chat import Record
from vmlbench.hpo.estimators import Estimator
from vmlbench.hpo.problem import BEST_ERROR
from vmlbench.learning.metrics import METRICS
from vmlbench.own.space_file import read_space
from vmlbench.support.hashing import digest
from vmlbench.tabular.split import Split
from vmlbench.task import Metric, Task

if TYPE_CHECKING:
    from vmlbench.hpo.cross_validation import CrossValidated

TRIALS = 30


class OwnSearch(Record, frozen=True):
    split: Split
    estimator: Estimator
    space: list[tuple[str, Any]]  # As in its file, whose order decides the draws.
    standardize: bool = False

    @property
    def name(self) -> str:
        split = self.split
        parts = [split.schema, split.train, split.test, split.metric]
        ending = digest([*parts, self.estimator, self.space, self.standardize])[:8]
        return f"tune-{self.estimator.name.lower()}-{ending}"

    @property
    def metric(self) -> Metric:
        return METRICS[self.split.metric] if self.split.metric else self.split.schema.answer.metric

    def task(self) -> Task["CrossValidated"]:
        problem = cache(self.problem)  # All seeds share it, and so its trial processes.
        return Task(self.name, BEST_ERROR, lambda seed, data_dir: problem(), {"trials": TRIALS})

    def problem(self) -> "CrossValidated":
        """The split's numbers were learned from its training rows alone."""
        import numpy as np

        from vmlbench.hpo.cross_validation import CrossValidated
        from vmlbench.hpo.folds import Fold, Rows
        from vmlbench.tabular.features import encode_texts

        size, labels = len(self.split.train), self.split.schema.labels
        texts, targets, features = zip(*self.split.train, *self.split.test, strict=True)
        x = np.array(features) if features[0] else encode_texts(texts[:size], texts)
        codes = {label: code for code, label in enumerate(labels)}
        y = np.array([codes[each] for each in targets]) if labels else np.array(targets, float)
        # A copy in another fold would reward learning by heart. If most rows repeat, it is chance.
        has_copies = size / 2 < len(set(texts[:size])) < size
        rows = Rows(Fold(x[:size], y[:size], x[size:], y[size:]), self.standardize, has_copies)
        space = read_space(dict(self.space))
        return CrossValidated(self.estimator, space, rows, metric=self.metric)

"""How a task is posed and scored: the part of a run's identity that its data's digests lack."""

from typing import Any

from vmlbench.hpo.problem import Problem
from vmlbench.learning.dataset import Dataset
from vmlbench.support.hashing import digest
from vmlbench.task import Task


def framing(task: Task[Any], data: object, *, prompted: bool) -> dict[str, str]:
    """`prompted` tells whether the run has a model, which reads the task's wording."""
    facts = {"metric": task.metric.name}
    if isinstance(data, Dataset):
        facts["answer"] = type(data.answer).__name__
        facts["sample_score"] = _sample_score(data)
        facts["columns"] = digest([data.columns, data.encoded])
    if isinstance(data, Problem):
        facts["space"] = digest([data.space, data.rounds])
        if prompted:
            facts["wording"] = digest([data.description, data.score_name])
    return facts


def answer_kind(data: object) -> str:
    return getattr(data.answer, "kind", "") if isinstance(data, Dataset) else ""


def _sample_score(data: Dataset) -> str:
    """Score fixed predictions. An edit of the metric's function shows here; a renaming doesn't."""
    targets = [example.y for example in data.test]
    if not targets or None in targets:
        return ""
    predictions = [targets[n * n // 3 % len(targets)] for n in range(len(targets))]
    try:
        return f"{data.score(data.test, predictions):.6g}"
    except Exception as error:  # A user's function may not take such predictions.
        return type(error).__name__

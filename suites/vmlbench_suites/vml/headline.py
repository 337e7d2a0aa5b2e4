"""VML by every model that ran, against the paper's models, for the site's first page."""

from vmlbench.methods.vml import VML
from vmlbench.reporting.headline import AgainstPublished
from vmlbench.suite import Arm
from vmlbench_suites.vml import controls, published
from vmlbench_suites.vml.tasks.images import PNEUMONIA
from vmlbench_suites.vml.tasks.plane import BLOBS, CIRCLES
from vmlbench_suites.vml.tasks.regression import LINEAR, POLYNOMIAL

TASKS = (LINEAR, POLYNOMIAL, BLOBS, CIRCLES, PNEUMONIA)


def _published() -> dict[str, dict[str, float]]:
    llama = dict(published.VML_VS_ICL["vml"])
    models = {"Llama-3-70B": llama, "GPT-4o": {PNEUMONIA.name: llama.pop(PNEUMONIA.name)}}
    for task in TASKS:
        best = min if task.metric.is_loss else max
        for model, runs in published.LLMS.get(("English", task.name), {}).items():
            models.setdefault(model, {})[task.name] = best(runs)
    return models


HEADLINE = AgainstPublished(
    "VML against the paper's models",
    {task.name: Arm(task, VML()) for task in TASKS},
    _published(),
    [
        f"Published: the best of five runs in Table 3 of {published.SOURCE}. Llama-3-70B and "
        f"pneumonia are from Table 1. {published.UNSTATED_NOTE}",
        "Each score is a Best@5, picked on the test set as the paper's is. Beneath a model are its "
        "departures from the paper's protocol.",
        controls.NOTE,
    ],
    controls={name: [Arm(task, its) for task in TASKS] for name, its in controls.METHODS.items()},
)

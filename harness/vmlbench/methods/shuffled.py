"""A control: VML on targets that belong to other inputs."""

from dataclasses import replace
from random import Random

from msgspec import structs

from vmlbench.learning.dataset import Dataset
from vmlbench.methods.vml import VML


class ShuffledVML(VML, frozen=True):
    """What it still gains comes from the form of the data, and not from the rule behind it."""

    name = "vml-shuffled"

    def reduced(self, data: Dataset) -> Dataset:
        """Each seed has its own training set, and so its own shuffle. The test stays as it is."""
        data = super().reduced(data)
        targets = Random(data.digests["train"]).sample([e.y for e in data.train], len(data.train))
        pairs = zip(data.train, targets, strict=True)
        return replace(data, train=[structs.replace(example, y=y) for example, y in pairs])

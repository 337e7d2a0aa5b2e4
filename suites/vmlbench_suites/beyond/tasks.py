"""Three tasks that were fixed before the method was written, and never used to develop it."""

import math
from pathlib import Path

from vmlbench.learning.answers import Label
from vmlbench.learning.dataset import Dataset
from vmlbench.task import ACCURACY, Task
from vmlbench_suites.vml.tasks import plane, regression
from vmlbench_suites.vml.tasks.common import TEST_SIZE, TRAIN_SIZE, classification
from vmlbench_suites.vml.tasks.text import balanced

# Model-labelled. The first ten of each list are the test set.
MAMMALS = """
badger cheetah dolphin gazelle hedgehog lemur mole porcupine shrew walrus
antelope baboon bat bear beaver bison camel cat cow coyote deer dog donkey elephant ferret fox
giraffe goat gorilla hamster hare horse hyena jaguar kangaroo koala leopard lion llama lynx mink
moose mouse otter panda pig rabbit raccoon rat seal sheep skunk sloth squirrel tiger weasel whale
wolf yak zebra
""".split()  # noqa: SIM905
BIRDS = """
albatross buzzard cormorant finch heron kiwi nightingale penguin rook wren
blackbird canary chicken condor crow cuckoo dove duck eagle egret emu falcon flamingo goose grouse
gull hawk hummingbird ibis jay kestrel kingfisher lark macaw magpie mallard osprey ostrich owl
parrot partridge peacock pelican pheasant pigeon plover puffin quail raven robin sparrow starling
stork swallow swan thrush toucan turkey vulture woodpecker
""".split()  # noqa: SIM905


def _moons(seed: int, data_dir: Path | None) -> Dataset:
    from sklearn.datasets import make_moons

    points, labels = make_moons(TRAIN_SIZE + TEST_SIZE, noise=0.1, random_state=42)
    return plane.with_grid(plane.dataset(Label(), points, labels.tolist(), seed))


DECAY = Task(
    "decay",
    regression.METRIC,
    regression.Curve(lambda x: 5 * math.exp(-0.8 * x) + 1, 0.05, 2, (0, 3), (-1, 5)),
    regression.SETTINGS,
)
MOONS = Task("moons", ACCURACY, _moons, classification(plane.POINT))
ANIMALS = Task(
    "animals", ACCURACY, lambda seed, _: balanced(MAMMALS, BIRDS, seed), classification("a term")
)

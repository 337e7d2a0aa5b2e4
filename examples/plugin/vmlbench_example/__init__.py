"""A plugin with one of each component. docs/plugins.md walks through it."""

from pathlib import Path

from vmlbench import VML, Arm, BackendKind, Constant, PromptFolder, plain_suite
from vmlbench_example.method import Neighbours
from vmlbench_example.task import FAHRENHEIT

SUITE = plain_suite(
    "example",
    "VML against a prompt with the nearest examples, on a change of units.",
    [Arm(FAHRENHEIT, method, seeds=2) for method in (VML(), Neighbours(), Constant())],
)

COMPONENTS = (
    SUITE,  # It brings its task and its methods.
    PromptFolder(Path(__file__).with_name("prompts")),
    BackendKind("lmstudio", "vmlbench_example.backend:create"),
)

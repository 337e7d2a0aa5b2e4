"""Xiao et al., *Verbalized Machine Learning* (arXiv 2406.04344)."""

from pathlib import Path

from vmlbench.prompts import PromptFolder
from vmlbench_suites.vml.suites import llms, quickstart, vml_vs_icl
from vmlbench_suites.vml.tasks import regression, text

COMPONENTS = (
    PromptFolder(Path(__file__).with_name("prompts")),
    quickstart.SUITE,
    vml_vs_icl.SUITE,
    llms.SUITE,
    regression.SINE,
    text.DIGITS,
)

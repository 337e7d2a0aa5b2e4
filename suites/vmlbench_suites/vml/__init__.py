"""Xiao et al., *Verbalized Machine Learning* (arXiv 2406.04344)."""

from pathlib import Path

from vmlbench.prompts import PromptFolder
from vmlbench_suites.vml.flags import FLAGS
from vmlbench_suites.vml.suites import (
    ape,
    chinese,
    dimensions,
    ensemble,
    gsm,
    indirect,
    llms,
    loss_feedback,
    numerical_error,
    paraphrase,
    patterns,
    priors,
    quickstart,
    scale,
    tools,
    updates,
    vagueness,
    vml_vs_icl,
)

COMPONENTS = (
    PromptFolder(Path(__file__).with_name("prompts")),
    FLAGS,
    quickstart.SUITE,
    vml_vs_icl.SUITE,
    llms.SUITE,
    chinese.SUITE,
    dimensions.SUITE,
    tools.SUITE,
    priors.SUITE,
    patterns.SUITE,
    gsm.SUITE,
    ape.SUITE,
    scale.SUITE,
    indirect.SUITE,
    loss_feedback.SUITE,
    numerical_error.SUITE,
    vagueness.SUITE,
    paraphrase.SUITE,
    ensemble.SUITE,
    updates.SUITE,
)

"""Instruction Induction (Honovich, Shaham, Bowman and Levy, arXiv 2205.10782), as an arena."""

from pathlib import Path

from vmlbench.prompts import PromptFolder
from vmlbench_suites.induction.tasks import TASKS

COMPONENTS = (PromptFolder(Path(__file__).with_name("prompts")), *TASKS.values())

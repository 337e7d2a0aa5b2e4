"""The quickstart on other names. Its prompts and settings are developed here, never on `names`.

Run from the checkout: python -m benchmarks.quickstart_dev
"""

import tempfile
from dataclasses import replace
from functools import partial

import vmlbench
from vmlbench.reporting.terminal import open_console, print_tables
from vmlbench.suite import Suite
from vmlbench_suites.vml.suites import quickstart
from vmlbench_suites.vml.tasks.text import NAMES, balanced

# Model-labelled, and disjoint from the names that are scored.
MALE = """
Alan Bruce Craig Derek Ethan Gerald Howard Leonard Marcus nephew
Alexander Barry Bernard Bradley Calvin Carl Clifford Colin Curtis Donald Dylan Edgar Ernest Eugene
Felix Gary Gordon Graham Harry Herbert Hugo Ian Ivan Jack Jeremy Jonathan Justin Larry Liam Luke
Malcolm Neil Noah Norman Oscar Ralph Ronald Russell Scott Simon Stanley Timothy Todd Victor
Vincent Zachary son grandfather stepfather dad
""".split()  # noqa: SIM905
FEMALE = """
Agnes Beatrice Claire Donna Fiona Heather Irene Lillian Monica niece
Alison Amelia Andrea Audrey Bonnie Caroline Chloe Clara Cynthia Daisy Denise Doris Edith Eleanor
Elena Ellen Esther Florence Gertrude Holly Jane Jasmine Joanna Kathleen Kimberly Lauren Lisa Louise
Lydia Marilyn Melissa Mildred Molly Naomi Natalie Pamela Paula Rose Samantha Sharon Stephanie Sylvia
Valerie Vanessa Wendy Yvonne daughter grandmother stepmother mom
""".split()  # noqa: SIM905

TASK = replace(NAMES, name="other-names", load=lambda seed, _: balanced(MALE, FEMALE, seed))

if __name__ == "__main__":
    arm = replace(quickstart.ARM, task=TASK)
    suite = Suite("quickstart-dev", "", [arm], [partial(quickstart.tables, arm=arm)])
    with tempfile.TemporaryDirectory() as results:
        print_tables(
            vmlbench.run(suite, model=quickstart.MODEL, results=results).tables, open_console()
        )

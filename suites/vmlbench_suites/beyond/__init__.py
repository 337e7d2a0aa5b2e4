"""Our own method, which no source has: VML that checks its updates and fits its constants."""

from vmlbench.reporting.claims import Beats, Claim
from vmlbench.suite import Suite
from vmlbench_suites.beyond import knowledge, tables
from vmlbench_suites.beyond.arms import CONTESTS, FRESH, TARGETED
from vmlbench_suites.vml.controls import with_controls
from vmlbench_suites.vml.figures import Boundary, Fit, figure

SOURCE = "Ours, beyond the paper"
NUMERIC = [each for each in CONTESTS if each.forms]

SUITE = Suite(
    "beyond",
    "Not in the paper: VML with checked updates and fitted formulas, against plain VML and GEPA.",
    with_controls(
        *tables.ARMS,
        *(arm for each in NUMERIC for arm in each.forms.values()),
        *(entry.arm for entry in knowledge.ENTRIES),
    ),
    needs="the gepa extra",
    tables=[
        tables.methods("beyond", "The paper's tasks", TARGETED),
        tables.methods("beyond-fresh", "Fresh tasks", FRESH),
        tables.descriptions,
        tables.targets,
        knowledge.SCORES,
        knowledge.answers,
    ],
    figures=[
        figure(
            f"{tables.LABEL}. What VML+ fits",
            *(
                (Fit if each.task.metric.is_loss else Boundary)(each.ours, "VML+", each.title)
                for each in NUMERIC
            ),
            notes=[tables.BUDGET_NOTE, tables.FITTING_NOTE],
            name="fits",
        )
    ],
    claims=[
        Claim("VML+ beats plain VML", SOURCE, [Beats(c.ours, c.plain) for c in CONTESTS]),
        Claim("VML+ beats GEPA", SOURCE, [Beats(c.ours, c.gepa) for c in CONTESTS]),
        Claim(
            "The LLM's forms beat random ones",
            SOURCE,
            [Beats(c.ours, c.forms["Random forms"]) for c in NUMERIC],
        ),
        *(Claim(text, SOURCE, contrasts) for text, contrasts in knowledge.QUESTIONS.items()),
    ],
)
COMPONENTS = (SUITE,)

"""The layouts of the paper's five tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from vmlbench.analysis.board import Board
from vmlbench.analysis.scores import Scores
from vmlbench.methods.interpreter import share_with_code
from vmlbench.reporting.cells import (
    arrow,
    best_cell,
    mean_and_spread,
    mean_cell,
    number,
    run_cells,
    score_cell,
    side_cell,
    silence,
    titled,
)
from vmlbench.reporting.table import DASH, Cell, Section, Table
from vmlbench.store.journal import Journal
from vmlbench.suite import Arm
from vmlbench.task import MSE, Metric
from vmlbench_suites.vml import controls, published

SHORT_TITLES = {
    "linear": "Reg-L",
    "polynomial": "Reg-P",
    "blobs": "Cls-TB",
    "circles": "Cls-TC",
    "pneumonia": "Cls-MI",
}
TITLES = {
    "linear": "Reg-Linear",
    "polynomial": "Reg-Poly.",
    "blobs": "Cls-Two Blobs",
    "circles": "Cls-Two Circles",
    "pneumonia": "Cls-Medical Img",
}
BEST_NOTE = "Best@n picks on the test set, as the paper does. ± is the standard deviation of runs."
CODE_RAN = Metric("code_ran", "Code ran", is_loss=False, max_unanswered=1)
DOMAINS = {
    "In Domain": replace(MSE, name="test_mse_inside", title="MSE inside"),
    "Out of Domain": replace(MSE, name="test_mse_outside", title="MSE outside"),
    "Overall": MSE,
}


def if_measured(scores: Scores, cell: Cell) -> Cell:
    """Give a dash where the runs were too small to have the metric at all."""
    if all(scores.metric.name in run.result.metrics for run in scores.runs):
        return cell
    return Cell(DASH, published=cell.published)


def methods_by_task(board: Board, arms: Sequence[Arm]) -> Iterator[Table]:
    """Tables 1 and 2, which hold the same numbers, once for each model."""
    tasks = controls.tasks_of(arms)
    short = [f"{SHORT_TITLES[task.name]}({arrow(task.metric)})" for task in tasks]
    long = [f"({arrow(task.metric)}) {TITLES[task.name]}" for task in tasks]
    layouts = [("Table 1", short, ["icl", "vml"]), ("Table 2", long, ["vml", "icl"])]
    for entrant in board.entrants(arms):
        rows = {method: [Cell(method.upper())] for method in published.VML_VS_ICL}
        for arm in arms:
            theirs = published.VML_VS_ICL[arm.method.name][arm.task.name]
            cell = best_cell(board.scores(arm, entrant), 2, published=theirs)
            kind = "Best@5" if arm.method.name == "icl" else published.UNSTATED
            rows[arm.method.name].append(replace(cell, published_as=kind))
        floors = controls.section(board, entrant, tasks, decimals=2)
        for name, columns, methods in layouts:
            yield Table(
                f"{name}. VML and ICL with no prior, Best@5: {entrant.label}",
                ["Task", *columns],
                [Section([rows[method] for method in methods]), floors],
                [BEST_NOTE, controls.NOTE],
                source=f"Llama-3-70B (GPT-4o on images), in {name} of {published.SOURCE}",
            )


def runs_by_model(board: Board, arms: Sequence[Arm], language: str) -> Iterator[Table]:
    """Table 3: each run of each model, above the published ones and the controls."""
    if not (entrants := board.entrants(arms)):
        return
    seeds = board.seeds(arms[0])

    def row(label: str, scores: Scores, red_beyond: float | None = None) -> list[Cell]:
        runs = run_cells(scores, seeds, red_beyond=red_beyond)
        return [Cell(label), *runs, best_cell(scores, heading=len(seeds))]

    sections = []
    for arm in arms:
        task, metric = arm.task.name, arm.task.metric
        icl = published.VML_VS_ICL["icl"][task]
        rows = [row(entrant.label, board.scores(arm, entrant), icl) for entrant in entrants]
        for model, values in published.LLMS[language, task].items():
            rows.append(
                [Cell(f"{model} (published)"), *_published(values, Scores(metric), icl, seeds)]
            )
        for name, control in controls.controls(arm.task).items():
            for entrant in board.entrants([control]):
                label = f"{name} (control) {entrant.label}".strip()
                rows.append(row(label, board.scores(control, entrant)))
        title = titled(metric, f"{TITLES[task]} ({language})")
        sections.append(Section(rows, title))
    yield Table(
        f"Table 3. VML with various LLMs, in {language}",
        ["Model", *(f"Run {seed + 1}" for seed in seeds), f"Best@{len(seeds)}"],
        sections,
        [
            "Red: worse than the paper's Best@5 for ICL.",
            BEST_NOTE,
            controls.NOTE,
            f"Published: Table 3 of {published.SOURCE}.",
        ],
    )


def _published(values: Sequence[float], order: Scores, icl: float, seeds: range) -> list[Cell]:
    cells = [Cell(number(v, order.metric), red=order.rank(v) > order.rank(icl)) for v in values]
    best = number(min(values, key=order.rank), order.metric)
    padded = [*cells, *[Cell(DASH)] * len(seeds)][: len(seeds)]
    return [*padded, Cell(best if len(seeds) == len(values) else f"{best} (Best@5)")]


def by_dimension(board: Board, arms: Mapping[int, Arm]) -> Iterator[Table]:
    """Table 4."""
    tasks, seeds = controls.tasks_of(arms.values()), len(board.seeds(arms[2]))
    for entrant in board.entrants(list(arms.values())):
        best, mean = [Cell(f"Best@{seeds}")], [Cell("Avg.")]
        for dimensions, arm in arms.items():
            scores, theirs = board.scores(arm, entrant), published.DIMENSIONS[dimensions]
            best.append(replace(best_cell(scores, heading=seeds, published=theirs[0]), detail=""))
            mean.append(mean_cell(scores, published=theirs[1]))
        yield Table(
            f"Table 4. Two blobs in more dimensions, test accuracy: {entrant.label}",
            ["Dimension", *(f"{dimensions}-D" for dimensions in arms)],
            [Section([best, mean]), controls.section(board, entrant, tasks)],
            [BEST_NOTE, controls.NOTE],
            source=f"Llama-3-70B, in Table 4 of {published.SOURCE}",
        )


def code_ran(scores: Scores) -> Scores:
    return scores.measured(CODE_RAN, lambda run: share_with_code(Journal(run.folder)))


def _code_cell(scores: Scores) -> Cell:
    shares = code_ran(scores)
    best = shares.by_seed[scores.best_run.manifest.seed] if scores.runs else None
    cell = side_cell(shares, number(best, CODE_RAN), mean_and_spread(shares))
    return replace(cell, published="not stated")


def by_domain(board: Board, net: Arm, prior: Arm, tools: Arm) -> Iterator[Table]:
    """Table 5. A column holds one run, the best overall, with the mean of all runs beneath."""
    floors = controls.controls(net.task)
    for entrant in board.entrants([prior, tools]):
        rows = []
        for domain, metric in DOMAINS.items():
            cells = [Cell(domain)]
            theirs = [*published.TOOLS[domain], *[""] * len(floors)]
            for arm, figure in zip([net, prior, tools, *floors.values()], theirs, strict=True):
                overall, part = board.scores(arm, entrant), board.scores(arm, entrant, metric)
                value = part.value(overall.best_run) if part.runs else None
                text = f"{value:.1e}" if value and value < 1e-4 else number(value, metric, 4)
                remarks = silence(part) if metric is MSE else []
                detail = [mean_and_spread(part, 4), *remarks]
                cell = score_cell(part, text, "\n".join(detail), figure)
                kind = published.UNSTATED if figure else ""
                cells.append(replace(if_measured(part, cell), published_as=kind))
            rows.append(cells)
        coded = board.scores(tools, entrant)
        ran = _code_cell(coded)
        rows.append([Cell("Code ran"), Cell(""), Cell(""), ran, *[Cell("")] * len(floors)])
        protocol = entrant.departures.get("tool_protocol", tools.settings["tool_protocol"])
        channel = {"native": "tool calls", "fenced": "fenced code blocks"}[protocol]
        offered = (
            f"The interpreter was offered by {channel}. Code ran: the share of the test inputs "
            "for which the learner's code ran without an error."
        )
        yield Table(
            f"Table 5. Sine, with and without a code interpreter, MSE ↓: {entrant.label}",
            [
                "Test Domain",
                "Neural Nets",
                "With prior",
                "With prior and code interpreter",
                *(f"{name} (control)" for name in floors),
            ],
            [Section(rows)],
            [
                "Each column is the run with the best overall test score, above the mean of all.",
                *([offered] if coded.runs else []),
                controls.NOTE,
            ],
            source=f"A neural net and Llama-3-70B, in Table 5 of {published.SOURCE}",
        )

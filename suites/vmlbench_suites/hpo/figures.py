"""The figures of the tuning suites. Each draws the runs of one of their tables."""

from collections.abc import Iterable, Iterator

from vmlbench.analysis.board import Board
from vmlbench.analysis.scores import Scores
from vmlbench.hpo.searchers import Trial
from vmlbench.hpo.tuning import read_trials
from vmlbench.reporting.curves import best_so_far
from vmlbench.reporting.figure import Figure, Line, Mark, Panel, Points
from vmlbench.reporting.names import for_entrant
from vmlbench_suites.hpo.tables import ArticleTable, FairTable, FunctionsTable, with_budget

ZOOM = 0.1  # Error rates further than this above the best are off the chart.


def against_random(title: str, table: ArticleTable, board: Board) -> Iterator[Figure]:
    """The article's Figures 3 and 4: the LLM's trials, and its best among the random searches'."""
    for entrant in board.entrants(table.arms):
        random = board.scores(table.random[0], entrant)
        rivals = {arm: board.scores(arm, entrant) for arm, _ in table.rivals}
        searches = [seed + 1 for seed in random.by_seed]
        course: list[Mark] = []
        bests: list[Mark] = [Points(searches, list(random.by_seed.values()), "Random search")]
        tried = []
        for arm, scores in rivals.items():
            if not scores.runs:
                continue
            run, label = scores.runs[0], with_budget(arm, scores)
            if (best := scores.value(run)) is not None:
                bests.append(Line([0, max(searches, default=0) + 1], [best, best], label))
            if run.manifest.models:
                trials = read_trials(run.details())
                numbers, errors = range(1, len(trials) + 1), [trial.error for trial in trials]
                course += [Line(numbers, errors, label), Points(numbers, errors, label)]
                tried = [_brief(number, trial) for number, trial in enumerate(trials, 1)]
        panels = [
            Panel(course, "a) Each trial", "Trial", "Error", text="; ".join(filter(None, tried))),
            Panel(bests if searches else [], "b) Each search's best", "Random search", "Error"),
        ]
        gaps = [scores.gap for scores in (random, *rivals.values())]
        yield for_entrant(Figure(title, panels, 2, ["The LLM's first seed."], gaps), entrant)


def fair_progress(table: FairTable, board: Board) -> Iterator[Figure]:
    for entrant in board.entrants(table.arms):
        series = {label: board.scores(arm, entrant) for label, arm in table.searchers.items()}
        lines = best_so_far(series)
        lowest = min((y for line in lines for y in line.y if y is not None), default=0)
        zoom = (lowest - ZOOM / 20, lowest + ZOOM)
        panel = Panel(lines, "", "Trial", "Best validation error so far", y_range=zoom)
        gaps = [scores.gap for scores in series.values()]
        figure = Figure(table.title, [panel], 1, [_means(series.values())], gaps, "progress")
        yield for_entrant(figure, entrant)


def functions_progress(table: FunctionsTable, board: Board) -> Iterator[Figure]:
    for entrant in board.entrants(table.arms):
        panels = []
        for arms in zip(*table.searchers.values(), strict=True):
            scores = (board.scores(arm, entrant) for arm in arms)
            lines = best_so_far(dict(zip(table.searchers, scores, strict=True)))
            panels.append(Panel(lines, arms[0].task.name, "Trial", "Lowest so far", log_y=True))
        every = [board.scores(arm, entrant) for arm in table.arms]
        notes = [_means(every), "A line that reaches 0 leaves the chart."]
        gaps = [scores.gap for scores in every]
        yield for_entrant(Figure(table.title, panels, 4, notes, gaps, "progress"), entrant)


def _means(series: Iterable[Scores]) -> str:
    counts = sorted({len(scores.runs) for scores in series if scores.runs})
    return f"Each line is a mean. Seeds: {' or '.join(map(str, counts))}."


def _brief(number: int, trial: Trial) -> str:
    """Name a trial's configuration, if it is short enough for a caption."""
    if not trial.config or len(trial.config) > 2:
        return ""
    values = (f"{k}={v:.3g}" if isinstance(v, float) else v for k, v in trial.config.items())
    return f"{number}: {', '.join(values)}"

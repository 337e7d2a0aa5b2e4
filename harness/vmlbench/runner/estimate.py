"""What a matrix still needs, in runs, calls, tokens and dollars."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from vmlbench.backends.gateway import Gateway
from vmlbench.chat import Usage
from vmlbench.methods.budgeted_run import budget_of
from vmlbench.reporting.table import Cell, Section, Table
from vmlbench.runner.budgeting import REASONING_GUESS
from vmlbench.runner.job import Job


@dataclass
class Estimate:
    """One model's part of a matrix."""

    model: str
    runs: int = 0  # Still to do.
    done: int = 0
    skipped: int = 0
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0  # None where the price is unknown.
    reasons: bool = False


def estimate(jobs: Iterable[Job]) -> list[Estimate]:
    rows: dict[Gateway | None, Estimate] = {}
    for job in jobs:
        for gateway in dict.fromkeys(job.gateways.values()) or [None]:
            row = rows.setdefault(gateway, Estimate(gateway.model.spec if gateway else "no model"))
            row.done += job.is_complete
            row.skipped += bool(job.skip_reason)
            row.runs += not (job.is_complete or job.skip_reason)
        for role, count, usage in job.left():
            row = rows[job.gateways[role]]
            row.calls += count
            row.input_tokens += count * usage.input
            row.output_tokens += count * usage.output
    for gateway, row in rows.items():
        if gateway and row.calls:
            usage = Usage(row.input_tokens, row.output_tokens)
            row.cost = gateway.price.cost(usage) if gateway.price else None
            row.reasons = gateway.profile.reasons
    return list(rows.values())


def known_cost(rows: Iterable[Estimate]) -> float:
    return sum(row.cost or 0 for row in rows)


def dollars(cost: float | None) -> str:
    if cost is None:
        return "unknown"
    return "<$0.01" if 0 < cost < 0.005 else f"${cost:,.2f}"


def estimate_table(rows: Sequence[Estimate], jobs: Sequence[Job]) -> Table:
    counts = ("runs", "done", "skipped", "calls", "input_tokens", "output_tokens")

    def cells(row: Estimate, cost: str) -> list[Cell]:
        return [Cell(row.model), *(Cell(f"{getattr(row, name):,}") for name in counts), Cell(cost)]

    sections = [Section([cells(row, dollars(row.cost)) for row in rows])]
    unknown = any(row.cost is None for row in rows)
    if len(rows) > 1:
        total = Estimate("Total")
        for name in counts:
            setattr(total, name, sum(getattr(row, name) for row in rows))
        total.done = sum(job.is_complete for job in jobs)  # A run with two models counts once.
        total.skipped = sum(bool(job.skip_reason) for job in jobs)
        total.runs = len(jobs) - total.done - total.skipped
        known = known_cost(rows)
        cost = dollars(known)
        if unknown:
            cost = f"{cost} + unknown" if known else "unknown"
        sections.append(Section([cells(total, cost)]))
    notes = [
        "Calls are exact if no reply is asked again. Tokens and dollars are an estimate, with no "
        "discount for caching."
    ]
    methods = [job.run.method for job in jobs if job.calls_left]
    if any(map(budget_of, methods)):
        notes.append(
            "A run with a budget is taken to spend it, and to pay for each of its tests. Its "
            "calls are a guess: the shorter they are, the more it makes."
        )
    if any(method.stops_itself and not budget_of(method) for method in methods):
        notes.append("For a method that decides when to stop, the calls are its budget.")
    if any(job.rescores for job in jobs if job.calls_left):
        notes.append(
            "In a re-scored run, all calls after a reply that is now read otherwise are counted. "
            "Those that turn out to be in its journal are not made again."
        )
    if any(row.reasons for row in rows):
        notes.append(
            f"A model that reasons is taken to spend {REASONING_GUESS:,} tokens a call on it."
        )
    if unknown:
        notes.append(
            "To price a model, give it price = {input = …, output = …} in a --models file."
        )
    columns = ["Model", "Runs to do", "Done", "Skipped", "Calls", "Tokens in", "Tokens out", "Cost"]
    return Table("Still to run", columns, sections, notes)

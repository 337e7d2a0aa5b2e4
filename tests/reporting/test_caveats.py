"""No cell hides a failed update, a missing run, a second model version or a dropped parameter."""

from dataclasses import replace

import pytest
from msgspec import structs

import vmlbench
from tests.player import play, text_of
from tests.reporting.made_up import runs_of, spending, store, titled
from tests.runner.test_model_faults import FILTERED, context_of
from tests.server import Fault
from vmlbench import ICL, VML, Arm, plain_suite
from vmlbench.analysis.board import Board
from vmlbench.reporting.cells import best_cell
from vmlbench.store.records import Result
from vmlbench_suites.vml.tasks.regression import LINEAR

TINY = {"task": "linear", "method": "vml", "settings": {"steps": 2, "test_size": 4}}
ARM = Arm(LINEAR, VML())


def own_rows(summary):
    """The rows of Table 3 that have runs."""
    return [row for row in titled(summary.tables, "Table 3").rows if row[-1].runs]


def is_update(body):
    return "Descriptions:" in text_of(body["messages"][0])


@pytest.mark.parametrize(
    "reply",
    [{"text": "", "refusal": "No."}, {"text": "Reasoning: Let me", "finish": "length"}],
    ids=["refused", "cut off"],
)
def test_a_run_whose_every_update_failed_is_marked(run, server, results, reply):
    server.respond = lambda body: reply if is_update(body) else play(body)
    ((_, single, best),) = own_rows(run("llms", seeds=1, **TINY))
    for cell in (single, best):
        assert {"2 of 2 updates failed", "never trained"} <= set(cell.detail.splitlines())
    exported = {row["metric"]: row["value"] for row in vmlbench.export(results)}
    assert (exported["failed_updates"], exported["never_trained"]) == (2, 1)
    assert "never trained" in vmlbench.show("linear", results)


def test_failed_updates_are_counted_over_a_cells_runs(run, server):
    first = run("llms", seeds=1, **TINY)
    assert "update" not in own_rows(first)[0][-1].detail
    server.respond = lambda body: "" if is_update(body) else play(body)
    ((_, sound, untrained, best),) = own_rows(run("llms", seeds=2, **TINY))
    assert (sound.detail, untrained.detail) == ("", "2 of 2 updates failed\nnever trained")
    assert best.detail.endswith("2 of 4 updates failed\n1 never trained")


def test_a_run_that_overflowed_its_context_stays_in_its_cell(run, server):
    def ramble(body):
        return play(body) + " And so on." * 300 * is_update(body)

    run("llms", seeds=1, **TINY)
    server.respond, server.faults = ramble, context_of(3000)
    ((*_, rambled, best),) = own_rows(run("llms", seeds=2, **TINY))
    assert rambled.text == "failed"
    assert best.detail.splitlines() == [
        "1 of 2 failed",
        "50% unanswered",
        "1 of 4 updates failed",
        "15 calls overflowed",
    ]


def test_a_filtered_training_input_is_shown(run, server):
    server.faults = [FILTERED]
    ((*_, best),) = own_rows(run("llms", seeds=1, **TINY))
    assert best.detail.endswith("0% unanswered\n1 call refused")


def test_other_methods_failed_proposals_are_shown_too(run, server):
    @vmlbench.optimizer
    async def asking(description, batch, ask):
        return await ask("What was the instruction?")

    server.respond = lambda body: "" if "the instruction?" in str(body["messages"]) else play(body)
    small = {"train_size": 10, "test_size": 2}
    methods = [vmlbench.APE(**small), asking(steps=1, **small)]
    scores = run(plain_suite("mine", "", [Arm(LINEAR, each, seeds=1) for each in methods])).tables[
        0
    ]
    assert [row[2].detail.splitlines()[-2:] for row in scores.rows] == [
        ["2 of 2 updates failed", "never trained"],
        ["1 of 1 update failed", "never trained"],
    ]


def test_two_versions_share_no_cell_and_the_printed_commands_mend_it(run, cli, server, results):
    server.respond = lambda body: {"text": play(body), "model": "january"}
    run("llms", seeds=1, **TINY)
    server.respond = lambda body: {"text": play(body), "model": "june"}
    summary = run("llms", seeds=2, **TINY)
    rows = own_rows(summary)
    assert [(row[0].text.split(" [")[1], len(row[-1].runs)) for row in rows] == [
        ("version january]", 1),
        ("version june]", 1),
    ]
    assert "1 of 2 runs\n1 under another label" in rows[1][-1].detail
    assert len({row["model"] for row in vmlbench.export(results)}) == 2
    redo, *_ = titled(summary.tables, "Table 3").commands
    (old,) = vmlbench.runs(results, model_version="january")
    assert old.id in redo
    assert cli("redo", "--model-version", "january").code == 0
    ((name, *_, best),) = own_rows(run("llms", seeds=2, **TINY))
    assert ("version" in name.text, len(best.runs)) == (False, 2)


def having(runs, **fields):
    def changed(run):
        spent = structs.replace(run.result.spending["learner"], **fields)
        return replace(run, result=structs.replace(run.result, spending={"learner": spent}))

    return list(map(changed, spending(runs)))


def test_only_the_latest_version_gets_a_command_and_it_covers_other_methods():
    icl = Arm(LINEAR, ICL(), seeds=1)
    old = having(runs_of(icl, [1.0], created="2026"), versions=["a"])
    new = having(runs_of(ARM, [1.0] * 5), versions=["b"])
    board = Board([*old, *new], [ARM, icl])
    earlier, later = board.entrants([ARM, icl])
    assert board.scores(ARM, earlier).gap is None
    assert board.scores(icl, later).gap.redo == (old[0].id,)


def test_a_dropped_temperature_has_its_own_label(run, server):
    refusal = {"error": {"message": "Unsupported parameter: 'temperature' is not supported."}}
    run("llms", seeds=1, **TINY)
    server.faults = lambda body: Fault(400, refusal) if "temperature" in body else None
    plain, dropped = own_rows(run("llms", seeds=2, **TINY))
    assert dropped[0].text == plain[0].text.replace(" [", " [temperature dropped] [")


def test_a_parameter_that_only_some_calls_ask_for_is_named_and_splits_no_cell():
    runs = runs_of(ARM, [1.0] * 5)
    board = Board([*having(runs[:2], left_out=["prefill"]), *spending(runs[2:])], [ARM])
    (entrant,) = board.entrants([ARM])
    assert best_cell(board.scores(ARM, entrant)).detail.endswith("sent without prefill")


def test_a_cell_with_an_unfinished_run_gets_no_verdict(results):
    def verdict():
        tables = vmlbench.compare(results)
        mean = titled(tables, "Quality").rows[0][2]
        return titled(tables, "Differences").rows[0][-1].text, "7 of 8 runs" in mean.detail

    *sound, last = runs_of(ARM, [None] * 8, "a")
    store([*sound, *runs_of(ARM, [1.0] * 8, "b")], results)
    assert verdict() == ("worse", False)
    store([replace(last, result=Result("incomplete", "The gateway is down."))], results)
    assert verdict() == ("can't tell", True)


def test_missing_runs_and_their_reasons_are_in_every_format(cli, results, tmp_path):
    def unfinished(runs, reason):
        return [replace(run, result=Result("incomplete", reason)) for run in runs]

    runs = runs_of(ARM, [1.0] * 4)
    absent = unfinished(runs_of(ARM, [1.0], "absent"), "No key.")
    store([*runs[:2], *unfinished(runs[2:], "The gateway is down."), *absent], results)
    printed = cli("report", "--tables-only", "--suite", "llms").out
    folder = tmp_path / "reports" / "suites" / "llms"
    files = [folder / "tables.md", *folder.glob("table-3.*")]
    assert sorted(path.suffix for path in files) == [".csv", ".md", ".tex"]
    for text in (printed, *(path.read_text(encoding="utf-8") for path in files)):
        for words in ("2 of 5 runs", "incomplete", "not run", "runs 3, 4", "gateway is down"):
            assert words in text
    for place in (folder, tmp_path / "reports" / "left-out"):
        for path in (
            place / "tables.md",
            *(place / f"left-out.{end}" for end in ("csv", "tex")),
        ):
            text = path.read_text(encoding="utf-8")
            assert ("No key." in text, "absent" in text) == (True, True)

import gzip
import json
from dataclasses import replace

import msgspec
import pytest
from msgspec import structs

import vmlbench
from tests.reporting.made_up import contents
from vmlbench.learning.answers import Number
from vmlbench.registry import Registry
from vmlbench.runner.verification import Checker
from vmlbench.store.files import read_json, write_bytes, write_json
from vmlbench.store.journal import Journal
from vmlbench.store.records import Result
from vmlbench.store.runs import (
    CHECKSUMS,
    DETAILS,
    MANIFEST,
    RESULT,
    open_run,
    supersede,
    write_result,
)
from vmlbench.support.sync import wait_for

PLACE = "test/4/7/0"


@pytest.fixture
def folder(copied):
    return min(copied.glob("linear-vml-s0-*"))


def check(folder, **task_changes):
    registry, task = Registry.installed(), folder.name.partition("-")[0]
    registry.tasks[task] = replace(registry.tasks[task], **task_changes)
    return wait_for(Checker(registry, None).check(folder))


def edit_json(path, change):
    change(value := read_json(path, object))
    write_json(path, value)


def edit_entry(folder, change, place=PLACE):
    """Replace an entry by what `change` returns, with a checksum that fits it."""
    changed = (change(entry) if entry.place == place else entry for entry in Journal(folder))
    entries = [structs.replace(entry, check=entry.checksum) for entry in changed if entry]
    write_bytes(folder / "journal.jsonl.gz", msgspec.json.Encoder().encode_lines(entries))


def renew_checksums(folder):
    write_result(folder, read_json(folder / RESULT, Result), open_run(folder).details())


def other_answer(entry):
    return structs.replace(entry, value=99.0, reply=structs.replace(entry.reply, text="Output: 99"))


# Each change, what the checksums call it, and what gives it away if they were made to fit.
CHANGES = {
    "reply": (lambda f: edit_entry(f, other_answer), PLACE, "details/tests/0/predictions/7"),
    "call": (lambda f: edit_entry(f, lambda entry: None), PLACE, PLACE),
    "description": (
        lambda f: edit_entry(f, lambda e: structs.replace(e, value="y = x"), "update/2/0/0"),
        "update/2/0/0",
        "train/3/0/0",
    ),
    "score": (
        lambda f: edit_json(f / RESULT, lambda r: r["metrics"].update(test_mse=0.001)),
        RESULT,
        "metrics/test_mse: stored as 0.001",
    ),
    "total": (
        lambda f: edit_json(f / RESULT, lambda r: r["spending"]["learner"].update(calls=1)),
        RESULT,
        "spending/learner/calls",
    ),
    "details": (
        lambda f: edit_json(f / DETAILS, lambda d: d["steps"][1].update(description="y = 3x + 4")),
        DETAILS,
        "details/steps/1/description",
    ),
    "model": (
        lambda f: edit_json(f / MANIFEST, lambda m: m["models"]["learner"]["identity"].clear()),
        MANIFEST,
        MANIFEST,
    ),
    "setting": (
        lambda f: edit_json(f / MANIFEST, lambda m: m["settings"].update(epochs=9)),
        MANIFEST,
        MANIFEST,
    ),
}


def test_sound_runs_verify_and_stay_untouched(cli, copied):
    before = contents(copied)
    done = cli("verify")
    runs = len(list(copied.glob(f"*/{MANIFEST}")))
    assert (done.code, done.out) == (0, f"{runs} runs: {runs} verified.\n")
    assert contents(copied) == before


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_is_named_with_or_without_the_data_or_the_checksums(folder, name):
    change, by_checksum, by_replay = CHANGES[name]
    change(folder)
    for checked in (check(folder), check(folder, available=lambda _: False)):
        assert checked.faults[0].removeprefix(f"{folder}/").startswith(by_checksum)
    renew_checksums(folder)
    assert any(fault.startswith(by_replay) for fault in check(folder).faults)


def test_a_reply_edited_in_place_fails_the_command_and_no_other_run(cli, folder):
    path = folder / "journal.jsonl.gz"
    entries = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    next(entry for entry in entries if entry["place"] == PLACE)["reply"]["text"] += "!"
    write_bytes(path, "".join(json.dumps(entry) + "\n" for entry in entries).encode())
    done = cli("verify")
    assert done.code == 1
    assert f"{folder.name}: failed" in done.out
    assert PLACE in done.out
    assert ", 1 failed." in done.out


@pytest.mark.parametrize("name", [MANIFEST, DETAILS, CHECKSUMS, "journal.jsonl.gz"])
def test_a_missing_or_torn_file_is_a_fault(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:100])
    assert name in check(folder).faults[0]
    (folder / name).unlink()
    assert check(folder).status == "failed"


def test_a_fit_that_was_removed_is_not_made_again_and_is_missed_without_the_data(copied):
    folder = min(copied.glob("branin-random-*"))
    assert check(folder, available=lambda _: False).status == "in part"
    edit_entry(folder, lambda entry: None, "trial/3")
    renew_checksums(folder)
    for available in (lambda _: True, lambda _: False):
        assert check(folder, available=available).faults[-1].startswith("trial/3")


def test_absent_or_other_data_is_checked_in_part(folder):
    def no_download(seed, data_dir):
        raise AssertionError

    absent = check(folder, available=lambda _: False, load=no_download)
    assert (absent.status, "--data-dir" in absent.unchecked) == ("in part", True)
    other = check(folder, load=Registry.installed().tasks["polynomial"].load)
    assert (other.status, "not the one" in other.unchecked) == ("in part", True)


def test_a_new_parser_is_noted_and_the_stored_values_stand(folder, monkeypatch):
    monkeypatch.setattr(Number, "read", lambda self, text: -7.0)
    found = check(folder)
    assert found.status == "verified"
    assert PLACE in found.reread_places


def test_a_removed_result_is_told_from_a_run_that_stopped(folder):
    (folder / RESULT).unlink()
    assert check(folder).faults[0].startswith(RESULT)
    supersede(folder)
    assert check(folder).status == "not complete"


def test_a_run_verifies_after_more_tests_were_added(run, results):
    options = {"task": "linear", "method": "vml", "seeds": 1, "settings": {"steps": 1}}
    run("llms", **options)
    run("llms", curves=True, **options)
    assert [found.status for found in vmlbench.verify(results)] == ["verified"]

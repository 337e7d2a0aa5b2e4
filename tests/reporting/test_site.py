import re
from urllib.parse import unquote

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.reporting.hostile import HOSTILE
from vmlbench.methods.trace import Trace
from vmlbench.store.runs import load_runs

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def browser(program):
    path = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def page(browser, reported):
    """The index, opened from disk. No script may fail, and no request may leave the folder."""
    page, faults = browser.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("requestfailed", lambda request: faults.append(request.url))
    page.on("request", lambda r: r.url.startswith(reported.as_uri()) or faults.append(r.url))
    page.goto((reported / "index.html").as_uri())
    yield page
    page.close()
    assert not faults


def open_run(page, reported, run):
    page.goto(f"{(reported / 'runs.html').as_uri()}#{run.id}")
    expect(page.locator("h1")).to_have_text(run.id)


def test_a_number_leads_to_its_runs_and_on_to_each_step(page, made):
    page.get_by_role("link", name="llms", exact=True).click()
    page.get_by_role("link", name="Best@3").first.click()
    expect(page.locator("tbody tr")).to_have_count(3)
    page.get_by_role("link", name="linear, run 2").click()
    page.get_by_text("Step 2", exact=True).click()

    run = next(run for run in load_runs(made) if page.url.endswith(run.id))
    first, second = Trace.read(run.details()).steps[:2]
    step = page.locator(".part", has_text="Step 2")
    description, reasoning = step.locator(".text").first, step.locator(".text").nth(1)
    expect(description).to_be_visible()
    assert "".join(description.locator("span, ins").all_text_contents()) == second.description
    assert "".join(description.locator("span, del").all_text_contents()) == first.description
    assert reasoning.text_content() == HOSTILE
    predictions = step.locator("td:nth-child(2)").all_text_contents()
    assert predictions == list(map(str, second.predictions))
    step.get_by_text("Replies and results (11)").click()
    expect(step.locator(".replies .text").last).to_contain_text("New Model Descriptions:")
    assert (page.title(), page.locator("img").count()) == ("Runs · vmlbench", 0)


def test_the_list_has_every_run_and_a_search_opens_too(page, made, reported):
    runs = load_runs(made)
    page.get_by_role("link", name="All runs").click()
    expect(page.locator("tbody tr")).to_have_count(len(runs))
    open_run(page, reported, next(run for run in runs if run.manifest.task == "branin"))
    expect(page.locator(".part").first).to_contain_text("Trial 10")


def test_a_line_fitted_to_a_parabola_is_flagged(page):
    page.get_by_role("link", name="All runs").click()
    page.get_by_role("link", name="polynomial, run 1").click()
    expect(page.locator(".flag")).to_contain_text("stuck")


def test_a_diff_holds_both_texts_and_marks_only_what_changed(page):
    page.get_by_role("link", name="All runs").click()
    page.wait_for_selector("tbody")
    assert page.evaluate("diff('y = 3.1 * x + 4', 'y = 3.25 * x + 4')") == [
        ["span", "y = "], ["del", "3.1"], ["ins", "3.25"], ["span", " * x + 4"]
    ]  # fmt: skip
    pairs = [("", "a"), ("a b", ""), ("a a b", "a b a 中文"), ("x, " * 2000, "y; " * 2000)]
    for before, after in pairs:
        pieces = page.evaluate("pair => diff(...pair)", [before, after])
        assert "".join(text for tag, text in pieces if tag != "ins") == before
        assert "".join(text for tag, text in pieces if tag != "del") == after


def test_no_page_is_wider_than_a_phone(page, made, reported):
    def overflows():
        return page.evaluate("document.documentElement.scrollWidth > innerWidth")

    page.set_viewport_size({"width": 360, "height": 700})
    for path in reported.rglob("*.html"):
        page.goto(path.as_uri())
        assert not overflows(), path
    open_run(page, reported, load_runs(made)[-1])
    page.get_by_role("button").click()
    page.wait_for_selector("td")
    assert not overflows()


def test_every_link_leads_to_a_file_or_a_run(made, reported):
    ids = {run.id for run in load_runs(made)}
    for path in reported.rglob("*.html"):
        for link in re.findall(
            r'<(?:a href|img src|script src)="([^"#][^"]*)"', path.read_text("utf-8")
        ):
            file, _, fragment = link.partition("#")
            assert (path.parent / file).is_file()
            assert not fragment or ids >= set(map(unquote, fragment.split(",")))

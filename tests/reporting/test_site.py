"""The site in real browsers, opened from disk."""

import re
import shutil
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

import vmlbench
from tests.player import play, text_of
from tests.reporting import browsers
from tests.reporting.hostile import HOSTILE
from tests.server import LlmServer
from vmlbench.hpo.tuning import read_trials
from vmlbench.methods.trace import Trace
from vmlbench.store.runs import load_runs

PHONE = {"width": 360, "height": 700}
RAMBLING = "I would rather talk about the weather."
ROWS = "document.querySelectorAll('.runs tbody tr').length"
OPEN = "[...document.querySelectorAll('.part[open]')].map(part => part.id)"


def respond(body):
    """`mute` never answers. `wild` is far off at its first step. `tuner` must be asked again."""
    prompt = text_of(body["messages"][-1])
    if body["model"] == "mute":
        return RAMBLING
    if body["model"] == "wild" and "Descriptions:" not in prompt and "y =" not in prompt:
        return "Output: 1e153"
    if body["model"] == "tuner":
        turn = len(body["messages"]) // 2
        return RAMBLING if turn == 1 else f'{{"x1": {[9, 0, 3, -5][turn % 4]}, "x2": {turn}}}'
    return play(body)


@pytest.fixture(scope="module")
def site(made, reported, tmp_path_factory):
    """The common report, and the runs of some awkward models."""
    folder = tmp_path_factory.mktemp("site")
    results, site = shutil.copytree(made, folder / "results"), folder / "a report #1"
    with LlmServer(respond, record=False) as server:

        def run(suite, name, **options):
            vmlbench.run(suite, model=f"openai:{name}@{server.url}", results=results, **options)

        run("llms", "mute", task="linear", method="vml", seeds=2, settings={"steps": 2})
        run("llms", "wild", task="linear", method="vml", seeds=1, settings={"steps": 4})
        run("vml-vs-icl", "wild", task="linear", method="icl", seeds=1)
        run("hpo-functions", "tuner", task="branin", method="llm", seeds=1, settings={"trials": 6})
    shutil.copytree(reported, site)
    vmlbench.report(results, site, suite=["llms", "quickstart"])
    return site


@pytest.fixture(scope="module")
def runs(site):
    return load_runs(site.with_name("results"))


def run_of(runs, model, kind="linear-vml"):
    return next(r for r in runs if f":{model}@" in r.model and r.id.startswith(kind))


def address(site, fragment=""):
    return f"{(site / 'runs.html').as_uri()}#{fragment}"


@pytest.fixture(scope="module")
def chromium(program):
    with browsers.chromium(program("chromium")) as browser:
        yield browser


@pytest.fixture(scope="module")
def firefox(program, tmp_path_factory):
    with browsers.firefox(program("firefox-esr"), tmp_path_factory.mktemp("firefox")) as session:
        yield session


@pytest.fixture
def page(chromium, site):
    """The first page. No script may fail, and no request may leave the folder."""
    page, faults = chromium.new_page(), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda r: r.url.startswith(site.as_uri()) or faults.append(r.url))
    page.goto((site / "index.html").as_uri())
    yield page
    page.close()
    assert not faults


@pytest.fixture(params=["chromium", "firefox"])
def tab(request, site):
    if request.param == "chromium":
        return browsers.ChromiumTab(request.getfixturevalue("page"))
    tab = browsers.FirefoxTab(request.getfixturevalue("firefox"))
    tab.goto((site / "index.html").as_uri())
    return tab


def in_view(css):
    top = f"document.querySelector({css!r})?.getBoundingClientRect().top"
    return f"({top}) > -1 && ({top}) < innerHeight"


def test_a_step_outlasts_reload_and_back(tab, site, runs):
    tab.goto(address(site, run_of(runs, "a", "polynomial").id))
    tab.click("#step-19 > summary")
    tab.click("#step-19 td summary")
    tab.until("location.hash.includes('step-19.1')")
    tab.reload()
    tab.until(OPEN, ["step-19"])
    tab.until(in_view("#step-19 td details[open]"))

    tab.click(".curve a[aria-label^='Step 12,'] circle")
    tab.until(OPEN, ["step-12"])
    tab.until(in_view("#step-12"))
    tab.back()
    tab.until(OPEN, ["step-19"])
    tab.forward()
    tab.until(OPEN, ["step-12"])

    tab.goto((site / "index.html").as_uri())
    tab.back()
    tab.until(OPEN, ["step-12"])
    tab.until(in_view("#step-12"))


def test_the_filter_and_the_order_outlast_back_and_reload(tab, runs):
    tab.click("nav a[href='runs.html']")
    tab.until(ROWS, len(runs))
    tab.type("[name=q]", "linear vml")
    tab.click("button[name=score]")
    tab.click("button[name=score]")
    tab.until(ROWS, 9)
    scores = tab.texts(".runs td:nth-child(2) span")
    assert scores[:7] == sorted(scores[:7], key=float, reverse=True)
    assert scores[7:] == ["failed"] * 2

    tab.click(".runs tbody a")
    tab.until("document.querySelector('.score') !== null")
    for move in (tab.back, tab.reload):
        move()
        tab.until("document.querySelector('[name=q]')?.value", "linear vml")
        assert tab.texts(".runs td:nth-child(2) span") == scores


def test_a_verdict_leads_to_its_evidence_its_runs_and_back(tab):
    claim = tab.read("document.querySelector('.claims tbody th').firstChild.textContent")
    tab.click(".claims a")
    tab.until(in_view("tbody:target"))
    assert tab.texts("tbody:target th")[0].startswith(claim)
    effect = tab.texts("tbody:target a")[0]
    tab.click("tbody:target a")
    tab.until_text(".origin b", effect)
    tab.reload()
    tab.until_text(".origin b", effect)
    tab.back()
    tab.until(in_view("tbody:target"))
    tab.back()
    tab.until_text("h1", "What these runs found")


def test_a_bad_address_gives_the_list_and_a_message(tab, site, runs):
    for fragment in ("%E0", "gone,%", "?in=suites/llms&cell=__proto__", "?in=../results&cell=1"):
        tab.goto(address(site, fragment))
        tab.reload()
        tab.until(ROWS, len(runs))
        assert "in this report" in tab.texts(".notice")[0]
    tab.goto(address(site, "?sort=constructor&q=([\\&at=%E0"))
    tab.until(ROWS, 0)


def test_the_first_page_sets_each_model_against_the_published(page, runs):
    table = page.locator("#headline-1")
    expect(table.locator("tr", has_text="mute")).to_contain_text("behind on 1 of 1 score")
    expect(table.locator("tr", has_text="openai:b@")).to_contain_text("level on 1 of 1 score")
    expect(table.locator("tr", has_text="Llama-3-70B")).to_contain_text("0.12")
    page.locator("#models").get_by_role("link", name="mute").click()
    expect(page.locator(".runs tbody tr")).to_have_count(2)


def test_the_comparison_leads_with_its_answers(page):
    page.get_by_role("link", name="Which of them is better").click()
    expect(page.locator("h2").first).to_have_text("Which is better")
    page.locator("section td a").first.click()
    expect(page.locator("tbody:target")).to_contain_text("against")


def test_a_number_leads_to_its_runs_and_on_to_each_step(page, runs):
    page.get_by_role("link", name="llms", exact=True).click()
    page.get_by_role("link", name="Best@3").first.click()
    expect(page.locator("tbody tr")).to_have_count(3)
    page.get_by_role("link", name="linear, run 2").click()
    page.locator("#step-2 > summary").click()

    run = next(run for run in runs if run.id in page.url)
    first, second = Trace.read(run.details()).steps[:2]
    step = page.locator("#step-2")
    description, reasoning = step.locator(".text").first, step.locator(".text").nth(1)
    expect(description).to_be_visible()
    assert "".join(description.locator("span, ins").all_text_contents()) == second.description
    assert "".join(description.locator("span, del").all_text_contents()) == first.description
    assert reasoning.text_content() == HOSTILE
    predictions = step.locator("td:nth-child(2)").all_text_contents()
    assert predictions == list(map(str, second.predictions))
    step.locator("td summary").nth(3).click()
    expect(step.locator(".beneath .text")).to_contain_text(f"Output: {second.predictions[3]}")
    step.get_by_text("The optimizer's replies").click()
    expect(step.locator(".replies .text").last).to_contain_text("New Model Descriptions:")
    assert (page.title(), page.locator("img").count()) == ("linear, vml, run 2 · vmlbench", 0)


def test_a_failed_cell_says_why_and_its_steps_show_their_replies(page):
    page.get_by_role("link", name="llms", exact=True).click()
    page.get_by_role("link", name="failed", exact=True).first.click()
    why = "100% of the inputs went unanswered, and MSE allows 10%."
    expect(page.locator(".score")).to_have_text(f"MSE failed {why}")
    page.get_by_text("Metrics, calls and cost").click()
    expect(page.locator("dl")).to_contain_text("not counted")
    page.locator("#step-1 > summary").click()
    expect(page.locator("#step-1 .text").first).to_have_text(RAMBLING)
    expect(page.locator("#step-1 > summary")).to_contain_text("(3 unreadable)")
    assert not re.search("complete|no reply", page.locator("main").inner_text())


def test_a_number_lists_its_runs_by_its_own_quantity(page, site, runs):
    run = run_of(runs, "a", "names")
    before, after = (run.result.metrics[f"{when}test_accuracy"] for when in ("initial_", ""))
    assert before != after
    page.get_by_role("link", name="quickstart", exact=True).click()
    page.locator("tr", has_text="Untrained").get_by_role("link").first.click()
    expect(page.locator(".origin")).to_contain_text(f"This run's Acc. (initial): {100 * before:g}%")

    page.goto((site / "compare" / "index.html").as_uri())
    spending = page.locator("section", has=page.get_by_role("heading", name="Spending"))
    spending.locator("tr", has_text="openai:b@").get_by_role("link").first.click()
    expect(page.locator("button[name=score]")).to_have_text("Calls")
    calls = sum(spent.calls for spent in run_of(runs, "b").result.spending.values())
    expect(page.locator(".runs td:nth-child(2)")).to_have_text([str(calls)] * 3)


def test_a_search_shows_its_trials_and_the_best_so_far(page, site, runs):
    run = next(r for r in runs if r.id.startswith("branin-llm") and r.variant == "trials=6")
    errors = [trial.error for trial in read_trials(run.details())]
    page.goto(address(site, run.id))
    expect(page.locator("#trials td:nth-child(2)")).to_have_text([f"{e:.4g}" for e in errors])
    lowest = [f"{min(errors[: n + 1]):.4g}" for n in range(len(errors))]
    expect(page.locator("#trials td:nth-child(3)")).to_have_text(lowest)
    heights = re.findall(r"[,V]([\d.]+)", page.locator(".curve path").get_attribute("d"))
    assert len(heights) == len(errors)
    assert sorted(heights, key=float) == heights
    page.locator(".curve circle").nth(1).click()
    expect(page.locator("#trials .beneath .text").first).to_have_text(RAMBLING)


OUTSIDE = """svg => {
  const box = svg.getBoundingClientRect();
  const marks = [...svg.querySelectorAll("path, circle, .sign")];
  const isInside = ({ top, bottom, left, right }) =>
    top >= box.top && bottom <= box.bottom && left >= box.left - 2 && right <= box.right + 2;
  const drawn = marks.filter((mark) => mark.getAttribute("d") !== "");
  const boxes = drawn.map((mark) => mark.getBoundingClientRect());
  return /NaN|Infinity/.test(svg.innerHTML) || !boxes.every(isInside);
}"""


def test_a_curve_stays_inside_its_chart(page, site, runs):
    page.goto(address(site, run_of(runs, "wild").id))
    expect(page.locator(".chart")).to_contain_text("off the scale")
    assert not page.locator(".curve").evaluate(OUTSIDE)
    draw = """([ys, log]) => view.replaceChildren(chart({ title: "", x_label: "", log, series: [
      { name: "", style: "line", points: ys.map((y, x) => [x, y, ""]) }] }, () => "#"))"""
    for scores in ([0, 1.7e308, 3], [-1e308, 1e308], [None, None], [0, 0], [5e-324, 0, None, 2]):
        for log in (False, True):
            page.evaluate(draw, [scores, log])
            assert not page.locator(".curve").evaluate(OUTSIDE), scores


def test_the_list_has_every_run_and_a_word_matches_one_field(page, site):
    page.goto(address(site))
    expect(page.locator(".runs tbody tr").first).to_be_visible()
    page.evaluate("""() => {
      const [run] = RUNS.values();
      const others = { method: "vml", model: "SmolLM2", variant: "judge=llm", flags: "" };
      for (let n = 0; n < 900; n++) RUNS.set(`beef-${n}`, { ...run, ...others, id: `beef-${n}` });
      return route();
    }""")
    assert page.evaluate(ROWS) == page.evaluate("RUNS.size") > 900
    page.get_by_role("searchbox").fill("llm")
    assert set(page.locator(".runs td:nth-child(3)").evaluate_all(
        "cells => cells.map(cell => cell.firstChild.textContent)"
    )) == {"llm"}  # fmt: skip
    for query, count in {"smol": 900, "beef": 0, "beef-899": 1, "site": 0, "failed": 2}.items():
        page.get_by_role("searchbox").fill(query)
        assert page.evaluate(ROWS) == count, query


def test_a_line_fitted_to_a_parabola_is_flagged(page):
    page.get_by_role("link", name="All runs").click()
    page.get_by_role("link", name="polynomial, run 1").click()
    expect(page.locator(".flag")).to_contain_text("stuck")


def test_a_diff_holds_both_texts_and_marks_only_what_changed(page):
    page.get_by_role("link", name="All runs").click()
    page.wait_for_selector(".runs")
    assert page.evaluate("diff('y = 3.1 * x + 4', 'y = 3.25 * x + 4')") == [
        ["span", "y = "], ["del", "3.1"], ["ins", "3.25"], ["span", " * x + 4"]
    ]  # fmt: skip
    pairs = [("", "a"), ("a b", ""), ("a a b", "a b a 中文"), ("x, " * 2000, "y; " * 2000)]
    for before, after in pairs:
        pieces = page.evaluate("pair => diff(...pair)", [before, after])
        assert "".join(text for tag, text in pieces if tag != "ins") == before
        assert "".join(text for tag, text in pieces if tag != "del") == after


def smallest_text(path, width):
    """The size in pixels of an SVG's smallest text, when it is shown at that width."""
    sizes = re.findall(r"font(?:-size)?: ([\d.]+)px", path.read_text("utf-8"))
    own_width = float(ElementTree.parse(path).getroot().get("viewBox").split()[2])
    return min(map(float, sizes)) * width / own_width


def test_a_phone_has_readable_figures_and_keeps_row_labels_in_view(page, site, runs):
    def check(name):
        assert not page.evaluate("document.documentElement.scrollWidth > innerWidth"), name
        page.locator(".scroll").evaluate_all("all => all.forEach(each => each.scrollLeft = 9999)")
        labels = page.locator("tbody tr > :first-child:not([colspan]), tbody th > div")
        lefts = labels.evaluate_all("all => all.map(each => each.getBoundingClientRect().left)")
        assert min(lefts, default=0) >= 0, name

    page.set_viewport_size(PHONE)
    sizes = []
    for path in site.rglob("*.html"):
        page.goto(path.as_uri())
        check(path)
        shown = page.locator("img").evaluate_all("all => all.map(i => [i.currentSrc, i.width])")
        sizes += [smallest_text(path.with_name(url.split("/")[-1]), width) for url, width in shown]
    assert min(sizes) >= 10
    page.goto(address(site, run_of(runs, "a").id))
    page.get_by_role("button").click()
    page.wait_for_selector("td")
    check("a run")


def test_every_link_leads_to_a_file_and_a_place_in_it(reported, made):
    ids = {run.id for run in load_runs(made)}
    for path in reported.rglob("*.html"):
        for link in re.findall(r'(?:a href|src|srcset)="([^"]*)"', path.read_text("utf-8")):
            file, _, fragment = link.partition("#")
            target = path.parent / file if file else path
            assert target.is_file()
            if target.name == "runs.html":
                assert unquote(fragment.partition("?")[0]) in {"", *ids}
            elif fragment:
                assert f'id="{fragment}"' in target.read_text("utf-8")

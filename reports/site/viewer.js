"use strict";
// The address ends in the ids of runs: none lists all, several list those, and one opens it.
// Stored text only ever enters the page as text nodes.

const MAX_ROWS = 500;
const view = document.getElementById("view");

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child || child === 0));
  return node;
}

function table(columns, rows) {
  const row = (tag) => (cells) =>
    element("tr", {}, cells.map((cell) => element(tag, { className: "prose" }, cell)));
  const parts = [element("thead", {}, row("th")(columns)), element("tbody", {}, rows.map(row("td")))];
  return element("div", { className: "scroll", tabIndex: 0 }, element("table", {}, parts));
}

function wantedIds() {
  return location.hash.slice(1).split(",").filter(Boolean).map(decodeURIComponent);
}

function route() {
  const ids = new Set(wantedIds());
  const runs = RUNS.filter(([id]) => !ids.size || ids.has(id));
  if (ids.size === 1 && runs.length) {
    view.replaceChildren("Loading…");
    const onerror = () => view.replaceChildren(`${runs[0][1]} is missing. Run vmlbench report again.`);
    document.head.append(element("script", { src: runs[0][1], onerror }));
  } else {
    showList(runs, ids.size - runs.length);
  }
  scrollTo(0, 0);
}

function showList(runs, missing) {
  const list = element("div");
  const draw = (query) => {
    const words = query.toLowerCase().split(/\s+/);
    const found = runs.filter((run) => words.every((word) => run.join(" ").toLowerCase().includes(word)));
    const rows = found.slice(0, MAX_ROWS).map(([id, , task, method, variant, model, seed, score, flags]) => [
      element("a", { href: `#${encodeURIComponent(id)}` }, `${task}, run ${seed + 1}`),
      score,
      element("span", { className: "red" }, flags),
      [method, element("small", {}, variant)],
      model,
    ]);
    const count = element("p", { className: "note" }, `${rows.length} of ${runs.length} runs`);
    list.replaceChildren(table(["Run", "Score", "Flags", "Method", "Model"], rows), count);
  };
  const hint = "Filter by task, method, model or flag";
  const oninput = (event) => draw(event.target.value);
  view.replaceChildren(
    element("h1", {}, "Runs"),
    missing > 0 ? element("p", {}, `Not in this report: ${missing} of the runs asked for.`) : "",
    runs.length > 20 ? element("input", { type: "search", placeholder: hint, ariaLabel: hint, oninput }) : "",
    list,
  );
  draw("");
}

/** Each run's script calls this with its data: JSON, gzipped, in Base64. */
async function receive(packed) {
  const bytes = Uint8Array.from(atob(packed), (sign) => sign.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const run = await new Response(stream).json();
  if (run.id === wantedIds()[0]) showRun(run);
}

function showRun(run) {
  let last = "";
  const parts = run.parts.map((part) => {
    const before = last;
    last = part.description ?? last;
    return fold("part", [element("b", {}, part.title), element("span", {}, part.summary)], () => body(part, before));
  });
  const facts = run.facts.flatMap(([name, fact]) => [element("dt", {}, name), element("dd", {}, fact)]);
  const onclick = () => {
    const open = parts.some((part) => !part.open);
    parts.forEach((part) => (part.open = open));
  };
  view.replaceChildren(element("div", {},
    element("h1", {}, run.id),
    element("dl", {}, facts),
    run.flags.map(([flag, why]) => element("p", { className: "flag" }, element("b", {}, `${flag}: `), why)),
    last && block("The last description", last),
    curve(run, parts),
    element("p", {}, element("button", { onclick }, "Open or close all")),
    parts,
  ));
  if (parts.length) parts[0].open = true;
}

/** A fold whose content is made when it is first opened. */
function fold(className, summary, content) {
  const node = element("details", { className }, element("summary", {}, summary));
  node.addEventListener("toggle", () => node.append(element("div", {}, content())), { once: true });
  return node;
}

function block(title, text) {
  return element("div", {}, title && element("h3", {}, title), element("div", { className: "text" }, text));
}

function body({ description, texts = [], examples = [], calls = [] }, before) {
  const changes = description ? diff(before, description).map(([tag, text]) => element(tag, {}, text)) : [];
  const replies = () => calls.flatMap(({ place, role, text, thinking, failure }) => [
    thinking && block(`${place}, thinking`, thinking),
    block([place, role, failure].filter(Boolean).join(", "), text),
  ]);
  const failed = calls.filter((call) => call.failure).length;
  const summary = `Replies and results (${calls.length}${failed ? `, ${failed} failed` : ""})`;
  return [
    changes.length ? block(description === before ? "Description, unchanged" : "Description", changes) : "",
    ...texts.map(([title, text]) => block(title, text)),
    examples.length ? element("h3", {}, description === undefined ? "Examples" : "Batch, before the update") : "",
    examples.length ? table(["Input", "Prediction", "Target"], examples) : "",
    calls.length ? fold("replies", summary, replies) : "",
  ];
}

/** The score on each batch. A click on a point opens its step. */
function curve(run, folds) {
  const shape = (tag, attributes, ...children) => {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
    node.append(...children);
    return node;
  };
  const steps = run.parts.map((part, n) => ({ ...part, n })).filter((part) => part.score !== undefined);
  if (steps.length < 2) return "";
  const scores = steps.map((step) => step.score).sort((a, b) => a - b);
  const log = run.log && scores[0] > 0;
  const scale = log ? Math.log : (score) => score;
  const [low, high] = [scores[0], scores.at(-1)];
  const x = (step) => 60 + (430 * (step.n - steps[0].n)) / (steps.at(-1).n - steps[0].n);
  const y = (score) => (high > low ? 110 - (100 * (scale(score) - scale(low))) / (scale(high) - scale(low)) : 60);
  const label = (score) => shape("text", { x: 50, y: y(score) + 4, "text-anchor": "end" }, Number(score.toPrecision(3)));
  const points = steps.map((step) => {
    const point = shape("circle", { cx: x(step), cy: y(step.score), r: 3 }, shape("title", {}, `${step.title}: ${step.summary}`));
    point.onclick = () => Object.assign(folds[step.n], { open: true }).scrollIntoView();
    return point;
  });
  const line = shape("polyline", { points: steps.map((step) => `${x(step)},${y(step.score)}`).join(" ") });
  return [
    element("h3", {}, `Score on each batch${log ? ", on a log scale" : ""}`),
    shape("svg", { class: "curve", viewBox: "0 0 500 120" }, label(low), label(high), line, ...points),
  ];
}

addEventListener("hashchange", route);
route();

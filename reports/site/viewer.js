"use strict";
// Stored text only ever enters the page through these functions, as text nodes.

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...present(children));
  return node;
}

function shape(tag, attributes, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...present(children));
  return node;
}

function present(children) {
  return children.flat(Infinity).filter(Boolean);
}

function block(title, text) {
  return element("div", {}, title && element("h3", {}, title), element("div", { className: "text" }, text));
}

function scrolling(...parts) {
  return element("div", { className: "scroll", tabIndex: 0 }, element("table", {}, parts));
}

function notice(...text) {
  return element("p", { className: "notice", role: "status" }, text);
}

function counted(number, noun, plural = `${noun}s`) {
  return `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
}

// The address holds all that the reader chose, so reload, Back and a copied link show the same.
// It ends in #IDS?SETTINGS. No id lists all runs, several list those, and one opens that run.

let shownAddress = null; // The address changes before the page does.

function readAddress() {
  const [, ids, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { ids: ids.split(",").filter(Boolean).map(decoded), settings: new URLSearchParams(query) };
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // It names no run, which the list will say.
  }
}

/** An address with the present one's settings of the names in `kept`, and with `changes`. */
function addressOf(ids, kept, changes = {}) {
  const old = [...readAddress().settings].filter(([name]) => kept?.includes(name) ?? true);
  const settings = Object.entries({ ...Object.fromEntries(old), ...changes });
  const query = new URLSearchParams(settings.filter(([, value]) => value !== null)).toString();
  return `#${ids.map(encodeURIComponent).join(",")}${query && `?${query}`}`;
}

/** Change settings in place, so that Back leaves the page and does not undo each click. */
function remember(changes) {
  const address = addressOf(readAddress().ids, null, changes);
  if (location.hash !== shownAddress || address === shownAddress) return;
  history.replaceState(history.state, "", address);
  shownAddress = location.hash;
}

function rememberScroll() {
  if (location.hash === shownAddress && history.state?.scroll !== scrollY) history.replaceState({ scroll: scrollY }, "");
}

const MAX_DIFF_CELLS = 4e6; // Beyond it, what lies between the common ends counts as replaced.

/** Compare two texts word by word. Returns [tag, text] pairs; the tag is span, del or ins. */
function diff(before, after) {
  const split = (text) => text.match(/\p{sc=Han}|\d+(?:\.\d+)?|[^\P{L}\p{sc=Han}]+|\s+|[^]/gu) ?? [];
  let [old, now] = [split(before), split(after)];
  let start = 0;
  while (start < old.length && old[start] === now[start]) start++;
  let end = 0;
  while (start + end < Math.min(old.length, now.length) && old.at(-1 - end) === now.at(-1 - end)) end++;
  const [head, tail] = [now.slice(0, start), now.slice(now.length - end)];
  [old, now] = [old.slice(start, old.length - end), now.slice(start, now.length - end)];

  const pieces = [["span", head.join("")]];
  let [removed, added] = ["", ""];
  const keep = (text) => {
    pieces.push(["del", removed], ["ins", added], ["span", text]);
    removed = added = "";
  };
  let [i, j] = [0, 0];
  if (old.length * now.length <= MAX_DIFF_CELLS) {
    const common = commonLengths(old, now);
    while (i < old.length && j < now.length) {
      if (old[i] !== now[j]) {
        if (common[i + 1][j] >= common[i][j + 1]) removed += old[i++];
        else added += now[j++];
      } else if ((removed || added) && !old[i].trim() && old[i + 1] !== now[j + 1]) {
        removed += old[i++]; // A space between two changes joins them.
        added += now[j++];
      } else {
        keep(old[i++]);
        j++;
      }
    }
  }
  removed += old.slice(i).join("");
  added += now.slice(j).join("");
  keep(tail.join(""));
  return pieces.filter(([, text]) => text);
}

/** The length of the longest common subsequence of each pair of suffixes. */
function commonLengths(a, b) {
  const lengths = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      lengths[i][j] =
        a[i] === b[j] ? lengths[i + 1][j + 1] + 1 : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
    }
  }
  return lengths;
}

// A run's curve. Marks are placed in percent, so its text keeps its size at any width.

const OUTLIER = { log: 1e6, linear: 100 }; // Times the median, or 1. Beyond it is off the scale.

function chart({ title, x_label, series, log, percent }, linkTo) {
  const points = series.flatMap((each) => each.points);
  const axis = yAxis(points.map(([, y]) => y).filter((y) => y !== null), log, percent);
  const [first, last] = extent(points.map(([x]) => x));
  const across = (x) => (last > first ? 3 + (94 * (x - first)) / (last - first) : 50);
  const down = (y) => (y === null ? 5 : 90 - 78 * axis.share(y));

  const mark = (name, style) => ([x, y, key]) => {
    const at = [`${across(x)}%`, `${down(y)}%`];
    const sign = y === null ? "×" : y > axis.high && "▲";
    const hint = `${x_label} ${x}, ${name}: ${y === null ? "no score" : axis.label(y)}`;
    const dot = sign
      ? shape("text", { x: at[0], y: at[1], class: "sign" }, sign)
      : shape("circle", { cx: at[0], cy: at[1], r: style === "points" ? 4 : 3 });
    return shape("a", { href: linkTo(key), "aria-label": hint }, shape("title", {}, hint), dot);
  };
  const line = ({ points, style }) => {
    const moves = points.map(([x, y], n) => {
      if (y === null) return "";
      if (!n || points[n - 1][1] === null) return `M${across(x)},${down(y)}`;
      return style === "stairs" ? `H${across(x)}V${down(y)}` : `L${across(x)},${down(y)}`;
    });
    return shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, shape("path", { d: moves.join("") }));
  };
  const drawn = series.map((each, n) =>
    shape("g", { class: `series-${n}` },
      each.style !== "points" && line(each),
      each.style !== "stairs" && each.points.map(mark(each.name, each.style)),
    ));
  const levels = axis.ticks.map((y) => [
    shape("line", { x1: 0, x2: "100%", y1: `${down(y)}%`, y2: `${down(y)}%` }),
    shape("text", { x: -6, y: `${down(y)}%`, class: "level" }, axis.label(y)),
  ]);
  const steps = [...new Set([0, 1, 2, 3, 4].map((n) => Math.round(first + ((last - first) * n) / 4)))];
  const legend = [
    series.map((each, n) => element("span", { className: `series-${n}` }, `${each.style === "points" ? "●" : "━"} ${each.name}`)),
    points.some(([, y]) => y === null) && element("span", {}, "× no score"),
    points.some(([, y]) => y > axis.high) && element("span", {}, "▲ off the scale"),
  ];
  return element("figure", { className: "chart" },
    element("h3", {}, title, axis.log && ", on a log scale"),
    shape("svg", { class: "curve" }, levels, steps.map((x) => shape("text", { x: `${across(x)}%`, y: "99%" }, `${x}`)), drawn),
    element("figcaption", {}, legend),
  );
}

/** `share` places any value from 0 to 1, however large it is. */
function yAxis(values, wantsLog, percent) {
  const positive = values.filter((y) => y > 0);
  const log = Boolean(wantsLog) && positive.length > 0 && values.every((y) => y >= 0);
  const median = positive.toSorted((a, b) => a - b)[(positive.length - 1) >> 1] ?? 0;
  const usual = values.filter((y) => y <= Math.max(median, 1) * OUTLIER[log ? "log" : "linear"]);
  let [low, high] = extent(percent ? [0, 1, ...usual] : usual.length ? usual : [0]);
  const hasZero = log && low === 0;
  if (hasZero) low = Math.max(extent(positive)[0] / 10, Number.MIN_VALUE);
  const scale = log ? Math.log : (y) => y / 2; // Halves can be subtracted with no overflow.
  const middle = log ? Math.sqrt(low) * Math.sqrt(high) : low / 2 + high / 2;
  const place = (y) => (scale(Math.max(y, low)) - scale(low)) / (scale(high) - scale(low));
  const digits = high > low && high - low < Math.abs(high) / 50 ? 5 : 3;
  const label = (y) => {
    if (percent) return `${Number((100 * y).toPrecision(3))}%`;
    return y && (Math.abs(y) >= 1e5 || Math.abs(y) < 1e-3) ? y.toExponential(1) : `${Number(y.toPrecision(digits))}`;
  };
  return {
    log,
    high,
    label,
    ticks: high > low ? [hasZero ? 0 : low, middle, high] : [low],
    share: (y) => (y > high ? 1.09 : high > low ? place(y) : 0.5),
  };
}

function extent(values) {
  return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
}

// Which runs a search matches. Each word is looked up in one field: the first that has it.

const SEARCHED = { task: "task", method: "method", model: "model", status: "status", flags: "flag", variant: "settings", id: "id" };

/** Returns a test for each word of the query, with the name of its field. */
function wordTests(query, runs) {
  return query.split(/\s+/).filter(Boolean).map((word) => {
    const start = `(?<![\\p{L}\\d])${word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")}`;
    // A whole word in any field goes before the start of a longer one.
    for (const pattern of [`${start}(?![\\p{L}\\d])`, start].map((source) => new RegExp(source, "iu"))) {
      for (const [field, name] of Object.entries(SEARCHED)) {
        const test = (run) => pattern.test(run[field]);
        if ((field !== "id" || word.length > 5) && runs.some(test)) return { word, name, test };
      }
    }
    return { word, name: "no field", test: () => false };
  });
}

// A list of runs, to filter and sort. For a table's cell, it shows what each gives to the number.

const CHOICES = { task: "tasks", method: "methods", model: "models", status: "statuses" };
const CELL_SETTINGS = ["in", "cell"];
const collate = new Intl.Collator("en", { numeric: true }).compare;
const byText = (...fields) => (a, b) => fields.reduce((order, f) => order || collate(a[f], b[f]), 0);
const hasScore = (run) => run.text && !run.failure;
const byScore = (a, b) =>
  collate(a.quantity, b.quantity) || (a.value === null ? collate(a.text, b.text) : a.value - b.value);
const COLUMNS = {
  run: { title: "Run", compare: byText("task", "seed") },
  score: { title: "Score", compare: byScore, has: hasScore },
  method: { title: "Method", compare: byText("method", "variant") },
  model: { title: "Model", compare: byText("model"), has: (run) => run.model },
  flags: { title: "Flags", compare: byText("flags"), has: (run) => run.flags },
};

function runList(runs, scoreTitle) {
  const rows = new Map(runs.map((run) => [run, listRow(run)]));
  const [body, count] = [element("tbody"), element("p", { className: "note", role: "status" })];
  const change = (name, value) => {
    remember({ [name]: value || null });
    draw();
  };
  const heads = Object.entries(COLUMNS).map(([name, { title }]) => {
    const onclick = () => change("sort", readAddress().settings.get("sort") === name ? `-${name}` : name);
    const button = element("button", { name, onclick }, (name === "score" && scoreTitle) || title);
    return element("th", { scope: "col", className: name === "score" ? "" : "prose" }, button);
  });

  function draw() {
    const { settings } = readAddress();
    const words = wordTests(settings.get("q") ?? "", runs);
    const chosen = Object.keys(CHOICES).filter((name) => settings.get(name));
    const found = runs.filter((run) =>
      chosen.every((name) => run[name] === settings.get(name)) && words.every(({ test }) => test(run)));
    const [, reverse, sorted] = (settings.get("sort") ?? "").match(/^(-?)(.*)$/s);
    const order = reverse ? "descending" : "ascending";
    heads.forEach((head) => (head.ariaSort = head.firstChild.name === sorted ? order : null));
    const shown = document.createDocumentFragment();
    for (const run of sortedBy(found, COLUMNS[sorted], reverse)) shown.append(rows.get(run));
    body.replaceChildren(shown);
    const where = words.map(({ word, name }) => `“${word}” in ${name}`).join(", ");
    count.textContent = `${found.length.toLocaleString("en")} of ${counted(runs.length, "run")}${where && `: ${where}`}`;
  }

  draw();
  const table = scrolling(element("thead", {}, element("tr", {}, heads)), body);
  return element("div", { className: "runs" }, filters(runs, change), count, table);
}

/** Runs with nothing in the column come last, in either direction. */
function sortedBy(runs, { compare, has = () => true } = {}, reverse) {
  if (!compare) return runs;
  const ordered = runs.filter(has).sort((a, b) => (reverse ? compare(b, a) : compare(a, b)));
  return ordered.concat(runs.filter((run) => !has(run)));
}

function filters(runs, change) {
  const { settings } = readAddress();
  if (runs.length <= 10 && !["q", ...Object.keys(CHOICES)].some((name) => settings.has(name))) return "";
  const oninput = ({ target }) => change(target.name, target.value);
  const menus = Object.entries(CHOICES).map(([name, plural]) => {
    const values = [...new Set([settings.get(name), ...runs.map((run) => run[name])])].filter(Boolean).sort(collate);
    const options = values.map((value) => element("option", { value, selected: value === settings.get(name) }, value));
    return element("select", { name, ariaLabel: name, oninput }, element("option", { value: "" }, `All ${plural}`), options);
  });
  const hint = "Task, method, model, flag or setting";
  const search = { type: "search", name: "q", value: settings.get("q") ?? "", placeholder: hint, ariaLabel: hint };
  return element("search", {}, element("input", { ...search, oninput }), menus);
}

function listRow(run) {
  const link = element("a", { href: addressOf([run.id], CELL_SETTINGS) }, `${run.task}, run ${run.seed + 1}`);
  const score = element("span", { className: run.failure ? "red" : "" }, run.text || run.status);
  const words = (...children) => element("td", { className: "prose" }, children);
  return element("tr", {},
    words(link),
    element("td", {}, score, element("small", { className: "why" }, run.failure || run.quantity)),
    words(run.method, element("small", {}, run.variant)),
    words(run.model),
    words(element("span", { className: "red" }, run.flags)),
  );
}

// One run: its score, what it ended with, its curve, and a fold for each part of its course.

function runPage(run, { facts, flags, outcome, chart: curve, parts }) {
  const { settings } = readAddress();
  const at = settings.get("at") ?? "";
  const usual = parts.filter((part) => part.is_open).map((part) => part.key);
  const open = new Set(settings.get("open")?.split(" ") ?? usual);
  const openKeys = () => [...open].filter(Boolean).join(" ");
  open.add(at).add(at.split(".")[0]);

  /** Its content is made when it is first opened, and goes into `holder` if there is one. */
  function fold(key, className, summary, content, holder) {
    const node = element("details", { className, open: open.has(key) }, element("summary", {}, summary));
    let wasOpen = node.open;
    const fill = () => (holder ?? node).append(element("div", {}, content()));
    if (node.open) fill();
    else node.addEventListener("toggle", fill, { once: true });
    node.addEventListener("toggle", () => {
      if (node.open === wasOpen || !node.isConnected) return;
      open[(wasOpen = node.open) ? "add" : "delete"](key);
      const closedTarget = !node.open && [at, at.split(".")[0]].includes(key);
      remember({ open: openKeys(), ...(closedTarget ? { at: null } : {}) });
    });
    return node;
  }

  let last = "";
  const folds = parts.map((part) => {
    const before = last;
    last = part.description ?? last;
    const summary = [
      element("b", {}, part.title),
      element("span", {}, part.summary),
      part.fault && element("span", { className: "red" }, part.fault),
      last !== before && element("small", { className: "glimpse" }, last.slice(0, 200)),
    ];
    return Object.assign(fold(part.key, "part", summary, () => partBody(part, before, fold)), { id: part.key });
  });
  const onclick = () => {
    const opening = folds.some((each) => !each.open);
    parts.forEach((part) => open[opening ? "add" : "delete"](part.key));
    folds.forEach((each) => (each.open = opening));
  };
  const linkTo = (key) => addressOf([run.id], CELL_SETTINGS, { at: key });
  const list = facts.map(([name, fact]) => [element("dt", {}, name), element("dd", {}, fact)]);
  return [
    element("p", { className: "note" }, [run.model, run.variant].filter(Boolean).join(" · ")),
    element("p", { className: run.failure ? "score flag" : "score" },
      element("b", {}, run.text ? `${run.quantity} ${run.text}` : run.status), " ", run.failure),
    flags.map(([flag, why]) => element("p", { className: "flag" }, element("b", {}, `${flag}: `), why)),
    outcome && block(...outcome),
    curve && chart(curve, linkTo),
    fold("facts", "facts", "Metrics, calls and cost", () => element("dl", {}, element("dt", {}, "id"), element("dd", {}, run.id), list)),
    folds.length > 1 && element("p", {}, element("button", { onclick }, "Open or close all")),
    folds,
  ];
}

function partBody(part, before, fold) {
  const { key, description, texts = [], replies = [], folded = [] } = part;
  const changes = diff(before, description ?? before).map(([tag, text]) => element(tag, {}, text));
  return [
    description && block(description === before ? "Description, unchanged" : "Description", changes),
    texts.map(([title, text]) => block(title, text)),
    replies.map(reply),
    part.caption && element("h3", {}, part.caption),
    part.rows?.length && partTable(part, fold),
    folded.map(([title, calls], n) => fold(`${key}.more-${n}`, "replies", [title, tally(calls)], () => calls.map(reply))),
  ];
}

/** A row's replies open beneath it, across the whole table. */
function partTable({ key, columns, rows }, fold) {
  const titles = rows.some((row) => row.calls?.length) ? [...columns, "Replies"] : columns;
  const cell = (tag) => (content) => element(tag, { className: "prose" }, content);
  const lines = rows.map(({ cells, calls = [], mark = "" }, n) => {
    const id = `${key}.${n + 1}`;
    if (!calls.length) return element("tr", { id, className: mark }, cells.map(cell("td")));
    const holder = element("td", { className: "prose", colSpan: titles.length });
    const summary = [element("span", { className: "glimpse" }, calls.at(-1).text.slice(0, 80) || "(empty)"), tally(calls)];
    const replies = fold(id, "replies", summary, () => calls.map(reply), holder);
    return [
      element("tr", { id, className: mark }, [...cells, replies].map(cell("td"))),
      element("tr", { className: "beneath" }, holder),
    ];
  });
  return scrolling(element("thead", {}, element("tr", {}, titles.map(cell("th")))), element("tbody", {}, lines));
}

function tally(calls) {
  const failed = calls.filter((call) => call.failure).length;
  return failed > 0 && element("span", { className: "red" }, `${failed} of ${calls.length} failed`);
}

function reply({ place, role, text, thinking, failure, explanation }) {
  const title = `${role || "computed"}, ${place}`;
  const fault = failure && element("span", { className: "red" }, ` ${failure}`, explanation && `: ${explanation}`);
  return [thinking && block(`${title}, thinking`, thinking), block([title, fault], text || element("i", {}, "(empty)"))];
}

// Shows what the address names, and loads the data for it.

const view = document.getElementById("view");
const RUNS = new Map(ROWS.map((row) => [row[0], Object.fromEntries(FIELDS.map((field, n) => [field, row[n]]))]));
const loaded = new Map();
let routes = 0;

/** Each file of data calls this with its JSON, gzipped, in Base64. */
function receive(packed) {
  const bytes = Uint8Array.from(atob(packed), (sign) => sign.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  document.currentScript.data = new Response(stream).json();
}

/** Resolves to the file's data, or to undefined if it is missing or damaged. */
function load(path) {
  if (!loaded.has(path)) {
    const script = element("script", { src: path.split("/").map(encodeURIComponent).join("/") });
    const ended = new Promise((resolve) => (script.onload = script.onerror = resolve));
    loaded.set(path, ended.then(() => script.data).catch(() => undefined));
    document.head.append(script);
  }
  return loaded.get(path);
}

async function findCell(settings) {
  const folder = settings.get("in") ?? "";
  const staysInside = folder.split("/").every((name) => name && name !== "..");
  const cells = staysInside && (await load(`${folder}/cells.js`));
  return cells && Object.hasOwn(cells, settings.get("cell")) ? cells[settings.get("cell")] : null;
}

/** Says which number the reader clicked. */
function origin({ table: [title, href], place, text, detail }, ...more) {
  return element("div", { className: "origin" },
    element("a", { href }, title),
    element("p", {}, `${place.join(" › ")}: `, element("b", {}, text), element("small", {}, detail)),
    more,
  );
}

function listView(ids, cell) {
  const wanted = cell?.readings ?? (ids.length ? [...new Set(ids)] : [...RUNS.keys()]).map((run) => ({ run }));
  const runs = wanted.filter(({ run }) => RUNS.has(run)).map((reading) => ({ ...RUNS.get(reading.run), ...reading }));
  const missing = wanted.length - runs.length;
  const quantities = new Set(runs.map((run) => run.quantity));
  const scoreTitle = cell?.readings[0].text && quantities.size === 1 && ([...quantities][0] || cell.place.at(-1));
  return [
    cell ? "The runs behind a number" : "Runs",
    cell && origin(cell),
    missing > 0 && notice(`Not in this report: ${counted(missing, "run")} that the address names.`, !runs.length && " Here are all runs."),
    runs.length ? runList(runs, scoreTitle) : runList([...RUNS.values()]),
  ];
}

async function runView(run, cell) {
  const data = await load(run.file);
  const readings = (cell?.readings ?? []).filter((each) => each.run === run.id && each.text);
  const isNews = (each) => ["quantity", "text", "failure"].some((field) => each[field] !== run[field]);
  const parts = readings.filter(isNews).map(({ quantity, text, failure }) =>
    element("p", {}, `This run's ${quantity || "part in it"}: `, element("b", { className: failure ? "red" : "" }, text), " ", failure));
  return [
    `${run.task}, ${run.method}, run ${run.seed + 1}`,
    cell && origin(cell, parts),
    data ? runPage(run, data) : notice(`${run.file} is missing or damaged. Run vmlbench report again.`),
  ];
}

async function route() {
  const [number, { ids, settings }] = [++routes, readAddress()];
  shownAddress = null;
  const cell = settings.has("cell") ? await findCell(settings) : undefined;
  const run = ids.length === 1 && RUNS.get(ids[0]);
  const [title, ...content] = run ? await runView(run, cell) : listView(ids, cell);
  if (number !== routes) return; // The reader has gone on.
  document.title = `${title} · vmlbench`;
  const lost = cell === null && notice("The table's cell that the address names is not in this report.");
  view.replaceChildren(element("div", {}, element("h1", {}, title), lost, content));
  const target = document.getElementById(settings.get("at") ?? "");
  target?.classList.add("target");
  const start = target ?? document.getElementById(settings.get("open")?.split(" ").at(-1) ?? "");
  if (start && !history.state) start.scrollIntoView({ block: start.matches("tr") ? "center" : "start" });
  else scrollTo(0, history.state?.scroll ?? 0);
  shownAddress = location.hash;
}

// The browser would restore the scroll position before the data has come.
history.scrollRestoration = "manual";
for (const event of ["scrollend", "click", "beforeunload"]) addEventListener(event, rememberScroll, { capture: true });
addEventListener("hashchange", route);
view.append("Loading…");
route();

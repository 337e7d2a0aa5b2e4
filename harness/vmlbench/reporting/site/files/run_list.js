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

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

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

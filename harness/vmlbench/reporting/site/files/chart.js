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

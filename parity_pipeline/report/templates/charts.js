// Every colour reads on white and on the dark page alike, so a chart prints as it is drawn.
const INK = { old: "#2b8ae0", new: "#e06c00", both: "#7b8490", level: "#9a6ee6", axis: "#737c88", grid: "#80889030" };
const SHADES = { "not compared": "#80889038", waived: "#9a6ee638", "they differ": "#ffb02e40" };
const [STRIP_HEIGHT, PANEL_HEIGHT, AXIS_HEIGHT] = [56, 210, 28];

const dateOf = (time) => new Date(time * 1000).toISOString().slice(0, 10);
const percent = (weight) => `${Number((weight * 100).toPrecision(6))}%`;
const shadeOf = (state) => (state === "agrees" || state in SHADES ? state : "they differ");

// Each unbroken run of sessions in one state, but for those on which the sides agree.
function runsOf({ states, times }) {
  const runs = [];
  states.forEach((state, at) => {
    if (state === "agrees") return;
    if (states[at - 1] !== state) runs.push({ state, first: at, from: times[at] });
    Object.assign(runs.at(-1), { last: at, until: times[at + 1] ?? times[at] + SECONDS_A_DAY });
  });
  return runs;
}

function drawShades(plot, runs) {
  const { ctx, bbox } = plot;
  const x = (time) => plot.valToPos(time, "x", true);
  ctx.save();
  for (const { state, from, until } of runs) {
    const [left, right] = [Math.max(x(from), bbox.left), Math.min(x(until), bbox.left + bbox.width)];
    ctx.fillStyle = SHADES[shadeOf(state)];
    if (right >= left) ctx.fillRect(left, bbox.top, Math.max(right - left, 1.5 * devicePixelRatio), bbox.height);
  }
  ctx.restore();
}

// Dates on one line, as the rest of the report writes them, and no finer than the ticks are apart.
function dateTicks(plot, times, axis, space, step) {
  const length = step >= 360 * SECONDS_A_DAY ? 4 : step >= 28 * SECONDS_A_DAY ? 7 : 10;
  return times.map((time) => (time % SECONDS_A_DAY ? "" : dateOf(time).slice(0, length)));
}

const tickSpace = (plot, axis, min, max) => (max - min > 1500 * SECONDS_A_DAY ? 40 : 84) + plot.width / 25;

function swatch(line) {
  const made = element("span", { className: "swatch" });
  made.style.borderTop = `${Math.max(line.width, 2)}px ${line.dash ? "dashed" : "solid"} ${line.stroke}`;
  return made;
}

const keyEntry = (line, ...more) => element("span", {}, swatch(line), element("bdi", {}, line.label), ...more);

// The charts of one pair, which share a cursor and a range of dates.
class ChartGroup {
  static count = 0;
  plots = [];
  key = `pair-${ChartGroup.count++}`;

  constructor(runs) {
    this.runs = runs;
  }

  // `lines` are uPlot's series, each with its `values`. `onCursor` gets the index under the cursor, or null.
  chart({ label, times, lines, height, hasDates, scale = {}, axis = {}, isCloseUp, onCursor }) {
    const holder = element("div", { className: "chart", tabIndex: 0, role: "img", ariaLabel: printable(label) });
    const look = { stroke: INK.axis, grid: { stroke: INK.grid, width: 1 }, ticks: { show: false } };
    const options = {
      width: 300,
      height: height + (hasDates ? AXIS_HEIGHT : 0),
      padding: [7, 34, hasDates ? 0 : 7, 0],
      tzDate: (time) => uPlot.tzDate(new Date(time * 1000), "Etc/UTC"),
      legend: { show: false },
      cursor: { y: false, points: { show: false }, sync: isCloseUp ? {} : { key: this.key } },
      scales: { x: { range: (plot, min, max) => [min, Math.max(max, min + SECONDS_A_DAY)] }, y: scale },
      axes: [
        { ...look, space: tickSpace, size: hasDates ? AXIS_HEIGHT : 0, values: hasDates ? dateTicks : () => [] },
        { ...look, size: 58, ...axis },
      ],
      series: [{}, ...lines.map(({ values, ...line }) => ({ ...line, points: { show: times.length < 2 } }))],
      hooks: { drawAxes: [(plot) => drawShades(plot, this.runs)], setCursor: [(plot) => onCursor(plot.cursor.idx)] },
    };
    const plot = new uPlot(options, [times, ...lines.map((line) => line.values)], holder);
    const fit = () => holder.clientWidth && plot.setSize({ width: holder.clientWidth, height: options.height });
    new ResizeObserver(fit).observe(holder);
    holder.onkeydown = (event) => this.step(plot, event);
    if (!isCloseUp) this.plots.push(plot);
    return holder;
  }

  step(plot, event) {
    const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!direction) return;
    event.preventDefault();
    const [first, last] = plot.series[0].idxs;
    const wanted = (plot.cursor.idx ?? first - direction) + direction * (event.shiftKey ? 20 : 1);
    const time = plot.data[0][Math.min(Math.max(wanted, first), last)];
    for (const each of this.plots.includes(plot) ? this.plots : [plot]) {
      each.setCursor({ left: each.valToPos(time, "x"), top: 10 });
    }
  }

  show(min, max) {
    for (const plot of this.plots) plot.setScale("x", { min, max });
  }
}

function weightsFigure(pair, group) {
  const stepped = uPlot.paths.stepped({ align: 1 });
  const [old, now] = [
    { label: pair.sides[0], stroke: `${INK.old}99`, fill: `${INK.old}30`, width: 4, paths: stepped },
    { label: pair.sides[1], stroke: INK.new, width: 1.5, paths: stepped },
  ];
  const all = [0, ...pair.old, ...pair.new].flat();
  const low = all.reduce((a, b) => Math.min(a, b));
  const high = all.reduce((a, b) => Math.max(a, b)) || Number(!low);
  const strips = pair.assets.flatMap((asset, index) => {
    const reading = element("span", { className: "reading" });
    const onCursor = (at) => {
      const weights = () => `${percent(pair.old[index][at])} in ${old.label}, ${percent(pair.new[index][at])} in ${now.label}`;
      reading.textContent = at == null ? "" : printable(`${dateOf(pair.times[at])}: ${weights()}`);
    };
    const chart = group.chart({
      label: `The weight of ${asset} in ${old.label} and in ${now.label}`,
      times: pair.times,
      lines: [
        { ...old, values: pair.old[index] },
        { ...now, values: pair.new[index] },
      ],
      height: STRIP_HEIGHT,
      hasDates: index === pair.assets.length - 1,
      scale: { range: [low, high] },
      axis: { splits: () => [low, high], values: (plot, ticks) => ticks.map((tick) => percent(tick.toPrecision(3))) },
      onCursor,
    });
    return [element("p", { className: "strip" }, element("bdi", {}, asset), reading), chart];
  });
  const shades = Object.keys(SHADES).filter((shade) => group.runs.some((run) => shadeOf(run.state) === shade));
  const key = [old, now, ...shades.map((label) => ({ label, stroke: SHADES[label], width: 12 }))];
  const caption = element("figcaption", {}, pair.choice ? `Target weights. ${pair.choice}` : "Target weights");
  return element("figure", {}, caption, element("p", { className: "key" }, ...key.map((line) => keyEntry(line))), ...strips);
}

function panelFigure({ titles, curves }, { subject, start, isWhole }, pair, group) {
  const whose = { old: `, in ${pair.sides[0]}`, new: `, in ${pair.sides[1]}`, both: "" };
  const lines = curves.map(({ name, role, owner, values }) => ({
    label: name + whose[owner],
    stroke: owner === "both" && role !== "value" ? INK.level : INK[owner],
    width: role === "edge" ? 1 : owner === "old" ? 2.2 : 1.5,
    dash: role === "edge" ? [2, 3] : owner === "new" ? [7, 3] : undefined,
    values,
  }));
  const times = pair.allTimes.slice(start, start + curves[0].values.length);
  const readings = [...lines, "date"].map(() => element("span", { className: "reading" }));
  const onCursor = (at) => {
    const texts = at == null ? [] : [...lines.map((line) => line.values[at] ?? "no value"), `on ${dateOf(times[at])}`];
    readings.forEach((reading, index) => (reading.textContent = texts[index] ?? ""));
  };
  const axis = { values: (plot, ticks) => ticks.map((tick) => String(Number(tick.toPrecision(6)))) };
  const label = `${subject}: ${titles.join("; ")}`;
  return element(
    "figure",
    {},
    element("figcaption", {}, subject),
    ...titles.map((title) => element("p", { className: "title" }, title)),
    !isWhole && note(`A large fleet's page has only ${dateOf(times[0])} to ${dateOf(times.at(-1))} of this; parity explain with --out charts it all.`),
    group.chart({ label, times, lines, height: PANEL_HEIGHT, hasDates: true, axis, isCloseUp: !isWhole, onCursor }),
    element("p", { className: "key" }, ...lines.map((line, index) => keyEntry(line, readings[index])), readings.at(-1)),
  );
}

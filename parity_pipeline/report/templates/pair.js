// One pair's charts and episodes, and the section of a pair that is opened from the table.
const NO_ROOM = "The page had no room for";
const ZOOM_MARGIN = 15; // sessions
const FEW_EPISODES = 12;

function episodeTable(pair, runs, zoom) {
  const rows = runs.map(({ state, first, last }) => {
    const dates = dateOf(pair.times[first]) + (last > first ? ` to ${dateOf(pair.times[last])}` : "");
    const onclick = () => zoom(first - ZOOM_MARGIN, last + ZOOM_MARGIN);
    const weights = pair.assets.map((asset, index) => [asset, percent(pair.old[index][first]), percent(pair.new[index][first])]);
    const differing = weights.filter(([, old, now]) => old !== now).map(([asset, old, now]) => `${asset} ${old} → ${now}`);
    const opener = element("button", { onclick, title: "Show in the charts" }, dates);
    const cells = [opener, withCommas(last - first + 1), state, differing.join(", ")];
    return element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
  });
  const titles = ["Dates", "Sessions", "Cause", `On the first day, ${pair.sides[0]} → ${pair.sides[1]}`];
  const head = element("thead", {}, element("tr", {}, ...titles.map((title) => element("th", {}, title))));
  const body = element("tbody");
  for (const row of rows) body.append(row);
  const summary = element("summary", {}, runs.length > 1 ? `All ${counted(runs.length, "episode")}` : "The one episode");
  return element("details", { className: "episodes", open: runs.length <= FEW_EPISODES }, summary, element("table", {}, head, body));
}

async function drawCharts(holder, place) {
  const [pair, curves] = await Promise.all([weightsOf(place), curvesOf(place)]);
  if (pair === undefined) holder.append(note(`${NO_ROOM} this pair's charts; parity explain with --out draws them.`));
  if (!pair) return;
  const runs = runsOf(pair);
  const group = new ChartGroup(runs);
  const zoom = (first, last) => {
    group.show(pair.times[Math.max(first, 0)], pair.times[Math.min(last, pair.times.length - 1)]);
    holder.querySelector(".chart")?.focus({ preventScroll: true });
    holder.scrollIntoView();
  };
  if (pair.assets.length) holder.append(weightsFigure(pair, group));
  for (const panel of curves?.panels ?? []) holder.append(panelFigure(panel, curves, pair, group));
  if (!curves) holder.append(note("A fleet this large leaves out this pair's indicators; parity explain with --out draws any that it has."));
  const reset = element("button", { onclick: () => zoom(0, Infinity) }, "Show all dates");
  const hint = note("Drag across a chart to zoom. The arrow keys read its values.");
  if (group.plots.length) holder.append(element("div", { className: "controls" }, reset, hint));
  const episodes = runs.filter((run) => shadeOf(run.state) === "they differ");
  if (episodes.length) holder.append(episodeTable(pair, episodes, zoom));
}

const block = ([className, title, lines]) =>
  element("div", { className }, title && element("h3", {}, title), ...lines.map((line) => element("p", {}, line)));

async function pairSection(row, place) {
  const section = await sectionOf(place);
  const made = element("div", { className: "pair" });
  made.append(element("h2", { className: row.verdict }, element("bdi", {}, row.shownName), ` ${section?.outcome ?? ""}`));
  if (!section) made.append(note(`${NO_ROOM} this pair's explanation; report.json has it, and so does parity explain.`));
  const { above = [], below = [], repeats = [], subject } = section ?? {};
  const charts = element("div");
  made.append(...above.map(block), charts);
  if (row.verdict !== "error") await drawCharts(charts, place);
  if (repeats.length) made.append(element("details", {}, element("summary", {}, "More episodes, explained"), ...repeats.map(block)));
  made.append(...below.map(block));
  const command = `parity explain ${subject} ${DATA.options}`.trim();
  if (subject) made.append(block(["command", "To explain every episode, from the folder where this report was made", [command]]));
  return made;
}

for (const holder of document.querySelectorAll("[data-charts]")) drawCharts(holder, Number(holder.dataset.charts));

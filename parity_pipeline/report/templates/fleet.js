// The table of pairs. Only one page of rows is in the document, however large the fleet, until it is printed.
const PAGE = 50;
const SEVERITY = { fail: 0, error: 1, pass: 2 };
const inNaturalOrder = new Intl.Collator("en", { numeric: true }).compare;
const signed = new Intl.NumberFormat("en-US", { signDisplay: "exceptZero", minimumFractionDigits: 2 }).format;
const words = (text) => text.toLowerCase().replaceAll("_", " ").split(/\s+/).filter(Boolean);

// A `key` of undefined sorts last either way. Numbers sort from the largest.
const COLUMNS = [
  { title: "Pair", key: (row) => row.name, cell: opener },
  { title: "Verdict", key: (row) => String(SEVERITY[row.verdict]), cell: (row) => element("span", { className: row.verdict }, row.verdict) },
  { title: "Cause and marks", key: (row) => row.cause ?? row.marks[0], cell: causeAndMarks },
  { title: "Change in return, points a year", key: (row) => row.change && Math.abs(row.change), cell: (row) => row.change !== undefined && signed(row.change) },
  { title: "First fault", key: (row) => row.firstFault, cell: (row) => row.firstFault },
  { title: "First differing weight", key: (row) => row.firstWeight, cell: (row) => row.firstWeight },
  { title: "Cells mismatched", key: (row) => row.mismatched, cell: (row) => row.mismatched && withCommas(row.mismatched) },
  { title: "Cells waived", key: (row) => row.waived, cell: (row) => row.waived && `${withCommas(row.waived)} (${row.waivedShare})` },
];

let rows = [];
let view = {};

function opener(row) {
  const button = element("button", { ariaExpanded: Boolean(row.isOpen) }, element("bdi", {}, row.shownName));
  button.onclick = () => {
    button.ariaExpanded = row.isOpen = !row.isOpen;
    if (row.isOpen) button.closest("tr").after(openedLine(row));
    else row.opened.remove();
  };
  return button;
}

function openedLine(row) {
  if (!row.opened) {
    const cell = element("td", { colSpan: COLUMNS.length });
    row.opened = element("tr", { className: "opened" }, cell);
    pairSection(row, row.place).then((section) => cell.append(section));
  }
  return row.opened;
}

function causeAndMarks(row) {
  const marks = row.marks.flatMap((mark) => [" ", element("span", { className: "mark" }, mark)]);
  const cause = row.cause ?? row.failed?.join(", ");
  return (cause || marks.length > 0) && element("span", {}, cause, ...marks);
}

function line(row) {
  const cells = COLUMNS.slice(0, row.reason ? 2 : undefined).map(({ title, cell }) => {
    const made = element("td", {}, cell(row));
    made.dataset.title = title;
    return made;
  });
  const reason = row.reason && element("td", { className: "reason", colSpan: COLUMNS.length - 2 }, row.reason);
  return element("tr", {}, ...cells, reason);
}

function matching() {
  const wanted = words(view.filter);
  const isOfKind = (row) => !view.kind || [row.verdict, row.cause, ...row.marks].includes(view.kind);
  const found = rows.filter((row) => isOfKind(row) && wanted.every((word) => row.text.includes(word)));
  const key = COLUMNS[Math.abs(view.sort) - 1]?.key;
  const compare = (a, b) => {
    if (a === undefined || b === undefined) return (a === undefined) - (b === undefined);
    return Math.sign(view.sort) * (typeof a === "number" ? b - a : inNaturalOrder(a, b));
  };
  return key ? found.sort((a, b) => compare(key(a), key(b))) : found;
}

function show({ everything = false } = {}) {
  const found = matching();
  view.page = Math.max(Math.min(view.page, Math.ceil(found.length / PAGE) - 1), 0);
  const start = everything ? 0 : view.page * PAGE;
  const shown = everything ? found : found.slice(start, start + PAGE);
  const body = element("tbody");
  for (const row of shown) body.append(line(row), ...(row.isOpen ? [openedLine(row)] : []));
  byId("fleet").tBodies[0].replaceWith(body);
  const range = `${withCommas(start + 1)} to ${withCommas(start + shown.length)} of ${withCommas(found.length)}`;
  const filters = [view.kind, view.filter.trim()].filter(Boolean).join(", ");
  byId("count").textContent = (shown.length ? range : "No pair matches") + (filters && ` (${filters})`);
  byId("previous").disabled = view.page === 0;
  byId("next").disabled = (view.page + 1) * PAGE >= found.length;
  headers.forEach((header, index) => {
    const isDescending = view.sort < 0 !== rows.some((row) => typeof COLUMNS[index].key(row) === "number");
    header.ariaSort = Math.abs(view.sort) !== index + 1 ? null : isDescending ? "descending" : "ascending";
  });
}

// The view is kept with the browser's history, so Back and Reload bring the controls and the rows back together.
function change(changes) {
  view = { ...view, page: 0, ...changes };
  show();
  history.replaceState(view, "");
}

function restore() {
  view = { filter: "", kind: "", sort: 0, page: 0, ...(history.state ?? view) };
  byId("filter").value = view.filter;
  byId("kind").value = view.kind;
  view.kind = byId("kind").value; // the report may have been written again, without that kind
  byId("kind").value = view.kind;
  show();
}

function turnPage(by) {
  change({ page: view.page + by });
  const heading = byId("pairs").querySelector("h2");
  heading.focus({ preventScroll: true });
  heading.scrollIntoView();
}

const headers = COLUMNS.map(({ title }, index) => {
  // Each press goes on: one way, the other way, and back to the ranking.
  const onclick = () => change({ sort: view.sort === index + 1 ? -view.sort : view.sort === -index - 1 ? 0 : index + 1 });
  return element("th", { scope: "col" }, element("button", { onclick }, title));
});
byId("fleet").tHead.append(element("tr", {}, ...headers));

unpack(DATA.rows).then(([unpacked]) => {
  rows = unpacked.map((row, place) => {
    const shownName = printable(row.name).replaceAll("\n", "\\n");
    const parts = [row.name, shownName, row.verdict, row.cause, row.reason, ...(row.failed ?? []), ...row.marks];
    return { ...row, place, shownName, text: words(parts.join(" ")).join(" ") };
  });
  byId("filter").oninput = (event) => change({ filter: event.target.value });
  byId("kind").onchange = (event) => change({ kind: event.target.value });
  byId("previous").onclick = () => turnPage(-1);
  byId("next").onclick = () => turnPage(1);
  addEventListener("pageshow", restore);
  addEventListener("beforeprint", () => show({ everything: true }));
  addEventListener("afterprint", () => show());
  restore();
});

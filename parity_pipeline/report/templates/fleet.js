// Only one page of rows is ever in the document, however large the fleet.
const PAGE = 50;
const [NAME, VERDICT, CAUSE, DETAILS] = [0, 1, 2, 8];
const SEVERITY = { fail: 0, error: 1, pass: 2 };
const byId = (id) => document.getElementById(id);
const rows = JSON.parse(byId("rows").textContent);
let page = 0;

function addRow(body, row) {
  const line = body.insertRow();
  const opener = line.insertCell().appendChild(document.createElement("button"));
  opener.textContent = row[NAME];
  opener.ariaExpanded = false;
  for (const value of row.slice(VERDICT, DETAILS)) line.insertCell().textContent = value.toLocaleString("en-US");
  line.cells[VERDICT].className = row[VERDICT];
  opener.onclick = () => {
    const opening = opener.ariaExpanded === "false";
    opener.ariaExpanded = opening;
    if (!opening) return line.nextSibling.remove();
    const cell = body.insertRow(line.sectionRowIndex + 1).insertCell();
    cell.colSpan = DETAILS;
    cell.appendChild(document.createElement("pre")).textContent = row[DETAILS] || "See report.json for this pair.";
  };
}

function show(wantedPage) {
  const text = byId("filter").value.toLowerCase();
  const kind = byId("kind").value;
  const matching = rows.filter((row) =>
    (!kind || row[VERDICT] === kind || row[CAUSE] === kind) && `${row[NAME]} ${row[CAUSE]}`.toLowerCase().includes(text));
  page = wantedPage;
  const shown = matching.slice(page * PAGE, (page + 1) * PAGE);
  const body = byId("fleet").tBodies[0];
  body.replaceChildren();
  for (const row of shown) addRow(body, row);
  const total = matching.length.toLocaleString("en-US");
  byId("count").textContent = shown.length ? `${page * PAGE + 1} to ${page * PAGE + shown.length} of ${total}` : "No pair matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = (page + 1) * PAGE >= matching.length;
}

const headers = [...byId("fleet").tHead.rows[0].cells];
headers.forEach((header, column) => {
  header.onclick = () => {
    const sign = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of headers) other.ariaSort = null;
    header.ariaSort = sign > 0 ? "ascending" : "descending";
    const key = (row) => (column === VERDICT ? SEVERITY[row[column]] : row[column]);
    rows.sort((a, b) => sign * ((key(a) > key(b)) - (key(a) < key(b))));
    show(0);
  };
});
byId("filter").oninput = byId("kind").onchange = () => show(0);
byId("previous").onclick = () => show(page - 1);
byId("next").onclick = () => show(page + 1);
show(0);

// Reading the parcels that weight_data.py, curve_data.py and html.py write. A pair goes by its place in the page's ranking.
const DATA = JSON.parse(byId("data").textContent);
const SECONDS_A_DAY = 86400;

function inflate(base64) {
  const bytes = Uint8Array.from(atob(base64), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

async function unpackNumbers({ count, data }) {
  const planes = new Uint8Array(await inflate(data).arrayBuffer());
  const numbers = new Uint32Array(count);
  planes.forEach((byte, at) => (numbers[at % count] |= byte << (8 * Math.floor(at / count))));
  return numbers;
}

const unpack = (parcel) => Promise.all([inflate(parcel.json).json(), ...parcel.numbers.map(unpackNumbers)]);

// What `read` makes of a pair's entry, or undefined if the page had no room for it.
async function entryOf(parcels, place, read) {
  for (const parcel of parcels) {
    if (place < parcel.count) return read(place, ...(await (parcel.unpacked ??= unpack(parcel))));
    place -= parcel.count;
  }
}

const sectionOf = (place) =>
  entryOf(DATA.sections, place, (index, sections) => {
    const [outcome, above, below, repeats, subject] = sections[index];
    return { outcome, above, below, repeats, subject };
  });

const weightsOf = (place) => entryOf(DATA.weights, place, readWeights);
const curvesOf = (place) => entryOf(DATA.curves, place, readCurves);

function runningTotals(steps) {
  let total = 0;
  return Array.from(steps, (step) => (total += step));
}

// One side's rows, in the parcel's order: each a Map from asset to weight.
function readRows(names, counts, places, weightBits) {
  const weights = new Float32Array(weightBits.buffer);
  let cell = 0;
  return Array.from(counts, (count) => new Map(Array.from({ length: count }, () => [names[places[cell]], weights[cell++]])));
}

function readWeights(index, { dayGaps, names, pairs }, lengths, kinds, stateOfKind, oldOfKind, newOfKind, ...cells) {
  if (!pairs[index]) return null;
  const rows = [oldOfKind, newOfKind].map((rowOfKind) => kinds.map((kind) => rowOfKind[kind]));

  // Each pair's stretches and rows follow those of the pairs before it.
  let [stretch, firstStretch, firstRows, rowsSoFar] = [0, 0, [], [0, 0]];
  for (const [, start, stop] of pairs.slice(0, index + 1).filter(Boolean)) {
    [firstStretch, firstRows] = [stretch, rowsSoFar];
    for (let position = start; position < stop; ) position += lengths[stretch++];
    const rowCount = (side) => rows[side].subarray(firstStretch, stretch).reduce((a, b) => Math.max(a, b)) + 1;
    rowsSoFar = firstRows.map((first, side) => first + rowCount(side));
  }
  const stretchOfSession = [];
  for (let at = firstStretch; at < stretch; at++) for (let n = lengths[at]; n--; ) stretchOfSession.push(at);

  const [timeline, start, stop, sides, choice, chosen] = pairs[index];
  const tables = names.map((own, side) => readRows(own, ...cells.slice(3 * side)).slice(firstRows[side], rowsSoFar[side]));
  const assets = chosen ?? [...new Set(tables.flat().flatMap((row) => [...row.keys()]))].sort();
  const [old, now] = tables.map((table, side) =>
    assets.map((asset) => stretchOfSession.map((at) => table[rows[side][at]].get(asset) ?? 0)),
  );
  const allTimes = runningTotals(dayGaps[timeline]).map((day) => day * SECONDS_A_DAY);
  const states = stretchOfSession.map((at) => DATA.states[stateOfKind[kinds[at]]]);
  return { sides, assets, choice, old, new: now, states, allTimes, times: allTimes.slice(start, stop) };
}

function readCurves(index, { isWhole, scales: [powers, lowest], pairs }, lengths, codes) {
  const [subject, start, panels = []] = pairs[index];
  const multiples = runningTotals(Array.from(codes, (code) => (code >>> 1) ^ -(code & 1)));
  const ends = runningTotals(lengths);
  const values = (excerpt) =>
    multiples
      .slice(ends[excerpt] - lengths[excerpt], ends[excerpt])
      .map((multiple) => (multiple ? Number(`${lowest[excerpt] + multiple - 1}e${powers[excerpt]}`) : null));
  const curve = ([name, role, owner, excerpt]) => ({ name, role, owner, values: values(excerpt) });
  return { subject, start, isWhole, panels: panels.map(([titles, curves]) => ({ titles, curves: curves.map(curve) })) };
}

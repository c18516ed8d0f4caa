// The whole state, which is the rows of the labels file. Only `setRows` alters them.
const state = {
  // By frame. A row that is of no frame here is kept too, under a text.
  rows: new Map(),
  // The keys that some file has a row for. If such a row is cleared, later files must say so.
  filed: new Set(),
  // For each action, the rows that it replaced and the item that it was about.
  history: [],
  // The names that are to become classes.
  newNames: [],
  listeners: [],
};

const BLANK = Object.fromEntries(data.columns.map((name) => [name, ""]));
const strayKey = (row) => JSON.stringify([row.id, row.mark, row.box]);
const rowOf = (key) => state.rows.get(key) ?? BLANK;
const classCount = () => classes.length - 1 + state.newNames.length;

// "None of these" no longer holds once there is a class more to choose from.
function isAskedAgain(frame) {
  const row = rowOf(frame);
  return row.class === NONE && !frame.fault && row.among !== "" && Number(row.among) < classCount();
}

const labelOf = (frame) => (isAskedAgain(frame) ? "" : rowOf(frame).class);

function setRows(entries) {
  for (const [key, row] of entries) state.rows.set(key, row);
  const teaching = [...state.rows].filter(([key, row]) => key.card && row.chosen !== "random");
  const names = teaching.map(([, row]) => row.class).filter(isNew);
  state.newNames = data.teachable ? [...new Map(names.map((name) => [plain(name), name])).values()] : [];
  for (const listener of state.listeners) listener(entries);
}

// Of two rows on one sample the newer counts, so each gets a time that is later than its last.
function stamped([key, row]) {
  const last = rowOf(key);
  const time = new Date(Math.max(Date.now(), (Date.parse(last.time) || 0) + 1)).toISOString();
  const { id, mark, box = "" } = key.card ? key : (state.rows.get(key) ?? row);
  return [key, { ...row, id, mark, box, time }];
}

// One action: pairs of a key and its new row.
function change(entries, item) {
  if (!entries.length) return;
  state.history.push({ item, before: entries.map(([key]) => [key, rowOf(key)]) });
  setRows(entries.map(stamped));
}

// Takes back the last action, and returns its item.
function undo() {
  const { item, before } = state.history.pop() ?? {};
  if (before) setRows(before.map(stamped));
  return item;
}

const framesByMark = Map.groupBy(frames, (frame) => frame.mark);
const framesById = new Map(frames.map((frame) => [frame.id.trim(), frame]));

// Where a row of a file belongs. `review` also finds boxes that have moved a little.
function keyOf(row) {
  if (!row.mark) return framesById.get(row.id.trim()) ?? strayKey(row);
  const fits = (frame) => frame?.mark === row.mark && (frame.box ?? "") === row.box;
  const named = framesById.get(row.id.trim());
  return fits(named) ? named : (framesByMark.get(row.mark)?.find(fits) ?? strayKey(row));
}

setRows(data.rows.map(([place, row]) => [frames[place] ?? strayKey(row), row]));
for (const key of state.rows.keys()) state.filed.add(key);

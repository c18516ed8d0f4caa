// The labels: keeping them in the browser, and writing and reading their file.
const NONE = "(none)";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { classes, cards, random } = data;
const LABELS_KEY = "zsl-jax labels";
const INBOX_KEY = `zsl-jax inbox ${data.inbox}`;

// All pages share the labels, by the mark of a sample's contents, so that they outlast the model.
let labels = new Map();
// The random batch has no size until it is first opened.
let batchSize = 0;
let takenOut = new Set();

function restore() {
  try {
    labels = new Map(JSON.parse(localStorage.getItem(LABELS_KEY)));
    const own = JSON.parse(localStorage.getItem(INBOX_KEY)) ?? { batchSize: 0 };
    batchSize = Math.min(own.batchSize, random.length);
    takenOut = new Set(own.takenOut);
  } catch {
    byId("unstored").hidden = false;
  }
}

function store() {
  try {
    localStorage.setItem(LABELS_KEY, JSON.stringify([...labels]));
    localStorage.setItem(INBOX_KEY, JSON.stringify({ batchSize, takenOut: [...takenOut] }));
  } catch {
    byId("unstored").hidden = false;
  }
}

const listed = new Set(classes);
const plain = (text) => text.normalize("NFKC").toLowerCase().replace(/[\s_]+/g, " ").trim();

// Another model's class is no label here, but a name that is yet to become a class is.
function labelOf(card) {
  const [name, isNew] = labels.get(card.mark) ?? [];
  return listed.has(name) || (isNew && data.teachable) ? name : undefined;
}

function setLabel(card, name) {
  if (name === undefined) labels.delete(card.mark);
  else labels.set(card.mark, [name, !listed.has(name)]);
}

const isLabelled = (card) => labelOf(card) !== undefined;
const newNames = (some) => [...new Set(some.filter(isLabelled).map(labelOf))].filter((name) => !listed.has(name));
const batch = () => random.slice(0, batchSize).map((place) => cards[place]);

// Skipping hard samples would flatter the model, so the batch counts only up to its first gap.
function fairSample() {
  const all = batch();
  const gap = all.findIndex((card) => !isLabelled(card));
  return new Set(gap < 0 ? all : all.slice(0, gap));
}

// As in the library's own tables, text that a spreadsheet would run gets an apostrophe.
function csvCell(text) {
  const inert = /^'*[=+\-@\t\r]/.test(text) ? `'${text}` : text;
  return /[",;|\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function labelsFile() {
  const fair = fairSample();
  const rows = cards.filter(isLabelled).map((card) => [card.id, labelOf(card), fair.has(card) ? "random" : "doubt"]);
  const lines = [["id", "class", "chosen"], ...rows].map((row) => `${row.map(csvCell).join(",")}\r\n`);
  return new Blob(["\ufeff", ...lines], { type: "text/csv" });
}

// A spreadsheet may have saved the file again with another separator.
function csvRows(text) {
  const separator = text.match(/[,;\t]/)?.[0] ?? ",";
  const cell = new RegExp(`(?:"((?:[^"]|"")*)"|([^${separator}\r\n]*))(${separator}|\r\n?|\n|$)`, "g");
  const rows = [[]];
  for (const [, quoted, bare, end] of text.matchAll(cell)) {
    rows.at(-1).push((quoted?.replaceAll('""', '"') ?? bare).replace(/^'(?='*[=+\-@\t\r])/, "").trim());
    if (end !== separator) rows.push([]);
  }
  return rows;
}

// Takes over a file's labels, and says what came of it.
function loadLabels(text) {
  const [header, ...rows] = csvRows(text);
  const [id, label, chosen] = ["id", "class", "chosen"].map((name) => header.map(plain).indexOf(name));
  if (id < 0 || label < 0) return "This is no file of labels: it needs the columns id and class.";
  const cardsById = new Map(cards.map((card) => [card.id, card]));
  const spellings = new Map([...newNames(cards), ...classes].map((name) => [plain(name), name]));
  const [given, fair] = [rows.filter((row) => row[label]), new Set()];
  let loaded = 0;
  for (const row of given) {
    const card = cardsById.get(row[id]);
    const name = listed.has(row[label]) ? row[label] : (spellings.get(plain(row[label])) ?? row[label]);
    if (!card || !(data.teachable || listed.has(name))) continue;
    spellings.set(plain(name), name);
    setLabel(card, name);
    if (row[chosen] === "random") fair.add(card);
    loaded += 1;
  }
  const last = random.findLastIndex((place) => fair.has(cards[place]));
  if (last >= 0) batchSize = Math.max(batchSize || data.usualBatch, last + 1);
  const rest = given.length - loaded;
  return `Loaded ${loaded} labels.${rest ? ` Left out ${rest} whose sample or class is not on this page.` : ""}`;
}

// Double quotes serve every shell, unless the text holds something that they would expand.
function shellWord(text) {
  if (/^[\w./:+-]+$/.test(text)) return text;
  return /["$`\\!]/.test(text) ? `'${text.replaceAll("'", "'\\''")}'` : `"${text}"`;
}

// The commands that put the saved file to use.
function nextCommands() {
  const fair = fairSample();
  const teaching = cards.filter((card) => isLabelled(card) && !fair.has(card));
  const { model, input, ...options } = data.command;
  const given = (...names) => names.filter((name) => options[name]).map((name) => `--${name}=${shellWord(options[name])}`);
  const start = (verb, file) => ["zsl-jax", verb, shellWord(file), shellWord(input), "--labels=labels.csv"];
  const teaches = data.teachable && teaching.length > 0;
  const lines = [];
  if (teaches) {
    const fresh = newNames(teaching).map((name) => `--new=${shellWord(name)}`);
    lines.push([...start("update", model), ...fresh, ...given("classes", "boxes", "backbone"), "--out=taught.zsl"]);
  }
  if (fair.size) {
    const more = given("only", "events", "boxes", ...(teaches ? [] : ["classes", "backbone"]));
    lines.push([...start("calibrate", teaches ? "taught.zsl" : model), ...more, "--risk=0.1", "--out=certified.zsl"]);
  }
  return lines.map((words) => words.join(" "));
}

// Writing the labels file, and reading one.

// As in the library's own tables, text that a spreadsheet would run gets an apostrophe.
function csvCell(text) {
  const inert = /^'*[=+\-@\t\r]/.test(text) ? `'${text}` : text;
  return /[",;|\t\r\n]|^ /.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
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

const fileEntries = () => [...state.rows].filter(([key, row]) => row.class || row.taken_out || state.filed.has(key));

function download() {
  const entries = fileEntries();
  const header = [...new Set([...data.columns, ...entries.flatMap(([, row]) => Object.keys(row))])];
  const table = [header, ...entries.map(([, row]) => header.map((name) => row[name] ?? ""))];
  const file = new Blob(["\ufeff", ...table.map((cells) => `${cells.map(csvCell).join(",")}\r\n`)], { type: "text/csv" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: "labels.csv" }).click();
  const fresh = entries.filter(([key]) => !state.filed.has(key));
  for (const [key] of fresh) state.filed.add(key);
  remember(fresh);
}

// A file's rows with their keys; undefined if it is no file of labels.
function readLabels(text) {
  const [header, ...lines] = csvRows(text);
  const names = header.map((name) => data.columns.find((own) => plain(own) === plain(name)) ?? name);
  if (!names.includes("id") || !names.includes("class")) return undefined;
  const rows = lines.map((cells) => ({ ...BLANK, ...Object.fromEntries(names.map((name, at) => [name, cells[at] ?? ""])) }));
  const telling = rows.filter((row) => row.id && (row.class || row.taken_out));
  return telling.map((row) => [keyOf(row), { ...row, class: meaningOf(row.class), chosen: plain(row.chosen) }]);
}

// Those that would replace a label here, or bring back one that was cleared after the file was saved.
function conflicts(entries) {
  const isCleared = (here, row) => row.time && here.time > row.time && !here.class;
  return entries.filter(([key, row]) => {
    const here = rowOf(key);
    return row.class && row.class !== here.class && (here.class || isCleared(here, row));
  });
}

// Adds a file's rows. They replace labels only if the user has said so.
function load(entries, replaces) {
  const contested = new Set(replaces ? [] : conflicts(entries).map(([key]) => key));
  const adds = ([key, row]) => (row.class ? row.class !== rowOf(key).class : !rowOf(key).class && !rowOf(key).taken_out);
  const taken = entries.filter((entry) => adds(entry) && !contested.has(entry[0]));
  const among = (row) => (row.class === NONE ? row.among || String(classCount()) : "");
  // The labels that stay are renewed, so that they also win where `review` reads both files.
  const kept = [...contested].map((key) => [key, rowOf(key)]);
  for (const [key] of entries) state.filed.add(key);
  change([...taken.map(([key, row]) => [key, { ...row, among: among(row) }]), ...kept]);
  return taken.filter(([, row]) => row.class).length;
}

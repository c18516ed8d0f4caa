// What the page says on saving and on loading, and the enlarged photo.
function tell(text, command = "") {
  byId("notice").querySelector("p").textContent = text;
  byId("notice").querySelector("pre").textContent = command;
  byId("notice").showModal();
}

function gapInWords() {
  const drawn = batch();
  const gap = drawn.findIndex((card) => !isDone(card));
  const waiting = gap < 0 ? 0 : drawn.slice(gap).filter(isDone).length;
  return waiting ? ` The random batch has a gap at ${drawn[gap].title}. Label that card, so that the ${count(waiting)} after it count in full.` : "";
}

function save() {
  if (!fileEntries().length) return;
  download();
  const move = `Move the file into the folder ${data.next.folder}, whatever number the browser has added to its name, and run:`;
  tell(`Saved all labels as labels.csv.${gapInWords()} ${move}`, data.next.command);
}

function finishLoading(entries, replaces) {
  const added = load(entries, replaces);
  const strays = entries.filter(([key, row]) => !key.card && row.class).length;
  drawView();
  tell(`Loaded ${count(added)} labels.${strays ? ` The file has ${count(strays)} whose sample is not on this page. They are kept, and saved with the others.` : ""}`);
}

function startLoading(text) {
  const entries = readLabels(text);
  if (!entries) return tell("This is no file of labels: it needs the columns id and class.");
  const differing = conflicts(entries);
  if (!differing.length) return finishLoading(entries, false);
  const [key, row] = differing[0];
  byId("conflict").querySelector("p").textContent =
    `${count(differing.length)} of the file's labels differ from those here. For example, ${row.id} is ` +
    `“${spoken(row.class)}” in the file, and ${rowOf(key).class ? `“${spoken(rowOf(key).class)}”` : "cleared"} here.`;
  byId("conflict").entries = entries;
  byId("conflict").showModal();
}

// The whole frame, with its box.
function enlarge(frame) {
  if (!frame.picture) return;
  const images = [frame.picture, frame.crop].filter(Boolean).map((src) => element("img", { src, alt: frame.id }));
  byId("enlarged").replaceChildren(element("div", {}, ...images));
  byId("enlarged").showModal();
}

for (const name of ["keep", "replace"]) {
  byId(name).addEventListener("click", () => {
    byId("conflict").close();
    finishLoading(byId("conflict").entries, name === "replace");
  });
}
byId("enlarged").addEventListener("click", () => byId("enlarged").close());
byId("file").addEventListener("change", async () => {
  const text = await byId("file").files[0].text();
  byId("file").value = ""; // Or the same file could not be chosen again.
  startLoading(text);
});

"use strict";
const NONE = "(none)";
const PAGE = 48;
const USUAL_BATCH = 200;
const WITH_EXAMPLES = 2;
const MOST_MATCHES = 200;

const byId = (id) => document.getElementById(id);
const { key, classes, cards, examples, random } = JSON.parse(byId("data").textContent);
const storageKey = `zsl-jax review ${key}`;

// Labels are kept by id. The random batch has no size until it is first opened.
let work = { labels: new Map(), batchSize: 0, view: "doubt" };
let shown = [];
let first = 0;
let picking = null;

function restore() {
  try {
    const stored = JSON.parse(localStorage.getItem(storageKey));
    if (stored) work = { ...stored, labels: new Map(stored.labels) };
  } catch {
    byId("unstored").hidden = false;
  }
}

function store() {
  try {
    localStorage.setItem(storageKey, JSON.stringify({ ...work, labels: [...work.labels] }));
  } catch {
    byId("unstored").hidden = false;
  }
}

const batch = () => random.slice(0, work.batchSize).map((place) => cards[place]);
const isLabelled = (card) => work.labels.has(card.id);

// Skipping hard samples would flatter the model, so the batch counts only up to its first gap.
function fairSample() {
  const all = batch();
  const gap = all.findIndex((card) => !isLabelled(card));
  return new Set(gap < 0 ? all : all.slice(0, gap));
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function percent(share) {
  if (share < 0.01) return "<1%";
  return share > 0.99 ? ">99%" : `${Math.round(100 * share)}%`;
}

function optionButton(card, [place, share], rank) {
  const name = classes[place];
  const button = element(
    "button",
    { tabIndex: -1, value: name },
    element("kbd", {}, rank + 1),
    element("span", { className: "name" }, name === NONE ? "None of these" : name),
    element("span", {}, percent(share)),
  );
  button.style.setProperty("--share", `${100 * share}%`);
  const named = card.options.filter(([other]) => classes[other] !== NONE);
  const isLeading = named.slice(0, WITH_EXAMPLES).some(([other]) => other === place);
  const others = isLeading ? examples[place].filter(([, id]) => id !== card.id) : [];
  if (others.length) {
    const photos = others.map(([src]) => element("img", { src, alt: `Example of ${name}` }));
    button.append(element("span", { className: "examples" }, ...photos));
  }
  return button;
}

function drawCard(card) {
  const article = byId("card").content.firstElementChild.cloneNode(true);
  const part = (selector) => article.querySelector(selector);
  article.card = card;
  article.setAttribute("aria-label", card.id);
  part("h2").textContent = card.given ? `${card.id} (in the data: ${card.given})` : card.id;
  part(".photo").hidden = card.picture === null;
  part(".photo").alt = card.picture ? card.id : "The picture cannot be read";
  if (card.picture) part(".photo").src = card.picture;

  const isAccepted = card.outcome === "accepted";
  part(".verdict").textContent = isAccepted ? "Accepted" : `Refused: ${card.reason}`;
  part(".verdict").classList.toggle("accepted", isAccepted);
  part(".readings").hidden = !card.readings.length;
  for (const [name, value, gap] of card.readings) {
    const cells = [name, value, `${gap > 0 ? "+" : ""}${gap}`];
    part("tbody").append(element("tr", {}, ...cells.map((cell) => element("td", {}, cell))));
  }
  part(".options").append(...card.options.map((option, rank) => optionButton(card, option, rank)));
  if (card.why.length) {
    part(".why").textContent = `${card.predicted} rather than ${card.rival}: ${card.why.join("; ")}`;
  }
  part(".none").value = NONE;
  mark(article);
  return article;
}

function mark(article) {
  const label = work.labels.get(article.card.id);
  article.classList.toggle("labelled", label !== undefined);
  const said = label === NONE ? "None of these" : label;
  article.querySelector(".label").textContent = label === undefined ? "" : `✓ ${said}`;
  for (const button of article.querySelectorAll("button[value]")) {
    button.setAttribute("aria-pressed", button.value === label);
  }
}

function drawProgress() {
  const inBatch = work.batchSize ? `, random batch ${fairSample().size} of ${work.batchSize}` : "";
  byId("progress").textContent = `${work.labels.size.toLocaleString("en")} labelled${inBatch}`;
  byId("save").disabled = !work.labels.size;
}

// Only one page of cards exists at a time, which keeps thousands of photos quick.
function drawPage(start) {
  first = start;
  const page = shown.slice(first, first + PAGE);
  byId("cards").replaceChildren(...page.map(drawCard));
  const range = `${first + 1} to ${first + page.length} of ${shown.length.toLocaleString("en")}`;
  byId("place").textContent = page.length ? range : "Nothing matches these filters";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE >= shown.length;
}

function passesFilters(card) {
  const name = byId("class").value;
  const outcome = byId("outcome").value;
  const isAccepted = card.outcome === "accepted";
  return (!name || card.predicted === name) && (!outcome || isAccepted === (outcome === "accepted"));
}

// It opens on the page where the work left off.
function drawView() {
  byId("view").value = work.view;
  byId("size").value = work.batchSize;
  for (const part of document.querySelectorAll("[data-view]")) {
    part.hidden = part.dataset.view !== work.view;
  }
  shown = work.view === "random" ? batch() : cards.filter(passesFilters);
  const waiting = Math.max(shown.findIndex((card) => !isLabelled(card)), 0);
  drawPage(waiting - (waiting % PAGE));
  drawProgress();
}

function focusOn(place) {
  if (place < 0 || place >= shown.length) return;
  if (place < first || place >= first + PAGE) drawPage(place - (place % PAGE));
  const article = byId("cards").children[place - first];
  article.focus({ preventScroll: true });
  article.scrollIntoView({ block: "nearest" });
}

function setLabel(article, label) {
  if (label === undefined) work.labels.delete(article.card.id);
  else work.labels.set(article.card.id, label);
  store();
  mark(article);
  drawProgress();
}

function labelAndGoOn(article, label) {
  setLabel(article, label);
  focusOn(shown.indexOf(article.card) + 1);
}

function drawMatches() {
  const plain = (text) => text.toLowerCase().replace(/[\s_.-]+/g, " ").trim();
  const wanted = plain(byId("wanted").value);
  const matches = classes.filter((name) => name !== NONE && plain(name).includes(wanted));
  matches.sort((a, b) => (plain(b) === wanted) - (plain(a) === wanted));
  const buttons = matches.slice(0, MOST_MATCHES).map((name) => element("button", { value: name }, name));
  byId("matches").replaceChildren(...buttons);
}

function pick(article) {
  picking = article;
  byId("wanted").value = "";
  drawMatches();
  byId("picker").showModal();
}

// As in the library's own tables, text that a spreadsheet would run gets an apostrophe.
function csvCell(text) {
  const inert = /^'*[=+\-@\t\r]/.test(text) ? `'${text}` : text;
  return /[",;|\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function save() {
  if (!work.labels.size) return;
  const fair = fairSample();
  const rows = cards
    .filter(isLabelled)
    .map((card) => [card.id, work.labels.get(card.id), fair.has(card) ? "random" : "doubt"]);
  const lines = [["id", "class", "chosen"], ...rows].map((row) => `${row.map(csvCell).join(",")}\r\n`);
  const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
  element("a", { href, download: "labels.csv" }).click();
}

// Where the last key has moved on to an unlabelled card, undo goes back to the one before.
function undo(article) {
  if (!isLabelled(article.card)) focusOn(shown.indexOf(article.card) - 1);
  setLabel(document.activeElement.closest("article"), undefined);
}

function columnCount() {
  return getComputedStyle(byId("cards")).gridTemplateColumns.split(" ").length;
}

function actionFor(pressed, article) {
  const { card } = article;
  const move = (steps) => () => focusOn(shown.indexOf(card) + steps);
  const option = card.options[pressed === "enter" ? 0 : Number(pressed) - 1];
  if (option) return () => labelAndGoOn(article, classes[option[0]]);
  return {
    arrowright: move(1),
    arrowleft: move(-1),
    arrowdown: move(columnCount()),
    arrowup: move(-columnCount()),
    n: () => labelAndGoOn(article, NONE),
    o: () => pick(article),
    u: () => undo(article),
    s: save,
  }[pressed];
}

document.addEventListener("keydown", (event) => {
  const pressed = event.key.toLowerCase();
  const isHeld = event.repeat && !pressed.startsWith("arrow");
  if (event.ctrlKey || event.metaKey || event.altKey || isHeld) return;
  const article = event.target.closest("article");
  const start = () => focusOn(Math.max(shown.findIndex((card) => !isLabelled(card)), first));
  const outside = event.target === document.body && { arrowright: start, enter: start, s: save }[pressed];
  const action = article ? actionFor(pressed, article) : outside;
  if (action) {
    event.preventDefault();
    action();
  }
});

byId("cards").addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (!button) return;
  const article = button.closest("article");
  article.focus({ preventScroll: true });
  if (button.matches(".other")) return pick(article);
  const isChosen = work.labels.get(article.card.id) === button.value;
  setLabel(article, isChosen ? undefined : button.value);
});

byId("picker").addEventListener("submit", (event) => {
  byId("picker").close();
  if (event.submitter.value) labelAndGoOn(picking, event.submitter.value);
});

byId("view").addEventListener("change", () => {
  work.view = byId("view").value;
  work.batchSize ||= Math.min(USUAL_BATCH, cards.length);
  store();
  drawView();
});

byId("size").addEventListener("change", () => {
  const size = Math.round(byId("size").valueAsNumber) || work.batchSize;
  work.batchSize = Math.min(Math.max(size, 1), cards.length);
  store();
  drawView();
});

byId("class").addEventListener("change", drawView);
byId("outcome").addEventListener("change", drawView);
byId("wanted").addEventListener("input", drawMatches);
byId("save").addEventListener("click", save);
byId("previous").addEventListener("click", () => focusOn(first - PAGE));
byId("next").addEventListener("click", () => focusOn(first + PAGE));

// Another tab of the same page has changed the labels.
window.addEventListener("storage", (event) => {
  if (event.key !== storageKey) return;
  restore();
  drawView();
});

restore();
drawView();

// Which items are shown, and which has the focus. The menus live in the address, so Back works.
const CARDS_A_PAGE = 48;
const GROUPS_A_PAGE = 6;
const MENUS = ["view", "class", "outcome"];

// The items of the view, and the place of the first that is drawn.
const shown = { items: [], first: 0 };

const address = () => new URLSearchParams(location.hash.slice(1));
const view = () => byId("view").value;
const pageSize = () => (view() === "groups" ? GROUPS_A_PAGE : CARDS_A_PAGE);
const batch = () => randomCards.slice(0, batchSize());
const asksAgain = (card) => card.frames.some(isAskedAgain);

function drawLabels() {
  for (const article of byId("cards").children) markLabels(article);
  const keys = [...state.rows.keys()].filter((key) => key.card);
  const [drawn, again] = [batch(), new Set(keys.filter(isAskedAgain).map((frame) => frame.card))];
  const done = drawn.filter(isDone).length;
  const inBatch = done || view() === "random" ? `, random batch ${count(done)} of ${count(drawn.length)}` : "";
  byId("progress").textContent = `${count(keys.filter(labelOf).length)} labelled${inBatch}`;
  byId("again").hidden = !again.size;
  byId("again").textContent = `Ask again about ${count(again.size)} ${again.size === 1 ? "card" : "cards"}`;
  byId("save").disabled = !fileEntries().length;
  byId("undo").disabled = !state.history.length;
}

// Only one page of cards exists at a time, which keeps thousands of photos quick.
function drawPage(place) {
  const { items } = shown;
  const first = (shown.first = place - (place % pageSize()));
  const page = items.slice(first, first + pageSize());
  byId("cards").replaceChildren(...page.map(drawItem));
  const range = `${first + 1} to ${first + page.length} of ${count(items.length)}`;
  byId("place").textContent = page.length ? range : "There is nothing to show here";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + pageSize() >= items.length;
  drawLabels();
}

function teachingCards() {
  const [name, outcome] = [byId("class").value, byId("outcome").value];
  if (outcome === "again") return cards.filter(asksAgain);
  const hasOutcome = (card) => !outcome || (card.outcome === "accepted") === (outcome === "accepted");
  const passing = cards.filter((card) => (!name || card.predicted === name) && hasOutcome(card));
  return [...passing.filter(asksAgain), ...passing.filter((card) => !asksAgain(card))];
}

// The place of the next item without a label, or `from` if there is none.
const firstWaiting = (from) => Math.max(shown.items.findIndex((item, place) => place >= from && !isDone(item)), from);

function drawView() {
  for (const name of MENUS) {
    byId(name).value = address().get(name) ?? "";
    byId(name).selectedIndex = Math.max(byId(name).selectedIndex, 0);
  }
  if (!address().has("view") && groups.every(isDone)) byId("view").value = "doubt";
  Object.assign(byId("size"), { value: batchSize(), min: data.batchSize, max: randomCards.length });
  for (const part of document.querySelectorAll("[data-view]")) part.hidden = part.dataset.view !== view();
  shown.items = { groups: () => groups, random: batch, doubt: teachingCards }[view()]();
  drawPage(firstWaiting(0));
}

// Follows the menus, with any of them set otherwise.
function goTo(choices = {}) {
  const menus = Object.fromEntries([...MENUS, "size"].map((name) => [name, byId(name).value]));
  const wanted = new URLSearchParams({ ...menus, ...choices });
  if (Number(wanted.get("size")) <= data.batchSize) wanted.delete("size");
  history.pushState(null, "", `#${wanted}`);
  drawView();
}

function focusOn(place) {
  if (place < 0 || place >= shown.items.length) return;
  if (place < shown.first || place >= shown.first + pageSize()) drawPage(place);
  const article = byId("cards").children[place - shown.first];
  const covered = document.querySelector("nav").offsetHeight + 8;
  article.focus({ preventScroll: true });
  article.style.scrollMarginTop = `${covered}px`;
  // Of a card that is taller than the window, the photo matters most.
  const { top, bottom } = article.getBoundingClientRect();
  if (top < covered || bottom > innerHeight) article.scrollIntoView();
}

// Brings an item into view, wherever it is.
function reveal(item) {
  if (!shown.items.includes(item)) {
    goTo({ view: isGroup(item) ? "groups" : item.rank < batchSize() ? "random" : "doubt", class: "", outcome: "" });
  }
  focusOn(shown.items.indexOf(item));
}

function goOnFrom(item) {
  if (!isGroup(item) || item !== groups.at(-1)) return focusOn(firstWaiting(shown.items.indexOf(item) + 1));
  goTo({ view: "doubt" });
  focusOn(firstWaiting(0));
}

function focusOnFirstWaiting() {
  document.activeElement.blur(); // A size that was typed takes effect first.
  const waiting = firstWaiting(shown.first);
  focusOn(waiting < shown.first + pageSize() ? waiting : shown.first);
}

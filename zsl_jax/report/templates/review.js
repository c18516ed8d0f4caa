// The page. An item is a card, or a group of cards.
const CARDS_A_PAGE = 48;
const GROUPS_A_PAGE = 6;
const WITH_EXAMPLES = 2;
const MOST_MATCHES = 200;
const MENUS = ["view", "class", "outcome"];

const groups = data.groups.map((group) => ({ ...group, members: group.members.map((place) => cards[place]) }));
let shown = [];
let first = 0;
let picking = null;
let latest = null;

const view = () => byId("view").value;
const pageSize = () => (view() === "groups" ? GROUPS_A_PAGE : CARDS_A_PAGE);
const spoken = (name) => (name === NONE ? "None of these" : name);
const count = (number) => number.toLocaleString("en");
const membersOf = (item) => item.members?.filter((card) => !takenOut.has(card.mark)) ?? [item];
const isDone = (item) => membersOf(item).every(isLabelled);

// The label that most of an item's cards have, once all have one.
function leadingLabel(item) {
  if (!isDone(item)) return undefined;
  const byLabel = [...Map.groupBy(membersOf(item), labelOf)];
  return byLabel.sort((a, b) => b[1].length - a[1].length)[0]?.[0];
}

// In a group, a card that was given a label of its own keeps it.
function labelItem(item, name) {
  const former = leadingLabel(item);
  for (const card of membersOf(item).filter((each) => labelOf(each) === former)) setLabel(card, name);
  changed();
}

function toggleMember(group, card) {
  const name = leadingLabel(group);
  if (takenOut.delete(card.mark)) {
    if (!isLabelled(card)) setLabel(card, name);
  } else {
    takenOut.add(card.mark);
    if (labelOf(card) === name) setLabel(card, undefined);
  }
  changed();
}

function changed() {
  store();
  drawLabels();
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

function optionButton(item, [place, share], rank) {
  const name = classes[place];
  const button = element(
    "button",
    { tabIndex: -1, value: name },
    element("kbd", {}, rank + 1),
    element("span", { className: "name" }, spoken(name)),
    element("span", {}, percent(share)),
  );
  button.style.setProperty("--share", `${100 * share}%`);
  const named = item.options.filter(([other]) => classes[other] !== NONE);
  const isLeading = named.slice(0, WITH_EXAMPLES).some(([other]) => other === place);
  const others = isLeading ? data.examples[place].filter(([, id]) => id !== item.id) : [];
  if (others.length) {
    const photos = others.map(([src]) => element("img", { src, alt: `Example of ${name}` }));
    button.append(element("span", { className: "examples" }, ...photos));
  }
  return button;
}

function fillCard(card, part) {
  part("h2").textContent = card.given ? `${card.id} (in the data: ${card.given})` : card.id;
  part(".photo").hidden = card.picture === null;
  part(".photo").alt = card.picture ? card.id : "The picture cannot be read";
  if (card.picture) part(".photo").src = card.picture;

  const isAccepted = card.outcome === "accepted";
  const verdict = isAccepted ? "Accepted" : `Refused: ${card.reason}`;
  part(".verdict").textContent = card.learnt ? `${verdict} (already learnt from)` : verdict;
  part(".verdict").classList.toggle("accepted", isAccepted);
  part(".readings").hidden = !card.readings.length;
  for (const [name, value, gap] of card.readings) {
    const cells = [name, value, `${gap > 0 ? "+" : ""}${gap}`];
    part("tbody").append(element("tr", {}, ...cells.map((cell) => element("td", {}, cell))));
  }
  if (card.why.length) {
    part(".why").textContent = `${card.predicted} rather than ${card.rival}: ${card.why.join("; ")}`;
  }
}

function fillGroup(group, part) {
  part(".description").textContent = group.about;
  for (const card of group.members) {
    const face = card.picture ? element("img", { loading: "lazy", src: card.picture, alt: card.id }) : card.id;
    const tile = element("div", { className: "member", card }, element("button", { className: "keep", title: card.id }, face));
    if (card.picture) tile.append(element("button", { className: "enlarge", tabIndex: -1, ariaLabel: "Enlarge" }, "+"));
    part(".members").append(tile);
  }
}

function drawItem(item) {
  const article = byId(item.members ? "group" : "card").content.firstElementChild.cloneNode(true);
  const part = (selector) => article.querySelector(selector);
  Object.assign(article, { item, ariaLabel: item.id });
  (item.members ? fillGroup : fillCard)(item, part);
  part(".options").append(...item.options.map((option, rank) => optionButton(item, option, rank)));
  return article;
}

// Copies of a photo share their label, so every card is marked anew.
function drawLabels() {
  for (const article of byId("cards").children) {
    const { item } = article;
    const name = leadingLabel(item);
    article.classList.toggle("labelled", name !== undefined);
    const said = `✓ ${spoken(name)}${listed.has(name) ? "" : " (a new class)"}`;
    article.querySelector(".label").textContent = name === undefined ? "" : said;
    for (const button of article.querySelectorAll("button[value]")) button.ariaPressed = button.value === name;
    if (!item.members) continue;
    article.querySelector("h2").textContent = `${item.id}: ${membersOf(item).length} of ${item.members.length} kept`;
    for (const tile of article.querySelectorAll(".member")) {
      tile.firstChild.ariaPressed = !takenOut.has(tile.card.mark);
      tile.dataset.own = [name, undefined].includes(labelOf(tile.card)) ? "" : spoken(labelOf(tile.card));
    }
  }
  const labelled = cards.filter(isLabelled).length;
  const inBatch = batchSize ? `, random batch ${batch().filter(isLabelled).length} of ${batchSize}` : "";
  byId("progress").textContent = `${count(labelled)} labelled${inBatch}`;
  byId("save").disabled = !labelled;
}

// Only one page of cards exists at a time, which keeps thousands of photos quick.
function drawPage(place) {
  first = place - (place % pageSize());
  const page = shown.slice(first, first + pageSize());
  byId("cards").replaceChildren(...page.map(drawItem));
  const range = `${first + 1} to ${first + page.length} of ${count(shown.length)}`;
  byId("place").textContent = page.length ? range : "There is nothing to show here";
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + pageSize() >= shown.length;
  drawLabels();
}

function passesFilters(card) {
  const name = byId("class").value;
  const outcome = byId("outcome").value;
  const isAccepted = card.outcome === "accepted";
  return (!name || card.predicted === name) && (!outcome || isAccepted === (outcome === "accepted"));
}

const firstWaiting = (from) => Math.max(shown.findIndex((item, place) => place >= from && !isDone(item)), from);

// The menus live in the address, so that Back and a reload bring back the cards that go with them.
function drawView() {
  const address = new URLSearchParams(location.hash.slice(1));
  for (const name of MENUS) {
    byId(name).value = address.get(name) ?? "";
    byId(name).selectedIndex = Math.max(byId(name).selectedIndex, 0);
  }
  if (view() === "random" && !batchSize) {
    batchSize = data.usualBatch;
    store();
  }
  Object.assign(byId("size"), { value: batchSize, max: random.length });
  for (const part of document.querySelectorAll("[data-view]")) part.hidden = part.dataset.view !== view();
  shown = { groups, random: batch(), doubt: data.order.map((place) => cards[place]).filter(passesFilters) }[view()];
  drawPage(firstWaiting(0));
}

function followMenus() {
  history.pushState(null, "", `#${new URLSearchParams(MENUS.map((name) => [name, byId(name).value]))}`);
  drawView();
}

function goTo(name) {
  byId("view").value = name;
  followMenus();
  focusOn(firstWaiting(0));
}

function focusOn(place) {
  if (place < 0 || place >= shown.length) return;
  if (place < first || place >= first + pageSize()) drawPage(place);
  const article = byId("cards").children[place - first];
  const covered = document.querySelector("nav").offsetHeight + 8;
  article.focus({ preventScroll: true });
  article.style.scrollMarginTop = `${covered}px`;
  // Of a card that is taller than the window, the photo matters most.
  const { top, bottom } = article.getBoundingClientRect();
  if (top < covered || bottom > innerHeight) article.scrollIntoView();
}

function labelAndGoOn(item, name) {
  labelItem(item, name);
  latest = item;
  if (item === groups.at(-1)) goTo("doubt");
  else focusOn(firstWaiting(shown.indexOf(item) + 1));
}

// Where the last key has moved on to an unlabelled card, undo goes back to where it came from.
function undo(item) {
  if (!isDone(item)) focusOn(shown.indexOf(latest));
  labelItem(document.activeElement.closest("article").item, undefined);
}

function enlarge(card) {
  if (!card.picture) return;
  Object.assign(byId("enlarged").firstChild, { src: card.picture, alt: card.id });
  byId("enlarged").showModal();
}

function highlight(option) {
  for (const each of byId("matches").children) each.ariaSelected = each === option;
  byId("wanted").setAttribute("aria-activedescendant", option?.id ?? "");
  option?.scrollIntoView({ block: "nearest" });
}

function drawMatches() {
  const typed = byId("wanted").value.trim();
  const loose = (text) => plain(text.replace(/[.-]/g, " "));
  const isTyped = (name) => loose(name) === loose(typed);
  const matches = [...newNames(cards), ...classes].filter((name) => loose(name).includes(loose(typed)));
  matches.sort((a, b) => isTyped(b) - isTyped(a));
  const choices = matches.slice(0, MOST_MATCHES).map((name) => [name, spoken(name)]);
  if (typed && data.teachable && !matches.some(isTyped)) choices.push([typed, `New class: ${typed}`]);
  const options = choices.map(([name, text], place) => element("div", { role: "option", id: `match-${place}`, name }, text));
  byId("matches").replaceChildren(...options);
  highlight(typed ? options[0] : undefined);
}

function pick(item) {
  picking = item;
  byId("wanted").value = "";
  drawMatches();
  byId("picker").showModal();
}

function picked(option) {
  if (!option) return;
  byId("picker").close();
  labelAndGoOn(picking, option.name);
}

function tell(text, lines = []) {
  byId("notice").querySelector("p").textContent = text;
  byId("notice").querySelector("pre").textContent = lines.join("\n");
  byId("notice").showModal();
}

function download() {
  element("a", { href: URL.createObjectURL(labelsFile()), download: "labels.csv" }).click();
  const commands = nextCommands();
  tell(`Saved as labels.csv.${commands.length ? " Move it into your working folder, and run:" : ""}`, commands);
}

function save() {
  if (!cards.some(isLabelled)) return;
  const lost = batch().filter(isLabelled).length - fairSample().size;
  if (!lost) return download();
  const missing = batch().filter((card) => !isLabelled(card));
  byId("gap").querySelector("p").textContent =
    `The random batch lacks ${count(missing.length)} of its ${count(batchSize)} labels, first that of ${missing[0].id}. ` +
    `Until it has that one, the ${count(lost)} after it cannot back a certificate.`;
  byId("gap").showModal();
}

function actionFor(pressed, item) {
  const columns = item.members ? 1 : getComputedStyle(byId("cards")).gridTemplateColumns.split(" ").length;
  const move = (steps) => () => focusOn(shown.indexOf(item) + steps);
  const option = item.options[pressed === "enter" ? 0 : Number(pressed) - 1];
  if (option) return () => labelAndGoOn(item, classes[option[0]]);
  return {
    arrowright: move(1),
    arrowleft: move(-1),
    arrowdown: move(columns),
    arrowup: move(-columns),
    n: () => labelAndGoOn(item, NONE),
    o: () => pick(item),
    u: () => undo(item),
    z: () => enlarge(document.activeElement.closest(".member")?.card ?? item),
    s: save,
  }[pressed];
}

function pickerAction(pressed) {
  const options = [...byId("matches").children];
  const place = options.findIndex((option) => option.ariaSelected === "true");
  return {
    arrowdown: () => highlight(options[Math.min(place + 1, options.length - 1)]),
    arrowup: () => highlight(options[Math.max(place - 1, 0)]),
    enter: () => picked(options[place]),
  }[pressed];
}

function start() {
  document.activeElement.blur(); // A size that was typed takes effect first.
  const waiting = firstWaiting(first);
  focusOn(waiting < first + pageSize() ? waiting : first);
}

function keyAction(pressed, target) {
  if (byId("enlarged").open) return { z: () => byId("enlarged").close() }[pressed];
  if (target === byId("wanted")) return pickerAction(pressed);
  if (document.querySelector("dialog[open]")) return undefined;
  if (pressed === "enter" && target.matches(".keep")) return undefined;
  if (target.closest("article")) return actionFor(pressed, target.closest("article").item);
  if (pressed === "arrowright") return start;
  return target === document.body ? { enter: start, s: save }[pressed] : undefined;
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const pressed = event.key.toLowerCase();
  const action = keyAction(pressed, event.target);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || pressed.startsWith("arrow")) action();
});

byId("cards").addEventListener("click", ({ target }) => {
  const button = target.closest("button, .enlarge");
  if (!button) return;
  const article = button.closest("article");
  const { item } = article;
  const card = button.closest(".member")?.card ?? item;
  // After a click, Enter must label the group. After Tab and Space, the keys stay on the photo.
  if (!button.matches(".keep:focus-visible")) article.focus({ preventScroll: true });
  if (button.matches(".enlarge")) enlarge(card);
  else if (button.matches(".keep")) toggleMember(item, card);
  else if (button.matches(".other")) pick(item);
  else labelItem(item, leadingLabel(item) === button.value ? undefined : button.value);
});

byId("size").addEventListener("change", () => {
  const size = Math.round(byId("size").valueAsNumber) || batchSize;
  batchSize = Math.min(Math.max(size, 1), random.length);
  store();
  drawView();
});

byId("file").addEventListener("change", async () => {
  const outcome = loadLabels(await byId("file").files[0].text());
  byId("file").value = ""; // Or the same file could not be chosen again.
  store();
  drawView();
  tell(outcome);
});

byId("mend").addEventListener("click", (event) => {
  event.preventDefault();
  byId("gap").close();
  goTo("random");
});

for (const name of MENUS) byId(name).addEventListener("change", followMenus);
byId("wanted").addEventListener("input", drawMatches);
byId("matches").addEventListener("click", ({ target }) => picked(target.closest("[role=option]")));
byId("enlarged").addEventListener("click", () => byId("enlarged").close());
byId("anyway").addEventListener("click", download);
byId("save").addEventListener("click", save);
byId("load").addEventListener("click", () => byId("file").click());
byId("previous").addEventListener("click", () => focusOn(first - pageSize()));
byId("next").addEventListener("click", () => focusOn(first + pageSize()));
window.addEventListener("popstate", drawView);

// Another tab has changed the labels, perhaps while this page waited in the history.
for (const name of ["storage", "pageshow"]) {
  window.addEventListener(name, () => {
    restore();
    drawLabels();
  });
}

history.scrollRestoration = "manual";
restore();
drawView();

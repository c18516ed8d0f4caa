// Keys and clicks, and the page's start.
function takeBack() {
  const item = undo();
  byId("restored").hidden = true;
  if (item) reveal(item);
}

function itemAction(pressed, item) {
  const columns = isGroup(item) ? 1 : getComputedStyle(byId("cards")).gridTemplateColumns.split(" ").length;
  const move = (steps) => () => focusOn(shown.items.indexOf(item) + steps);
  const andGoOn = (action) => () => {
    action();
    goOnFrom(item);
  };
  const option = item.options[Number(pressed) - 1];
  if (option) return andGoOn(() => label(item, classes[option[0]]));
  const inFocus = document.activeElement.closest(".tile")?.frame;
  return {
    arrowright: move(1),
    arrowleft: move(-1),
    arrowdown: move(columns),
    arrowup: move(-columns),
    enter: andGoOn(() => confirmItem(item)),
    n: andGoOn(() => label(item, NONE)),
    "?": andGoOn(() => label(item, UNSURE)),
    o: () => pick(item),
    delete: () => label(item, ""),
    backspace: () => label(item, ""),
    z: () => enlarge(inFocus ?? leadOf(item.cards?.[0] ?? item)),
  }[pressed];
}

function keyAction(pressed, target) {
  if (byId("enlarged").open) return { z: () => byId("enlarged").close() }[pressed];
  if (target === byId("wanted")) return pickerAction(pressed);
  if (document.querySelector("dialog[open]")) return undefined;
  const anywhere = { u: takeBack, s: save }[pressed];
  if (anywhere && !target.matches("select")) return anywhere;
  if (pressed === "enter" && target.matches(".tile button, .more")) return undefined;
  if (target.closest("article")) return itemAction(pressed, target.closest("article").item);
  return pressed === "arrowright" || (pressed === "enter" && target === document.body) ? focusOnFirstWaiting : undefined;
}

function clickOnItem({ target }) {
  const button = target.closest("button, .enlarge");
  if (!button) return;
  const article = button.closest("article");
  const { item } = article;
  const frame = button.closest(".tile")?.frame;
  // After a click, Enter must label the item. After Tab and Space, the keys stay on the tile.
  if (!button.matches(".keep:focus-visible")) article.focus({ preventScroll: true });
  if (button.matches(".enlarge")) enlarge(frame ?? leadOf(item));
  else if (button.matches(".keep")) toggleMember(item, frame.card);
  else if (button.matches(".frame")) pick(frame);
  else if (button.matches(".other")) pick(item);
  else if (button.matches(".clear")) label(item, "");
  else if (button.matches(".more")) {
    drawFrames(article, Infinity);
    markLabels(article);
  } else label(item, button.value);
}

// A double click's second half would land on whatever the first has opened or uncovered.
function ignoreRepeat(event) {
  if (event.detail < 2 || event.target.closest("footer, #undo, input, pre, header, h2")) return;
  event.preventDefault();
  event.stopPropagation();
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  const pressed = event.key.toLowerCase();
  const action = keyAction(pressed, event.target);
  if (!action) return;
  event.preventDefault();
  if (!event.repeat || pressed.startsWith("arrow")) action();
});

for (const name of ["mousedown", "click"]) document.addEventListener(name, ignoreRepeat, { capture: true });
for (const name of [...MENUS, "size"]) byId(name).addEventListener("change", () => goTo());
byId("cards").addEventListener("click", clickOnItem);
byId("again").addEventListener("click", () => {
  goTo({ view: "doubt", outcome: "again" });
  focusOn(0);
});
byId("undo").addEventListener("click", takeBack);
byId("save").addEventListener("click", save);
byId("load").addEventListener("click", () => byId("file").click());
byId("previous").addEventListener("click", () => focusOn(shown.first - pageSize()));
byId("next").addEventListener("click", () => focusOn(shown.first + pageSize()));
window.addEventListener("popstate", drawView);
for (const name of ["storage", "pageshow"]) window.addEventListener(name, followOtherTabs);

const restored = restore();
byId("restored").hidden = !restored;
byId("restored").textContent = `This browser has kept ${count(restored)} changes that the page was made without. Undo drops them.`;
state.listeners.push(remember, drawLabels);
history.scrollRestoration = "manual";
drawView();

// The dialog in which to choose a class by typing.
const MOST_MATCHES = 200;

// All that may be typed, each with what it means.
function typeable() {
  const names = data.teachable ? [...state.rows.values()].map((row) => row.class).filter(isNew) : [];
  const listed = [...new Set([...names, ...classes, ...data.known, UNSURE])];
  return [...listed.map((name) => [spoken(name), name]), ...data.otherNames];
}

// The names that fit the text, first what it means as it stands, and last as a new class.
function matchesFor(typed) {
  const words = typeable();
  const spelt = words.find(([word]) => plain(word) === plain(typed))?.[1];
  const meant = isNew(meaningOf(typed)) ? spelt : meaningOf(typed);
  const partial = words.filter(([word]) => plain(word).includes(plain(typed))).map(([, name]) => name);
  const names = [...new Set(meant ? [meant, ...partial] : partial)].slice(0, MOST_MATCHES);
  const choices = names.map((name) => [name, spoken(name)]);
  return typed && data.teachable && !meant ? [...choices, [typed, `New class: ${typed}`]] : choices;
}

function highlight(option) {
  for (const each of byId("matches").children) each.ariaSelected = each === option;
  byId("wanted").setAttribute("aria-activedescendant", option?.id ?? "");
  option?.scrollIntoView({ block: "nearest" });
}

function drawMatches() {
  const typed = byId("wanted").value.trim();
  const option = ([name, text], place) => element("div", { role: "option", id: `match-${place}`, name }, text);
  const options = matchesFor(typed).map(option);
  byId("matches").replaceChildren(...options);
  highlight(typed ? options[0] : undefined);
}

function pick(item) {
  byId("picker").item = item;
  byId("subject").textContent = isFrame(item) ? `Only ${item.id}` : item.title;
  byId("unlabel").hidden = !(isFrame(item) && rowOf(item).class);
  byId("wanted").value = "";
  drawMatches();
  byId("picker").showModal();
}

function picked(name) {
  if (name === undefined) return;
  const { item } = byId("picker");
  byId("picker").close();
  label(item, name);
  if (isFrame(item)) reveal(item.card);
  else goOnFrom(item);
}

function pickerAction(pressed) {
  const options = [...byId("matches").children];
  const place = options.findIndex((option) => option.ariaSelected === "true");
  return {
    arrowdown: () => highlight(options[Math.min(place + 1, options.length - 1)]),
    arrowup: () => highlight(options[Math.max(place - 1, 0)]),
    enter: () => picked(options[place]?.name),
  }[pressed];
}

byId("wanted").addEventListener("input", drawMatches);
byId("matches").addEventListener("click", ({ target }) => picked(target.closest("[role=option]")?.name));
byId("unlabel").addEventListener("click", () => picked(""));

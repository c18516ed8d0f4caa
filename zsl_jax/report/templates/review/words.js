// The page's data, and what a typed name means.
const NONE = "(none)";
const UNSURE = "(not sure)";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const { classes, frames, cards, groups } = data;

// A frame is one sample, and a card holds an event's. Cards and groups are both items.
for (const card of cards) {
  card.frames = card.frames.map((place) => frames[place]);
  for (const frame of card.frames) frame.card = card;
}
for (const group of groups) group.cards = group.cards.map((place) => cards[place]);
const randomCards = data.random.map(([place, draw], rank) => Object.assign(cards[place], { draw, rank }));

const plain = (text) => text.normalize("NFKC").toLowerCase().replace(/[\s_.+()-]+/g, " ").replaceAll("’", "'").trim();
const count = (number) => number.toLocaleString("en");
const spoken = (name) => (name === NONE ? "None of these" : name === UNSURE ? "Not sure" : name);

const known = new Set(data.known);
// Later entries win, so a class that is really called "empty" keeps its name.
const meanings = new Map(
  [
    ...data.unsure.map((word) => [word, UNSURE]),
    ...data.nothing.map((word) => [word, NONE]),
    ...data.otherNames,
    ...data.known.map((name) => [name, name]),
  ].map(([word, name]) => [plain(word), name]),
);

// A class, NONE or UNSURE; or else the text itself, as the name of a new class.
function meaningOf(text) {
  if (!text || text === NONE || text === UNSURE || known.has(text)) return text;
  return meanings.get(plain(text)) ?? text;
}

const isNew = (name) => Boolean(name) && name !== NONE && name !== UNSURE && !known.has(name);

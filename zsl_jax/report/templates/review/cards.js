// Drawing cards and groups, and marking their labels.
const WITH_EXAMPLES = 2;
const FRAMES_AT_FIRST = 12;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function percent(share) {
  if (share < 0.01) return "<1%";
  return share > 0.99 ? ">99%" : `${Math.round(100 * share)}%`;
}

const hasPicture = (frame) => frame.picture !== undefined;
const leadOf = (card) => card.frames[card.lead];

// What the model saw.
function photo(frame, className) {
  const src = frame.crop || frame.picture;
  return element("img", src ? { className, src, alt: frame.id } : { className, alt: "The picture cannot be read" });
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
  const others = isLeading ? data.examples[place].filter(([, id]) => id !== item.title) : [];
  if (others.length) {
    const photos = others.map(([src]) => element("img", { src, alt: `Example of ${name}` }));
    button.append(element("span", { className: "examples" }, ...photos));
  }
  return button;
}

// A tile is a button with a face, a caption, and a corner that enlarges its picture.
function tile(className, frame, face, title) {
  const made = element("div", { className: "tile", frame }, element("button", { className, title }, face));
  made.append(element("span", { className: "own" }));
  if (frame.picture) made.append(element("button", { className: "enlarge", tabIndex: -1, ariaLabel: "Enlarge" }, "+"));
  return made;
}

function drawFrames(article, most) {
  const all = article.item.frames;
  const face = (frame) => (hasPicture(frame) ? photo(frame, "") : frame.id);
  const tiles = all.slice(0, most).map((frame) => tile("frame", frame, face(frame), frame.id));
  article.querySelector(".frames").replaceChildren(...tiles);
  const more = article.querySelector(".more");
  more.hidden = most >= all.length;
  more.textContent = `Show all ${count(all.length)} ${hasPicture(all[0]) ? "frames" : "rows"}`;
}

function fillCard(card, article) {
  const part = (selector) => article.querySelector(selector);
  const [lead, others] = [leadOf(card), card.frames.length - 1];
  const given = lead.given ? ` (in the data: ${lead.given})` : "";
  part("h2").textContent = `${card.title}${others ? ` and ${count(others)} more` : ""}${given}`;
  if (others) drawFrames(article, hasPicture(lead) ? FRAMES_AT_FIRST : 0);
  else if (hasPicture(lead)) part(".frames").replaceWith(photo(lead, "photo enlarge"));

  const isAccepted = card.outcome === "accepted";
  const verdict = isAccepted ? "Accepted" : `Refused: ${card.reason}`;
  part(".verdict").textContent = card.learnt ? `${verdict} (already learnt from)` : verdict;
  part(".verdict").classList.toggle("accepted", isAccepted);
  part(".readings").hidden = !card.plot.length;
  for (const [name, value, gaps] of card.plot) {
    const cells = [name, readingPlot(name, gaps), value];
    part("tbody").append(element("tr", {}, ...cells.map((cell) => element("td", {}, cell))));
  }
  part(".why").textContent = card.why;
}

function fillGroup(group, article) {
  article.querySelector(".description").textContent = group.about;
  if (group.plot) article.querySelector(".why").textContent = `The bars are ${group.plot.names.join(", ")}.`;
  const tiles = group.cards.map((card, at) => {
    const lead = leadOf(card);
    const face = hasPicture(lead) ? photo(lead, "") : group.plot ? profilePlot(group.plot.names, group.plot.gaps[at]) : card.title;
    return tile("keep", lead, face, card.title);
  });
  article.querySelector(".members").append(...tiles);
}

function drawItem(item) {
  const article = byId(isGroup(item) ? "group" : "card").content.firstElementChild.cloneNode(true);
  Object.assign(article, { item, ariaLabel: item.title });
  (isGroup(item) ? fillGroup : fillCard)(item, article);
  article.querySelector(".options").append(...item.options.map((option, rank) => optionButton(item, option, rank)));
  return article;
}

// What sets a frame apart from its item: the user's label, or else what the model says of it.
function caption(frame, leading) {
  const name = labelOf(frame);
  if (name) return name === leading ? "" : `✓ ${spoken(name)}`;
  return frame.fault ?? (frame.ownAnswer ? `${frame.ownAnswer}?` : "");
}

function markLabels(article) {
  const { item } = article;
  const name = leadingLabel(item);
  const said = `✓ ${spoken(name)}${isNew(name) && data.teachable ? " (a new class)" : ""}`;
  const again = framesOf(item).some(isAskedAgain) ? "You said none of these. Is it of a class that was added since?" : "";
  article.classList.toggle("labelled", Boolean(name));
  article.querySelector(".label").textContent = name ? said : again;
  article.querySelector(".clear").hidden = !followers(item).some(labelOf);
  for (const button of article.querySelectorAll("button[value]")) button.ariaPressed = button.value === name;
  for (const each of article.querySelectorAll(".tile")) {
    each.querySelector(".own").textContent = caption(each.frame, name);
    if (isGroup(item)) each.firstChild.ariaPressed = !isTakenOut(each.frame.card);
  }
  if (!isGroup(item)) return;
  const kept = item.cards.filter((card) => !isTakenOut(card)).length;
  article.querySelector("h2").textContent = `${item.title}: ${kept} of ${item.cards.length} kept`;
}

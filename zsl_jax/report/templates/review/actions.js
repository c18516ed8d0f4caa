// What a user's choice does to the rows. A label is replaced only at the level that gave it, or below.
const isGroup = (item) => Boolean(item.cards);
const isFrame = (item) => Boolean(item.card);
const isTakenOut = (card) => framesOf(card).some((frame) => rowOf(frame).taken_out);

// The batch reaches at least as far as it has been labelled.
function batchSize() {
  const reached = randomCards.findLastIndex((card) => card.frames.some((frame) => rowOf(frame).draw)) + 1;
  return Math.min(Math.max(data.batchSize, reached, Number(address().get("size")) || 0), randomCards.length);
}

// The frames that an item's label is about. A frame without an animal does not get its event's.
function framesOf(item) {
  if (isFrame(item)) return [item];
  if (isGroup(item)) return item.cards.filter((card) => !isTakenOut(card)).flatMap(framesOf);
  const showing = item.frames.filter((frame) => !frame.isEmpty);
  return showing.length ? showing : item.frames;
}

const isDone = (item) => framesOf(item).every(labelOf);

// Those of the frames that follow the item's label, and have none of their own.
function followers(item) {
  const all = framesOf(item);
  if (isFrame(item)) return all;
  if (isGroup(item)) return all.filter((frame) => !labelOf(frame) || rowOf(frame).by === "group");
  const following = all.filter((frame) => !labelOf(frame) || rowOf(frame).by !== "frame");
  return following.length ? following : all;
}

// The item's label, once all of its frames have one.
function leadingLabel(item) {
  if (!isDone(item)) return "";
  const own = followers(item);
  const byLabel = [...Map.groupBy(own.length ? own : framesOf(item), labelOf)];
  return byLabel.sort((a, b) => b[1].length - a[1].length)[0]?.[0] ?? "";
}

function labelled(frame, name, by, size) {
  const row = rowOf(frame);
  if (!name) return [frame, { ...row, class: "", chosen: "", draw: "", by: "", among: "" }];
  const { rank, draw } = frame.card;
  const isOwnBatch = row.chosen === "random" && !row.draw;
  const side = rank < size ? { chosen: "random", draw } : { chosen: "doubt", draw: "" };
  const among = name === NONE ? String(classCount()) : "";
  return [frame, { ...row, class: name, by, among, ...(isOwnBatch ? {} : side) }];
}

// An empty name clears the label.
function label(item, name, targets = followers(item)) {
  const by = isFrame(item) ? "frame" : isGroup(item) ? "group" : "card";
  const size = batchSize();
  const changing = targets.filter((frame) => labelOf(frame) !== name || (!name && rowOf(frame).class));
  change(changing.map((frame) => labelled(frame, name, by, size)), isFrame(item) ? item.card : item);
}

// Gives the item's unlabelled frames the label that its others have, or else the first answer.
function confirmItem(item) {
  const given = followers(item).map(labelOf).find(Boolean);
  label(item, given ?? classes[item.options[0][0]], framesOf(item).filter((frame) => !labelOf(frame)));
}

// A card that is taken out loses the group's label, and gets it again if it is put back.
function toggleMember(group, card) {
  const leaves = !isTakenOut(card);
  const name = leaves ? "" : (followers(group).map(labelOf).find(Boolean) ?? "");
  const [own, size] = [framesOf(card), batchSize()];
  const entries = own.map((frame) => {
    const follows = leaves ? rowOf(frame).by === "group" : name && !labelOf(frame);
    const row = follows ? labelled(frame, name, "group", size)[1] : rowOf(frame);
    return [frame, { ...row, taken_out: leaves ? "yes" : "" }];
  });
  change(entries, group);
}

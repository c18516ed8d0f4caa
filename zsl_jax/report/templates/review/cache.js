// The browser keeps the rows that were changed here, in case the page is closed before a save.
// A page finds them by its place, and also by its classes.
const CACHE_KEYS = [location.pathname, data.task].map((name) => `zsl-jax review ${name}`);

const cachedRows = (name) => JSON.parse(localStorage.getItem(name)) ?? [];

function withCache(work) {
  try {
    return work();
  } catch {
    byId("unstored").hidden = false;
    return [];
  }
}

function rewrite(edit) {
  withCache(() => {
    for (const name of CACHE_KEYS) localStorage.setItem(name, JSON.stringify(edit(cachedRows(name))));
  });
}

function remember(entries) {
  const fresh = entries.map(([key, row]) => ({ row, isFiled: state.filed.has(key) }));
  rewrite((cached) => [...new Map([...cached, ...fresh].map((each) => [strayKey(each.row), each])).values()]);
}

// The cached rows that are about this page's samples, and newer than its own.
function newerRows() {
  const newer = new Map();
  for (const { row, isFiled } of withCache(() => CACHE_KEYS.flatMap(cachedRows))) {
    if (!framesByMark.has(row.mark)) continue;
    const key = keyOf(row);
    if (isFiled) state.filed.add(key);
    if (row.time > (newer.get(key) ?? rowOf(key)).time) newer.set(key, key.card ? { ...row, id: key.id } : row);
  }
  return [...newer];
}

// Returns how many labels the browser had that the page had not. That too can be undone.
function restore() {
  // A browser has little room, so it forgets what has reached the page through the file.
  rewrite((cached) => cached.filter(({ row }) => row.time > rowOf(keyOf(row)).time));
  const entries = newerRows();
  const news = entries.filter(([key, row]) => key.card && row.class !== rowOf(key).class);
  if (news.length) state.history.push({ before: entries.map(([key]) => [key, rowOf(key)]) });
  setRows(entries);
  return news.length;
}

// Another tab has changed the labels, perhaps while this page waited in the history.
function followOtherTabs() {
  const entries = newerRows();
  if (entries.length) setRows(entries);
}

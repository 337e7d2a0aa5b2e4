// The address holds all that the reader chose, so reload, Back and a copied link show the same.
// It ends in #IDS?SETTINGS. No id lists all runs, several list those, and one opens that run.

let shownAddress = null; // The address changes before the page does.

function readAddress() {
  const [, ids, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  return { ids: ids.split(",").filter(Boolean).map(decoded), settings: new URLSearchParams(query) };
}

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // It names no run, which the list will say.
  }
}

/** An address with the present one's settings of the names in `kept`, and with `changes`. */
function addressOf(ids, kept, changes = {}) {
  const old = [...readAddress().settings].filter(([name]) => kept?.includes(name) ?? true);
  const settings = Object.entries({ ...Object.fromEntries(old), ...changes });
  const query = new URLSearchParams(settings.filter(([, value]) => value !== null)).toString();
  return `#${ids.map(encodeURIComponent).join(",")}${query && `?${query}`}`;
}

/** Change settings in place, so that Back leaves the page and does not undo each click. */
function remember(changes) {
  const address = addressOf(readAddress().ids, null, changes);
  if (location.hash !== shownAddress || address === shownAddress) return;
  history.replaceState(history.state, "", address);
  shownAddress = location.hash;
}

function rememberScroll() {
  if (location.hash === shownAddress && history.state?.scroll !== scrollY) history.replaceState({ scroll: scrollY }, "");
}

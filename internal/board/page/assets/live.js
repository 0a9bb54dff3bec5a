// Keeps the page's [data-live] parts as the server would render them now.

const offline = document.getElementById("offline");
let events, fetching, stale, held;

// listen follows the server's events, but only while the page can be seen.
export function listen() {
  events?.close();
  if (document.hidden) return;
  events = new EventSource(document.body.dataset.root + "/events");
  events.onmessage = refresh;
  events.onopen = () => (offline.hidden = true);
  events.onerror = () => ((offline.hidden = false), refresh());
}

// hold keeps the page still, as for a drag, and lets it go again.
export function hold(still) {
  held = still;
  if (stale) refresh();
}

// refresh brings the page up to date.
export async function refresh() {
  stale = true;
  if (fetching || held) return;
  fetching = true;
  stale = false;
  const began = performance.now();
  try {
    const response = await fetch(location.href);
    if (response.redirected) return location.assign(response.url);
    if (response.status === 401) return location.reload(); // which says why, and asks for the token
    const html = await response.text();
    if (held) stale = true;
    else if (response.ok) update(new DOMParser().parseFromString(html, "text/html"));
  } catch {
    // The stream has broken too, and its return brings another refresh.
  }
  // However busy justin is, a page takes only a small share of its time.
  setTimeout(() => {
    fetching = false;
    if (stale) refresh();
  }, Math.min(2000, 100 + 3 * (performance.now() - began)));
}

function update(next) {
  const focused = document.activeElement;
  for (const part of document.querySelectorAll("[data-live]")) {
    const wanted = next.getElementById(part.id);
    if (wanted) morph(part, wanted);
  }
  if (focused !== document.activeElement) {
    const card = document.getElementById(focused.closest(".card")?.id);
    (card?.querySelector(".heading a") ?? document.getElementById(focused.id))?.focus();
  }
  document.dispatchEvent(new Event("refreshed"));
}

// morph changes as little as it can, so that selections and open details stay.
function morph(node, wanted) {
  if (node.isEqualNode(wanted) || node.matches?.("output, form .problem")) return; // those are the script's
  if (node.nodeType !== Node.ELEMENT_NODE) return void (node.nodeValue = wanted.nodeValue);
  for (const name of new Set([...node.getAttributeNames(), ...wanted.getAttributeNames()])) {
    if (name === "open" || node.getAttribute(name) === wanted.getAttribute(name)) continue;
    if (wanted.hasAttribute(name)) node.setAttribute(name, wanted.getAttribute(name));
    else node.removeAttribute(name);
  }
  const staying = new Set([...wanted.children].map((child) => child.id));
  for (const child of [...node.children]) if (child.id && !staying.has(child.id)) child.remove();
  const named = new Map([...node.children].map((child) => [child.id, child]));
  let cursor = node.firstChild;
  for (const child of [...wanted.childNodes]) {
    const alike = cursor && !cursor.id && cursor.nodeName === child.nodeName;
    const match = child.id ? named.get(child.id) : alike && cursor;
    if (match && match === cursor) cursor = cursor.nextSibling;
    else node.insertBefore(match || child, cursor);
    if (match) morph(match, child);
  }
  while (cursor) {
    const extra = cursor;
    cursor = cursor.nextSibling;
    extra.remove();
  }
}

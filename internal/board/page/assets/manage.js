// Notifications, the count in the title, and what the search and the editor need.
const root = document.body.dataset.root;
const title = document.title;
const $ = (selector, within = document) => within.querySelector(selector);

// What needs the owner

const latestIn = (page) => Number($("#needs .badge", page)?.dataset.latest ?? 0);
const waitingIn = (page) => Number($("#needs .badge", page)?.textContent ?? 0);
let known = latestIn(document), before = waitingIn(document);

function count(page) {
  const waiting = waitingIn(page);
  document.title = waiting ? `(${waiting}) ${title}` : title;
  // A ticket that falls overdue is one more, but no newer.
  if ((latestIn(page) > known || waiting > before) && !document.hasFocus() && window.Notification?.permission === "granted") {
    // The tag makes one notification of those from several tabs. It says nothing that a locked screen should not.
    const notice = new Notification("justin needs you", { body: `${waiting} waiting`, tag: `${waiting}-${latestIn(page)}` });
    notice.onclick = () => (window.focus(), location.assign(root + "/needs"));
  }
  known = Math.max(known, latestIn(page));
  before = waiting;
}
count(document);
new MutationObserver(() => count(document)).observe($("#nav"), { subtree: true, childList: true, characterData: true, attributeFilter: ["data-latest"] });

// watch follows the needs from a hidden tab, whose page stands still, until it is shown.
async function watch(signal) {
  const events = new EventSource(root + "/events");
  let stale, wake;
  events.onmessage = () => ((stale = true), wake?.());
  signal.onabort = () => (events.close(), wake?.());
  while (!signal.aborted) {
    if (!stale) await new Promise((resolve) => (wake = resolve));
    stale = false;
    const html = await fetch(root + "/needs", { signal }).then((response) => response.ok && response.text()).catch(() => "");
    if (html) count(new DOMParser().parseFromString(html, "text/html"));
    await new Promise((resolve) => setTimeout(resolve, 2000));
  }
}

// A browser has only six connections to a host, so where it has locks, one tab watches for all.
let watching;
function watchIfHidden() {
  watching?.abort();
  if (!document.hidden) return count(document);
  const { signal } = (watching = new AbortController());
  if (navigator.locks) navigator.locks.request("needs", { signal }, () => watch(signal)).catch(() => {});
  else watch(signal);
}
document.addEventListener("visibilitychange", watchIfHidden);
watchIfHidden();

const notify = $("#notify");
if (notify) {
  const offer = () => (notify.hidden = !isSecureContext || window.Notification?.permission !== "default");
  notify.onclick = () => Notification.requestPermission().then(offer);
  offer();
}

// Forms

// A search is an ordinary request for a page, and no change.
$("[role=search]")?.addEventListener("submit", (event) => event.stopPropagation());

// Unlike the slash, this works in a field too.
document.addEventListener("keydown", (event) => {
  if (event.key !== "k" || !(/Mac/.test(navigator.platform) ? event.metaKey : event.ctrlKey)) return;
  event.preventDefault();
  $("[data-key='/']").click();
});

$(".results")?.addEventListener("keydown", (event) => {
  const stops = [...document.querySelectorAll(".results :is(input, a)")];
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!by) return;
  event.preventDefault();
  stops[stops.indexOf(event.target) + by]?.focus();
});

const editor = $("#editor");
let saving;
editor?.addEventListener("input", () => (editor.removeAttribute("data-live"), (saving = false)));
editor?.addEventListener("submit", () => (saving = true));
addEventListener("beforeunload", (event) => {
  const text = editor?.elements.content;
  if (text && text.value !== text.defaultValue && (!saving || $(".problem", editor).textContent)) event.preventDefault();
});

// A token that has been taken does not stay in its field.
const discord = $("#discord");
if (discord) new MutationObserver(() => discord.ariaBusy || $(".problem", discord).textContent || discord.reset()).observe(discord, { attributeFilter: ["aria-busy"] });

// Forms, dragging and keys. The server renders everything that is shown.
import { clear, draftOf, save } from "./draft.js";
import { hold, listen, refresh } from "./live.js";

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];
const on = (type, selector, handle) =>
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });

localStorage.setItem("root", document.body.dataset.root);
document.addEventListener("visibilitychange", listen);
listen();

// Forms

let toastTimer;

function toast(property, content) {
  $("#toast")[property] = content.trim();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => $("#toast").replaceChildren(), 4000 + 30 * content.length);
}

async function send(form, submitter) {
  const draft = form.enctype === "multipart/form-data" && (await draftOf(form));
  const files = draft ? draft.files : [];
  let body = new FormData(form, submitter);
  if (draft) {
    body.set("nonce", draft.nonce);
    for (const file of files) body.append("files", file);
  } else {
    body = new URLSearchParams(body);
  }
  const response = await fetch(form.action, { method: "POST", body }).catch(() => {
    throw new Error("justin is not answering. It is safe to try again.");
  });
  if (response.status === 401) return location.reload(); // which says why, and asks for the token
  if (!response.ok) throw new Error(await response.text());
  const answered = response.status === 200 && !response.redirected; // by a command, which takes no files
  if (draft) await clear(form, body, answered ? [] : files);
  if (response.redirected) location.assign(response.url);
  else if (form.id === "composer") $("#answer .prose").innerHTML = await response.text();
  else if (answered) toast("innerHTML", await response.text());
}

on("submit", "form", async (form, event) => {
  event.preventDefault();
  if (form.ariaBusy) return;
  const problem = $(".problem", form);
  form.ariaBusy = "true";
  problem?.replaceChildren();
  try {
    await send(form, event.submitter);
    if (form.id === "composer") {
      suggest(form);
      $(".scroll").scrollTop = 0;
      if (location.search) location.search = "";
    }
  } catch (error) {
    if (problem) problem.textContent = error.message;
    else toast("textContent", error.message);
  }
  // A menu shows the status that the server has, which may come back as it was.
  if (form.matches(".mover")) form.reset();
  form.ariaBusy = null;
});

function edited(form) {
  save(form);
  suggest(form);
}

function suggest(form) {
  const menu = $(".commands", form);
  if (!menu) return;
  const typed = form.elements.text.value.trimStart();
  for (const command of menu.children) command.hidden = !typed || !command.value.startsWith(typed);
  menu.hidden = !$("button:not([hidden])", menu);
  choose(0);
}

// choose marks the offered command that is so many places from the marked one, or for 0 the first.
function choose(by) {
  const offered = $$(".commands button:not([hidden])");
  const next = offered.at(by && (offered.indexOf($(".chosen")) + by) % offered.length);
  $(".chosen")?.classList.remove("chosen");
  next?.classList.add("chosen");
  next?.scrollIntoView({ block: "nearest" });
}

const restoreDrafts = () => $$("form[enctype]").forEach(draftOf);
document.addEventListener("refreshed", restoreDrafts);
restoreDrafts();

function attach(form, [...added], event) {
  if (!added.length) return;
  event.preventDefault();
  save(form, (files) => [...files, ...added]);
}

function complete(command) {
  command.form.elements.text.value = command.value;
  command.form.elements.text.focus();
  edited(command.form);
}

on("input", "form[enctype]", (form, { target }) => target.type === "file" || edited(form));
on("change", "[type=file]", (picker, event) => (attach(picker.form, picker.files, event), (picker.value = "")));
// After the first click of two, another act's button may be under the pointer.
on("click", "#acts button", (_, event) => event.detail > 1 && event.preventDefault());
on("paste", "form[enctype]", (form, event) => event.clipboardData.getData("text") || attach(form, event.clipboardData.files, event));
on("dragover", ".talk", (_, event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
on("drop", ".talk", (_, event) => attach($("#composer"), event.dataTransfer.files, event));
on("input", "[name=key]", ({ value }) => {
  const fitting = $$("[data-prefix]").filter((choice) => value.trim().startsWith(choice.dataset.prefix));
  fitting.sort((a, b) => b.dataset.prefix.length - a.dataset.prefix.length)[0]?.click();
});
on("click", ".commands button", complete);
on("click", "[data-dismisses]", () => $("#answer .prose").replaceChildren());
on("click", "[data-opens]", (button) => $("#" + button.dataset.opens).showModal());
on("click", "[data-closes]", (button) => button.closest("dialog").close());
on("click", "body", (body, { target }) => body.classList.toggle("browsing", !!target.closest("[data-menu]")));

// Keeping the place. A browser restores only the window's scrolling, and these pages scroll inside.

const scrollers = () => $$(".columns, .cards, .sheet, .scroll");
addEventListener("pagehide", () => {
  const offsets = scrollers().map((each) => [each.scrollLeft, each.scrollTop]);
  sessionStorage.setItem(location.href, JSON.stringify({ offsets, card: $(".card :focus")?.id }));
});
const place = performance.getEntriesByType("navigation")[0]?.type !== "navigate" && JSON.parse(sessionStorage.getItem(location.href));
if (place) {
  scrollers().forEach((each, i) => each.scrollTo(...(place.offsets[i] ?? [0, 0])));
  document.getElementById(place.card)?.focus({ preventScroll: true });
}
$(".bar .tabs [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
on("click", ".cards .more, .sheet .more", (link, event) => {
  event.preventDefault();
  history.replaceState(null, "", link.href);
  link.blur(); // or the browser would scroll to keep it in view
  refresh();
});

// Moving a ticket

function move(within, status) {
  const select = $(".mover select", within);
  if (!select || select.value === status) return;
  select.value = status;
  select.form.requestSubmit();
}

let dragged;
const aim = (column) => $$(".column").forEach((each) => each.classList.toggle("target", each === column));

on("change", ".mover", (form) => form.requestSubmit());
// Some browsers change a closed menu at each key, which would move the ticket at once.
on("keydown", ".mover select", (select, event) => {
  if (!/^(Arrow.*|Page.*|Home|End|\w)$/.test(event.key) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  select.showPicker?.();
});
on("dragstart", ".card", (card, event) => {
  dragged = card;
  event.dataTransfer.setData("text/plain", $(".heading a", card).textContent);
  card.classList.add("dragged");
  hold(true);
});
on("dragover", ".column", (column, event) => {
  if (!dragged) return;
  event.preventDefault();
  aim(column);
});
on("drop", ".column", (column, event) => {
  event.preventDefault();
  if (dragged) move(dragged, column.dataset.status);
});
on("dragend", ".card", (card) => {
  dragged = null;
  card.classList.remove("dragged");
  aim(null);
  hold(false);
});

// Keys

const directions = {
  ArrowLeft: [-1, 0], ArrowDown: [0, 1], ArrowUp: [0, -1], ArrowRight: [1, 0],
  h: [-1, 0], j: [0, 1], k: [0, -1], l: [1, 0],
};

function step([across, down]) {
  const grid = $$(".column").map((column) => $$(".heading a", column)).filter((cards) => cards.length);
  const clamp = (list, i) => list[Math.max(0, Math.min(i, list.length - 1))];
  const x = grid.findIndex((cards) => cards.includes(document.activeElement));
  const next = x < 0 ? grid[0][0] : clamp(clamp(grid, x + across), grid[x].indexOf(document.activeElement) + down);
  next.focus({ preventScroll: true });
  next.closest(".card").scrollIntoView({ block: "nearest", inline: "nearest" });
}

// typing acts on a key in a field, and reports whether it has.
function typing({ key, target, shiftKey, ctrlKey, metaKey }) {
  const composing = target.form?.id === "composer" && target.name === "text";
  const offered = composing && $(".commands:not([hidden]) .chosen");
  const partial = offered && offered.value.trim() !== target.value.trim();
  const enterSends = composing && !shiftKey && matchMedia("not (pointer: coarse)").matches;
  if (partial && !shiftKey && (key === "Tab" || key === "Enter")) complete(offered);
  else if (offered && (key === "ArrowDown" || key === "ArrowUp")) choose(directions[key][1]);
  else if (key === "Enter" && (enterSends || ctrlKey || metaKey)) target.form?.requestSubmit();
  else if (key === "Escape" && composing && $("#answer .prose").hasChildNodes()) $("[data-dismisses]").click();
  else if (key === "Escape" && composing) target.blur(), (writing = false);
  else return false;
  return true;
}

// In a thread, what is typed is a message, wherever the focus is, until Esc is pressed.
let writing = !!$("#composer");
on("focusin", "#composer", () => (writing = true));

// shortcut is typing for a key outside any field.
function shortcut({ key, target }) {
  if (key === "Escape") writing = false;
  if (writing) return void (/^\S$/u.test(key) && $("#composer textarea").focus());
  const ticket = target.closest(".card") ?? $("#facts");
  const status = ticket && /^[1-6]$/.test(key) && $(".mover select", ticket).options[key - 1].value;
  const link = $$("[data-key]").find((a) => a.dataset.key === key);
  if (status) move(ticket, status);
  else if (link) link.click();
  else if (directions[key] && $(".card")) step(directions[key]);
  else if (key === "c") $("#new").showModal();
  else if (key === "?") $("#keys").showModal();
  else if (key === "w") $("#composer textarea")?.focus();
  else return false;
  return true;
}

document.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  const plain = !event.ctrlKey && !event.metaKey && !event.altKey && !$("dialog[open]");
  if (event.target.matches("input, textarea, select") ? typing(event) : plain && shortcut(event)) event.preventDefault();
});

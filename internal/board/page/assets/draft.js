// A draft is what a multipart form holds until it is sent: fields, files and a nonce.
// It outlives the page. Its nonce lasts until it is sent or emptied, so sending it again cannot double it.

const drafts = new WeakMap();
// The root is left out, as it changes with the token.
const keyOf = (form) => "draft " + new URL(form.action).pathname.slice(document.body.dataset.root.length);
const fieldsOf = (form) => [...form.elements].filter((field) => field.name && /^(text|select|date|number)/.test(field.type));
const newNonce = () => crypto.getRandomValues(new Uint32Array(4)).join("-");
const result = (request) => new Promise((resolve, reject) => ((request.onsuccess = () => resolve(request.result)), (request.onerror = reject)));

// Fields go in localStorage, which is written at once. Only IndexedDB can hold files.
let database;
async function fileStore() {
  database ??= result(Object.assign(indexedDB.open("drafts"), { onupgradeneeded: ({ target }) => target.result.createObjectStore("files") }));
  return (await database).transaction("files", "readwrite").objectStore("files");
}

// draftOf returns a form's draft, and the first time puts back what was stored.
export function draftOf(form) {
  if (!drafts.has(form)) drafts.set(form, restore(form));
  return drafts.get(form);
}

async function restore(form) {
  const stored = JSON.parse(localStorage.getItem(keyOf(form)));
  const draft = { nonce: stored?.nonce ?? newNonce(), files: [] };
  for (const field of fieldsOf(form)) field.value = stored?.fields[field.name] ?? field.value;
  if (stored?.files) draft.files = (await fileStore().then((store) => result(store.get(keyOf(form)))).catch(() => null)) ?? [];
  if (stored?.files > draft.files.length) form.querySelector(".problem").textContent = "This browser could not keep the files. Attach them again.";
  listFiles(form, draft.files);
  return draft;
}

// save stores a draft that has changed, with its files as change returns them.
export async function save(form, change) {
  const draft = await draftOf(form);
  if (change) draft.files = change(draft.files);
  const fields = Object.fromEntries(fieldsOf(form).map((field) => [field.name, field.value]));
  localStorage.removeItem(keyOf(form));
  try {
    if (fields.text.trim() || fields.title || draft.files.length) {
      localStorage.setItem(keyOf(form), JSON.stringify({ nonce: draft.nonce, fields, files: draft.files.length }));
    } else {
      draft.nonce = newNonce();
    }
    if (change) {
      const store = await fileStore();
      store.put(draft.files, keyOf(form));
      await new Promise((resolve, reject) => Object.assign(store.transaction, { oncomplete: resolve, onabort: reject }));
    }
  } catch {
    form.querySelector(".problem").textContent = "This browser cannot store the draft, so send it before you leave the page.";
  }
  if (change) listFiles(form, draft.files);
}

// clear takes what has been sent out of a draft, and leaves what was added on the way.
export async function clear(form, body, sentFiles) {
  (await draftOf(form)).nonce = newNonce();
  for (const field of fieldsOf(form)) {
    const sent = body.get(field.name)?.replaceAll("\r\n", "\n");
    if (field.type !== "select-one" && field.value.startsWith(sent)) field.value = field.value.slice(sent.length);
  }
  return save(form, (files) => files.filter((file) => !sentFiles.includes(file)));
}

function listFiles(form, files) {
  const chips = files.map((file) => {
    const remove = () => (save(form, (all) => all.filter((each) => each !== file)), form.elements.text.focus());
    return Object.assign(document.createElement("button"), { type: "button", textContent: file.name, ariaLabel: "Remove " + file.name, onclick: remove });
  });
  form.querySelector("output").replaceChildren(...chips);
}

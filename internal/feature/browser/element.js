function (step, args) {
  // Each step acts on one element, and returns nothing or the reason why it cannot.
  const e = this.nodeType === Node.TEXT_NODE ? this.parentElement : this;
  if (!e?.isConnected || e.ownerDocument !== document) return "that is no longer on the page: read it again";
  const change = (field, key, value) => {
    field[key] = value;
    for (const name of ["input", "change"]) field.dispatchEvent(new Event(name, { bubbles: true }));
  };
  const steps = {
    press: () => e.focus(),
    click() {
      const box = e.getClientRects()[0];
      const hit = box && e.getRootNode().elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
      if (!hit) return "it is not visible. For an option, use select on its list";
      if (!e.contains(hit) && hit.closest("label")?.control !== e) return "something covers it, such as a dialog: deal with that, or press Enter on it";
    },
    type(text) {
      if (!e.matches(":read-write")) return "that is not a field that takes text";
      e.focus();
      if (e.matches("input[type=date], [type=time], [type=datetime-local], [type=month], [type=week]")) {
        change(e, "value", text);
        return e.value === text ? "" : "give dates and times as in 2030-01-31, 14:30 or 2030-01-31T14:30";
      }
      e.select ? e.select() : getSelection().selectAllChildren(e);
      if (!e.matches(":focus-within") && !e.isContentEditable) return "it cannot be reached just now: a dialog may cover it";
      document.execCommand(text ? "insertText" : "delete", false, text);
    },
    // The check and the typing are one step, so no frame or focus can change between them.
    password(logins, name, remedy) {
      const login = logins.find((l) => l.Origin === self.origin);
      if (!login) return `${name}@${self.origin} is not granted. ${remedy}`;
      if (!e.matches("input[type=password]")) return "a secret goes only into a password field";
      e.focus();
      change(e, "value", login.Value);
    },
    select(text) {
      if (!e.matches("select:enabled")) return "that is not a select that can be changed: click it, and then the option";
      const options = [...e.options].filter((o) => !o.disabled);
      const option = options.find((o) => o.label === text) ?? options.find((o) => o.value === text);
      if (!option) return "choose one of: " + options.map((o) => o.label).join(", ");
      change(e, "selectedIndex", option.index);
    },
    upload(name, type, base64) {
      const input = e.type === "file" ? e : e.closest(":has(input[type=file])")?.querySelector("input[type=file]"); // it is often hidden
      if (!input) return "the page has no file field";
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(atob(base64), (c) => c.charCodeAt(0))], name, { type }));
      change(input, "files", transfer.files);
    },
  };
  e.scrollIntoView({ block: "center", behavior: "instant" });
  return steps[step]?.(...(args ?? [])) ?? "";
}

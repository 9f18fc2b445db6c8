// What is typed into a form, kept in the tab's own storage until it is sent, so that a reload loses nothing.

/** An embedding host may forbid storage, and storage may be full. The form then works without it. */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

export class Draft {
  constructor(...names) {
    this.key = ["paws-draft", ...names].join(" ");
    this.values = new Map(withStorage((storage) => JSON.parse(storage.getItem(this.key))));
  }

  get(name) {
    return this.values.get(name);
  }

  set(name, value) {
    this.values.set(name, value);
    withStorage((storage) => storage.setItem(this.key, JSON.stringify([...this.values])));
  }

  /** Gives the control what was typed into it before, and keeps what is typed from now on. */
  bind(name, control) {
    const property = control.type === "checkbox" ? "checked" : "value";
    if (this.values.has(name)) control[property] = this.get(name);
    control.addEventListener("input", () => this.set(name, control[property]));
    return control;
  }

  discard() {
    withStorage((storage) => storage.removeItem(this.key));
  }
}

// Building elements. Text only ever becomes text nodes, so nothing that a tool wrote is read as markup.

// Control characters could hide or reorder the words of a question.
const CONTROL = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

function asNodes(children) {
  const spelt = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : String(child).replace(CONTROL, spelt)));
}

/** `el("p.quiet", {title: "…"}, "text", node)`. Children that are null, false or empty are left out. */
export function el(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  if (classes.length) node.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  node.append(...asNodes(children));
  return node;
}

export function fill(node, ...children) {
  node.replaceChildren(...asNodes(children));
  return node;
}

/** Refills only when `signature` has changed, so that a film goes on playing and a selection stays. */
export function refill(node, signature, build) {
  const text = JSON.stringify(signature);
  if (node.signature === text) return;
  node.signature = text;
  fill(node, build());
}

/** Makes `nodes` the children of `parent`, without moving those that are in place: moving takes the focus away. */
export function arrange(parent, nodes) {
  const wanted = new Set(nodes);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const node of nodes) {
    if (node === next) next = next.nextElementSibling;
    else parent.insertBefore(node, next);
  }
}

/** A disclosure whose content is built when it is first opened. */
export function folded(summary, build) {
  const node = el("details", el("summary", summary));
  node.addEventListener("toggle", () => node.append(el("div.unfolded", build())), { once: true });
  return node;
}

export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

// The arguments of a call that failed, to be changed, left out or added to before it is tried again.
import { el } from "./dom.js";
import { field } from "./fields.js";
import { isSame, typeOf } from "./json.js";
import { argumentsOf } from "./question-text.js";

/** Gives `{node, read}`, where `read` gives the entries to change. An argument is left out by making it null. */
function existing(name, value, isPlanned, draft) {
  const help = isPlanned && "The plan changes this on each try, unless you do.";
  const { node, read } = field({ name: `argument ${name}`, label: name, kind: typeOf(value), value, help }, draft);
  const leftOut = draft.bind(`left out ${name}`, el("input", { type: "checkbox", "aria-label": `Leave out ${name}` }));
  return {
    node: el("div.argument", node, el("label.choice", leftOut, "Leave out")),
    read() {
      const given = leftOut.checked ? null : (read() ?? null);
      return isSame(given, value) ? [] : [[name, given]];
    },
  };
}

function added(number, draft) {
  const name = field({ name: `name ${number}`, label: "Name of the new argument", kind: "text" }, draft);
  const value = field({ name: `value ${number}`, label: "Its value" }, draft);
  return {
    node: el("div.added", name.node, value.node),
    read() {
      const entry = [name.read()?.trim(), value.read()];
      if (Boolean(entry[0]) !== (entry[1] !== undefined))
        throw new Error("A new argument needs both a name and a value.");
      return entry[0] ? [entry] : [];
    },
  };
}

export function retryForm(question, draft) {
  const { tool, changes = [], reads_feedback } = question.details;
  const rows = Object.entries(argumentsOf(question)).map(([name, value]) =>
    existing(name, value, changes.includes(name), draft),
  );
  const list = el(
    "div.form",
    rows.map(({ node }) => node),
  );
  const given = rows.length;
  function add() {
    rows.push(added(rows.length - given, draft));
    return list.appendChild(rows.at(-1).node);
  }
  while (rows.length - given < draft.get("added")) add();
  function addAnother() {
    add().querySelector("textarea").focus();
    draft.set("added", rows.length - given);
  }
  const feedback =
    reads_feedback && field({ name: "feedback", label: "What should be different? (optional)", kind: "text" }, draft);
  return {
    nodes: [
      feedback?.node,
      el("p.quiet", el("code", tool), given ? " is called again with these arguments." : " is called again."),
      list,
      el("div", el("button.link", { onclick: addAnother }, "Add an argument")),
    ],
    read() {
      const changed = rows.flatMap((row) => row.read());
      return {
        feedback: feedback ? feedback.read() : undefined,
        value: changed.length ? Object.fromEntries(changed) : undefined,
      };
    },
  };
}

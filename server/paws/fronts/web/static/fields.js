// A labelled control for each kind of value. Forms for inputs, answers and arguments are all made of these.
import { el } from "./dom.js";
import { asText, parseJson, typeOf } from "./json.js";

const DATE = /^\d{4}-\d\d-\d\d$/;
let lastId = 0;

function withValue(control, value) {
  return Object.assign(control, { value });
}

export function textBox(text = "", selector = "textarea") {
  return withValue(el(selector, { rows: 1, spellcheck: String(selector === "textarea") }), text);
}

function fromJson(text, label, wanted) {
  let value;
  try {
    value = parseJson(text);
  } catch (error) {
    throw new Error(`${label}: this is not valid JSON. ${error.message}`);
  }
  if (wanted && typeOf(value) !== wanted) throw new Error(`${label}: this must be a ${wanted}.`);
  return value;
}

function asJson(value) {
  return value === undefined ? "" : JSON.stringify(value, null, JSON.stringify(value).length > 60 ? 2 : 0);
}

function choice(choices, value) {
  const options = choices.map(([each, words], place) =>
    el("option", { value: place + 1, selected: each === value }, words),
  );
  const control = el("select", el("option", { value: "" }), options);
  return { control, read: () => choices[control.selectedIndex - 1]?.[0] };
}

/** Each gives `{control, read, how}`. `read` gives undefined for a control that was left empty. */
const CONTROLS = {
  text({ value }) {
    const control = textBox(value);
    // A box changes line ends, and that is no edit.
    const first = control.value;
    return { control, read: () => (control.value === first ? value : control.value || (value ? "" : undefined)) };
  },
  number({ value, label }) {
    const control = withValue(el("input", { type: "number", step: "any" }), asText(value));
    function read() {
      if (control.validity.badInput) throw new Error(`${label}: this must be a number, such as 12 or 2.5.`);
      if (!control.value) return undefined;
      return /^-?[1-9]\d*$/.test(control.value) ? parseJson(control.value) : control.valueAsNumber;
    }
    return { control, read };
  },
  date({ value, label }) {
    if (value !== undefined && !DATE.test(value)) return CONTROLS.text({ value });
    const control = withValue(el("input", { type: "date" }), value ?? "");
    function read() {
      if (control.validity.badInput) throw new Error(`${label}: this date is not complete.`);
      return control.value || undefined;
    }
    return { control, read };
  },
  boolean({ value }) {
    // With no value to start from, an empty tick box would answer "no" for somebody who has not looked at it.
    if (value === undefined) return choice([true, false].map((each) => [each, each ? "Yes" : "No"]));
    const control = el("input", { type: "checkbox", checked: value });
    return { control, read: () => control.checked };
  },
  choice: ({ value, choices }) => choice(choices, value),
  list({ value, label }) {
    const isLine = (item) => typeof item === "string" && /^[^[\s](.*\S)?$/.test(item);
    const control = textBox(value?.every(isLine) ? value.join("\n") : asJson(value), "textarea.lines");
    function read() {
      const text = control.value.trim();
      if (text.startsWith("[")) return fromJson(text, label, "list");
      return text ? text.split(/\s*\n\s*/) : value && [];
    }
    return { control, read, how: "One item a line, or a list in JSON." };
  },
  record({ value, label }) {
    const control = textBox(asJson(value), "textarea.code.lines");
    const read = () => (control.value.trim() ? fromJson(control.value, label, "record") : undefined);
    return { control, read, how: 'In JSON, such as {"name": "Ada"}.' };
  },
  json({ value, label }) {
    const control = textBox(asJson(value), "textarea.code.lines");
    return {
      control,
      read: () => (control.value.trim() ? fromJson(control.value, label) : undefined),
      how: "In JSON.",
    };
  },
};

export function labelled(label, control, help) {
  const id = (control.id = `field-${++lastId}`);
  if (help) control.setAttribute("aria-describedby", `${id}-help`);
  const name = el("label", { for: id }, label);
  const parts = control.type === "checkbox" ? el("div", control, name) : [name, control];
  return el("div.field", parts, help && el("p.help", { id: `${id}-help` }, help));
}

/** Of no known kind: text, unless the person says that it is JSON. */
function anyField({ name, label, help, value }, draft) {
  const box = draft.bind(name, textBox(asText(value)));
  const isJson = draft.bind(
    `${name} json`,
    el("input", { type: "checkbox", checked: !["text", "nothing"].includes(typeOf(value)) }),
  );
  const node = labelled(label, box, help);
  node.append(el("label.choice", isJson, "Read it as JSON: a number, list or record"));
  return {
    node,
    read: () => (isJson.checked && box.value.trim() ? fromJson(box.value, label) : box.value || undefined),
  };
}

/** From `{name, label, kind, value, help, required, placeholder, choices}`, gives `{node, read}`. `read` throws what is wrong. */
export function field(given, draft) {
  const spec = { ...given, label: given.label ?? given.name, value: given.value ?? undefined };
  const { name, label, kind, help, required, placeholder } = spec;
  let made;
  if (Object.hasOwn(CONTROLS, kind)) {
    const { control, read, how } = CONTROLS[kind](spec);
    if (placeholder) control.placeholder = placeholder;
    made = { read, node: labelled(label, draft.bind(name, control), [help, how].filter(Boolean).join(" ")) };
  } else made = anyField(spec, draft);
  function read() {
    try {
      const value = made.read();
      if (required && (value === undefined || value === "")) throw new Error(`${label}: this cannot be left empty.`);
      return value;
    } catch (error) {
      made.node.querySelector("textarea, input, select").focus();
      throw error;
    }
  }
  return { node: made.node, read };
}

/** The field for one part of a JSON schema. */
export function fieldFromSchema(name, schema, draft, more) {
  const listed = schema.enum?.map((each) => ({ const: each })) ?? schema.oneOf;
  const choices =
    listed?.every((each) => "const" in each) && listed.map((each) => [each.const, asText(each.title ?? each.const)]);
  const kinds = {
    string: schema.format === "date" ? "date" : "text",
    integer: "number",
    number: "number",
    boolean: "boolean",
    object: "record",
  };
  const type = schema.type ?? (schema.anyOf || schema.oneOf || schema.$ref ? null : "string");
  const isOfTexts = schema.type === "array" && schema.items?.type === "string";
  const kind = choices ? "choice" : isOfTexts ? "list" : (kinds[type] ?? "json");
  const value = schema.default ?? (kind === "boolean" ? false : undefined);
  const shape = (kind === "json" || kind === "record") && `It must fit this schema: ${asText(schema)}`;
  return field({ name, label: schema.title, help: shape || schema.description, kind, value, choices, ...more }, draft);
}

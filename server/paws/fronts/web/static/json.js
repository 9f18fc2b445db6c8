// JSON whose long whole numbers keep every digit. JavaScript would show and send order 9007199254740993 as …992.
const LONG_NUMBER = /\d{16}/;

export function parseJson(text) {
  if (!JSON.rawJSON || !LONG_NUMBER.test(text)) return JSON.parse(text);
  const isInexact = (value) => Number.isInteger(value) && !Number.isSafeInteger(value);
  return JSON.parse(text, (_, value, { source }) => (isInexact(value) ? JSON.rawJSON(source) : value));
}

/** The kind of a value, in the words of a plan. */
export function typeOf(value) {
  if (value === null || value === undefined) return "nothing";
  if (JSON.isRawJSON?.(value)) return "number";
  if (Array.isArray(value)) return "list";
  return { string: "text", object: "record" }[typeof value] ?? typeof value;
}

export function asText(value) {
  return typeof value === "string" ? value : (JSON.stringify(value) ?? "");
}

export function isSame(one, other) {
  return JSON.stringify(one) === JSON.stringify(other);
}

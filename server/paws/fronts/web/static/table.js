// A list of records as a table, a page at a time, and as a CSV or JSON file.
import { counted, el, fill } from "./dom.js";
import { asText, typeOf } from "./json.js";

const ROWS_A_PAGE = 50;
const MOST_COLUMNS = 100;
const FORMULA = /^'*(?:[\t\r]|\s*[=+\-@＝＋－＠])/;
const NEGATIVE_NUMBER = /^-\d[\d.,]*$/;

/** The columns of a list that can be a table. Records whose names are data themselves would leave it mostly empty. */
export function columnsOf(items) {
  const columns = new Set();
  for (const item of items) {
    if (typeOf(item) !== "record") return null;
    for (const name of Object.keys(item)) columns.add(name);
    if (columns.size > Math.max(MOST_COLUMNS, Object.keys(items[0]).length)) return null;
  }
  return columns.size ? [...columns] : null;
}

function cellOf(row, name) {
  return Object.hasOwn(row, name) ? row[name] : null;
}

/** Text that a spreadsheet would run as a formula gets an apostrophe, as in `data.write_csv`. */
function csvCell(value) {
  if (value === null) return "";
  if (typeOf(value) === "number") return asText(value);
  const text = asText(value);
  return `"${FORMULA.test(text) && !NEGATIVE_NUMBER.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

function asCsv(rows, columns) {
  const lines = [columns, ...rows.map((row) => columns.map((name) => cellOf(row, name)))];
  const text = lines.map((line) => `${line.map(csvCell).join(",")}\r\n`).join("");
  // Excel reads UTF-8 only after a byte-order mark, which other programs are better off without.
  return /[^\x00-\x7f]/.test(text) ? `\ufeff${text}` : text;
}

function save(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  el("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** `show` gives the content of a cell. With a `name`, the table can be downloaded under it. */
export function showTable(rows, columns, show, name) {
  const isNumeric = columns.map((column) =>
    rows.every((row) => ["number", "nothing"].includes(typeOf(cellOf(row, column)))),
  );
  const align = (place) => ({ class: isNumeric[place] && "number" });
  const body = el("tbody");
  const head = el(
    "thead",
    el(
      "tr",
      columns.map((column, place) => el("th", { scope: "col", ...align(place) }, column)),
    ),
  );
  const scroller = el("div.scroller", { tabindex: 0, role: "group", "aria-label": "Table" }, el("table", head, body));
  const range = el("span");
  const lastPage = Math.ceil(rows.length / ROWS_A_PAGE) - 1;
  const targets = {
    First: () => 0,
    Previous: () => Math.max(page - 1, 0),
    Next: () => Math.min(page + 1, lastPage),
    Last: () => lastPage,
  };
  const turners = Object.entries(targets).map(([words, target]) => [
    el("button.link", { onclick: () => turn(target()) }, words),
    target,
  ]);
  let page;

  function turn(to) {
    page = to;
    const start = page * ROWS_A_PAGE;
    const shown = rows.slice(start, start + ROWS_A_PAGE);
    const cells = (row) =>
      columns.map((column, place) => el("td", align(place), cellOf(row, column) !== null && show(row[column])));
    fill(
      body,
      shown.map((row) => el("tr", cells(row))),
    );
    const numbers = [start + 1, start + shown.length].map((each) => each.toLocaleString("en"));
    fill(range, lastPage > 0 && `${numbers.join("–")} of `, counted(rows.length, "row"));
    for (const [button, target] of turners) button.ariaDisabled = String(target() === page);
    scroller.scrollTop = 0;
  }

  turn(0);
  const downloads =
    name &&
    el(
      "span.downloads",
      el("button.link", { onclick: () => save(`${name}.csv`, "text/csv", asCsv(rows, columns)) }, "Download CSV"),
      el(
        "button.link",
        { onclick: () => save(`${name}.json`, "application/json", JSON.stringify(rows, null, 2)) },
        "Download JSON",
      ),
    );
  return el(
    "div.table",
    el("div.pager", range, lastPage > 0 && turners.map(([button]) => button), downloads),
    scroller,
  );
}

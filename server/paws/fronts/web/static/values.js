// Showing a value: text as text, records and lists by their parts, and the workspace's files in place.
import { counted, el, fill, folded } from "./dom.js";
import { asText, typeOf } from "./json.js";
import { showMarkdown } from "./markdown.js";
import { columnsOf, showTable } from "./table.js";

const ITEMS_AT_A_TIME = 24;
const FEW_CALLS = 5;
const FEW_COLUMNS = 10;
const LONG_TEXT = 3000;
const DEEPEST_OPEN = 4;
const KINDS = {
  picture: /\.(png|jpe?g|gif|webp|avif|bmp|svg|hei[cf]|tiff?)$/i,
  sound: /\.(wav|mp3|m4a|aac|ogg|opus|flac)$/i,
  film: /\.(mp4|webm|mov)$/i,
  pdf: /\.pdf$/i,
  html: /\.html?$/i,
  markdown: /\.(md|markdown)$/i,
};

export function kindOf(path) {
  return Object.keys(KINDS).find((kind) => KINDS[kind].test(path));
}

function isFile(value) {
  return typeof value?.path === "string" && "size" in value;
}

/**
 * With `files`, from `filesOf`, the workspace's files are shown in place. Without, they are paths like any text.
 * `name` is what a table is downloaded as.
 */
export function showValue(value, files, depth = 0, name = "table") {
  const type = typeOf(value);
  if (type === "nothing") return el("span.quiet", "nothing");
  if (type === "text") {
    const path = files?.within(value);
    return path && /\.\w+$/.test(path) ? showFile(path, files) : showText(value);
  }
  if (type !== "list" && type !== "record") return el("span.text", asText(value));
  const path = isFile(value) && files?.within(value.path);
  if (path) return showFile(path, files, value);
  const size = Object.keys(value).length;
  if (!size) return el("span.quiet", "empty");
  if (depth >= DEEPEST_OPEN) return folded(counted(size, "item"), () => showValue(value, files, 0, name));
  if (type === "record") return showFields(value, files, depth + 1);
  const [first] = value;
  const ofFiles = (isFile(first) || typeof first === "string") && files?.within(first.path ?? first);
  const columns = !ofFiles && columnsOf(value);
  const showCell = (cell) => showValue(cell, files, DEEPEST_OPEN - 1);
  if (columns) return showTable(value, columns, showCell, files?.canDownload && name);
  return inPages(el(ofFiles ? "ol.gallery" : "ol.items"), value, (item) => el("li", showValue(item, files, depth + 1)));
}

export function showFields(fields, files, depth = 0) {
  const field = ([name, value]) => el("div", el("dt", name), el("dd", showValue(value, files, depth, name)));
  return inPages(el("dl.fields"), Object.entries(fields), field);
}

/**
 * Calls that are yet to be made, as `{step, tool, arguments}`, or with an `error` where one cannot be.
 * Many that are alike make a table, which can be downloaded if it has a `name`.
 */
export function showCalls(calls, name) {
  const shown = (call) =>
    el(
      "li",
      el("div", el("code", call.tool), " ", el("span.quiet", `step ${call.step}`)),
      call.error
        ? el("p.problem", call.error)
        : Object.keys(call.arguments).length > 0 && showFields(call.arguments, null, 1),
    );
  const asList = () => inPages(el("ol.items.calls"), calls, shown);
  if (calls.length <= FEW_CALLS) return asList();
  const tally = Map.groupBy(calls, ({ tool }) => tool);
  const totals = [...tally].map(([tool, { length }]) => `${length.toLocaleString("en")} × ${tool}`).join(", ");
  const rows = calls.map(({ step, tool, error, arguments: given }) => ({
    "(step)": step,
    "(tool)": tool,
    ...(error && { "(error)": error }),
    ...given,
  }));
  const columns = columnsOf(rows);
  const showCell = (cell) => showValue(cell, null, DEEPEST_OPEN - 1);
  return [
    el("p.quiet", `In all: ${totals}.`),
    columns?.length <= FEW_COLUMNS ? showTable(rows, columns, showCell, name) : asList(),
  ];
}

/** The name that a file had in the browser, if `path` is where the page uploaded it to. */
export function uploadedAs(path) {
  return typeof path === "string" && path.match(/[\\/]workspace[\\/]uploads[\\/][a-z0-9]+[\\/]([^\\/]+)$/)?.[1];
}

export function showText(text) {
  if (text.length <= LONG_TEXT) return text ? el("span.text", text) : el("span.quiet", "empty text");
  const node = el("span.text", text.slice(0, LONG_TEXT), "… ");
  node.append(el("button.link", { onclick: () => fill(node, text) }, `Show all ${counted(text.length, "character")}`));
  return node;
}

function inPages(list, items, show) {
  const more = el("button.link", { onclick: () => addPage(4 * ITEMS_AT_A_TIME) });
  function addPage(size) {
    list.append(...items.slice(list.children.length, list.children.length + size).map(show));
    more.hidden = list.children.length === items.length;
    fill(more, `Show more (${(items.length - list.children.length).toLocaleString("en")} left)`);
  }
  addPage(ITEMS_AT_A_TIME);
  return more.hidden ? list : el("div", list, more);
}

export function showFile(path, files, record) {
  const url = files.url(path);
  const isThumbnail = url?.startsWith("data:");
  const kind = isThumbnail ? "picture" : kindOf(path);
  const name =
    url && !isThumbnail ? el("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, path) : el("span", path);
  const facts = record && folded(factsOf(record), () => showFields(record));
  const saving = { href: `${url}&download`, download: path.split("/").at(-1), "aria-label": `Download ${path}` };
  const download = url && !isThumbnail && el("a.button.small", saving, "Download");
  const preview = url && kind && PREVIEWS[kind](url, path, files);
  // An argument may name a file that is yet to be made.
  if (preview) preview.addEventListener("error", () => preview.remove());
  return el("figure.file", { "data-kind": preview ? kind : "other" }, preview, el("figcaption", name, facts, download));
}

const PREVIEWS = {
  picture: (src, alt) => el("img", { src, alt, loading: "lazy" }),
  sound: (src, name) => el("audio", { src, controls: true, preload: "metadata", "aria-label": name }),
  film: (src, name) => el("video", { src, controls: true, preload: "metadata", playsinline: true, "aria-label": name }),
  pdf: (src, title) =>
    navigator.pdfViewerEnabled && el("iframe", { src: `${src}#navpanes=0&view=Fit`, title, loading: "lazy" }),
  html: (src, title) => el("iframe", { sandbox: "", src, title, loading: "lazy" }),
  markdown: (_, path, files) => showMarkdown(path, files),
};

function factsOf({ size, width, height, duration, pages }) {
  const [amount, unit] = size >= 1e6 ? [size / 1e6, "MB"] : size >= 1e3 ? [size / 1e3, "kB"] : [size, "bytes"];
  const facts = [
    Number.isFinite(width) && Number.isFinite(height) && `${width} × ${height}`,
    Number.isFinite(duration) && `${duration.toFixed(1)} s`,
    Number.isFinite(pages) && counted(pages, "page"),
    Number.isFinite(amount) && `${Number(amount.toPrecision(3))} ${unit}`,
  ];
  return facts.filter(Boolean).join(" · ") || "More";
}

/** `version` keeps a file that an attempt has written anew from being shown as it was before. */
export function filesOf(workspace, source, version) {
  const root = `${workspace.replaceAll("\\", "/")}/`;
  return {
    within(absolute) {
      const path = absolute.length < 1000 ? absolute.replaceAll("\\", "/") : "";
      const inside = path.startsWith(root) && !path.includes("\n") && !path.split("/").includes("..");
      return inside ? path.slice(root.length) : null;
    },
    url: (path) => source.fileUrl(path, version),
    markdown: (path) => source.markdown(path),
    canDownload: source?.canDownload,
  };
}

// A Markdown file, built from the tree that the server makes of it. It loads nothing from elsewhere.
import { el, fill } from "./dom.js";

const PLAIN = /^(p|blockquote|ul|li|pre|code|em|strong|s|hr|br|table|thead|tbody|tr|th|td)$/;
const SITE = "https://workspace.invalid";

/** The path in the workspace that an address in the file at `path` stands for, if it does. */
function inWorkspace(address, path) {
  try {
    const url = new URL(address, `${SITE}/${path.split("/").map(encodeURIComponent).join("/")}`);
    return url.origin === SITE && decodeURIComponent(url.pathname.slice(1));
  } catch {
    return false;
  }
}

export function showMarkdown(path, files) {
  function build(node) {
    if (typeof node === "string") return node;
    const { tag, href, src, start } = node;
    const children = node.children.map(build);
    if (tag === "a") {
      const own = inWorkspace(href, path);
      const target = own ? files.url(own) : /^(https?|mailto):/i.test(href) && href;
      return el("a", { href: target, title: href, target: "_blank", rel: "noopener noreferrer" }, children);
    }
    if (tag === "img") {
      const [own, alt] = [inWorkspace(src, path), el("span", children).textContent];
      return own ? el("img", { src: files.url(own), alt }) : el("span.quiet", `[Picture not loaded: ${alt || src}]`);
    }
    // Its headings rank below the page's own.
    if (/^h\d$/.test(tag)) return el(`h${Math.min(Number(tag[1]) + 3, 6)}`, children);
    return tag === "ol" ? el("ol", { start }, children) : el(PLAIN.test(tag) ? tag : "span", children);
  }

  const node = el("div.markdown", { tabindex: 0, role: "group", "aria-label": path, hidden: true });
  files.markdown(path).then(
    (tree) => (fill(node, tree.map(build)).hidden = false),
    (error) => (fill(node, el("span.quiet", error.message)).hidden = error.code === "unknown_file"),
  );
  return node;
}

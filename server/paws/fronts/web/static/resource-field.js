// The field for a plan's resource: files or a folder from this browser, or paths and links that PAWS can reach.
import { call, newId } from "./api.js";
import { problemLine } from "./controls.js";
import { counted, el, fill } from "./dom.js";
import { labelled, textBox } from "./fields.js";
import { uploadedAs } from "./values.js";

const NAMES_SHOWN = 5;

/** Files are uploaded as soon as they are chosen, so that the draft can keep them through a reload. */
export function resourceField({ name, help, value, required, placeholder, default: usual }, draft, largestBytes) {
  const many = usual === null ? null : Array.isArray(usual);
  const earlier = [value ?? []].flat();
  const wasUploaded = earlier.length > 0 && earlier.every(uploadedAs);
  const first = wasUploaded ? "" : earlier.join("\n");
  const typed = draft.bind(name, textBox(first, "textarea.code"));
  typed.placeholder = placeholder || "Or type a path or a link";
  const [chosen, problem, key] = [el("div.chosen", { "aria-live": "polite" }), problemLine(), `${name} uploaded`];
  if (wasUploaded && draft.get(key) === undefined) draft.set(key, earlier);
  let uploading = Promise.resolve();

  function show() {
    const names = draft.get(key)?.map((path) => uploadedAs(path));
    const rest = names?.length > NAMES_SHOWN && ` and ${names.length - NAMES_SHOWN} more`;
    const remove = el(
      "button.link",
      { onclick: () => keep(null), "aria-label": `Remove what was chosen for ${name}` },
      "Remove",
    );
    fill(chosen, names && [el("span", names.slice(0, NAMES_SHOWN).join(", "), rest), " ", remove]);
    typed.hidden = Boolean(names);
  }

  function keep(paths) {
    draft.set(key, paths);
    show();
  }

  async function upload(files) {
    const [batch, paths] = [newId(), new Set()];
    fill(problem);
    try {
      // A browser reads the server's own refusal only after it has sent the whole file.
      const large = files.find(({ size }) => size > largestBytes);
      if (large) throw new Error(`${large.name} is too large to upload. Put it where PAWS runs, and type its path.`);
      for (const [done, file] of files.entries()) {
        fill(chosen, `Uploading ${done + 1} of ${counted(files.length, "file")}…`);
        const query = new URLSearchParams({
          batch,
          name: file.webkitRelativePath || file.name,
          modified: file.lastModified / 1000,
        });
        paths.add((await call(`uploads?${query}`, file)).path);
      }
      keep([...paths]);
    } catch (error) {
      show();
      fill(problem, error.message);
      throw error;
    }
  }

  function chooser(words, attributes) {
    const input = el("input", { type: "file", "aria-label": `${words} for ${name}`, ...attributes });
    input.addEventListener("change", () => {
      const files = [...input.files];
      input.value = "";
      if (!files.length) return;
      // A start that waits for this upload fails with it. A later one goes by what the field then shows.
      const mine = (uploading = uploading.catch(() => {}).then(() => upload(files)));
      mine.catch(() => uploading === mine && (uploading = Promise.resolve()));
    });
    return el("label.button.chooser", input, words);
  }

  const node = labelled(name, typed, help);
  const files = chooser(many === false ? "Choose a file" : "Choose files", { multiple: many !== false });
  typed.before(el("div.buttons", files, chooser("Choose a folder", { webkitdirectory: true }), chosen));
  node.append(problem);
  show();
  return {
    node,
    async read() {
      await uploading;
      if (!draft.get(key) && typed.value === first && first) return value;
      // Windows puts a copied path in quotes.
      const paths =
        draft.get(key) ??
        typed.value
          .split("\n")
          .map((line) => line.trim().replace(/^"(.*)"$/, "$1"))
          .filter(Boolean);
      if (required && !paths.length) throw new Error(`${name}: choose a file or a folder, or type its path.`);
      return many || paths.length > 1 ? (paths.length ? paths : undefined) : paths[0];
    },
  };
}

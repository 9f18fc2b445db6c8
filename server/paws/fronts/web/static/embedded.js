// The MCP App: the run view, fed by PAWS's ordinary tools through the host.
import { el, fill } from "./dom.js";
import { connect, request } from "./host.js";
import { RunView } from "./run.js";
import { followTrial } from "./trial.js";
import { filesOf } from "./values.js";

const main = document.querySelector("main");
let leaving = new AbortController();

function dataOf({ structuredContent, content = [] }) {
  const text = content.find(({ type }) => type === "text")?.text ?? "";
  try {
    return structuredContent ?? JSON.parse(text);
  } catch {
    return { error: { message: text } };
  }
}

/** As [path in the workspace, address]. */
function thumbnailsIn(result) {
  const files = filesOf(dataOf(result).workspace ?? "");
  return (result.content ?? [])
    .filter(({ type, _meta }) => type === "image" && _meta?.["paws/path"])
    .map(({ data, _meta }) => [files.within(_meta["paws/path"]), `data:image/jpeg;base64,${data}`]);
}

function sourceFor(run_id) {
  const seen = new Map();
  const thumbnails = new Map();
  const visit = Math.random().toString(36).slice(2);
  async function call(name, given) {
    const result = await request("tools/call", { name, arguments: given });
    if (result.isError) throw new Error(dataOf(result).error?.message ?? "The call failed.");
    for (const [path, url] of thumbnailsIn(result)) thumbnails.set(path, url);
    return dataOf(result);
  }
  async function effects(id) {
    const all = [];
    for (;;) {
      const { effects: page, effects_total } = await call("get_status", { run_id: id, after_effect: all.length });
      all.push(...page);
      if (!page.length || all.length >= effects_total) return all;
    }
  }
  return {
    isHuman: false,
    pollMs: (state) => (state === "waiting" ? 5000 : 1500),
    async news(after) {
      const { events = [], ...status } = await call("get_status", { run_id, after_event: after });
      for (const event of events) seen.set(event.seq, event);
      return { status, events };
    },
    events: async (seqs) => seqs.map((seq) => seen.get(seq)),
    answer: (ids, answer) => call("approve", { run_id, question_id: ids.join(","), ...answer, wait_seconds: 0 }),
    cancel: () => call("cancel_workflow", { run_id }),
    effects,
    async rerun(redo) {
      const request = { from_run: run_id, redo, request_id: `app ${visit} ${redo}`, wait_seconds: 0 };
      return (await call("run_workflow", request)).run_id;
    },
    async tryRedo(address, signal) {
      const request = { from_run: run_id, redo: [address], dry_run: true, wait_seconds: 0 };
      const trial = { run_id: (await call("run_workflow", request)).run_id };
      const [status, cancel] = ["get_status", "cancel_workflow"].map((tool) => () => call(tool, trial));
      return followTrial({ status, effects, cancel }, signal);
    },
    open: showRun,
    fileUrl: (path) => thumbnails.get(path),
  };
}

function showRun(runId) {
  leaving.abort();
  leaving = new AbortController();
  fill(main, new RunView(sourceFor(runId), leaving.signal).node);
}

function showResult(result) {
  const { run_id, runs, error, diagnostics = [] } = dataOf(result);
  if (run_id) return showRun(run_id);
  const choice = (run) =>
    el("li", el("button.link", { onclick: () => showRun(run.run_id) }, run.title), ` ${run.state}`);
  const faults = [error, ...diagnostics].map(
    (each) => each && el("p.problem", each.line && `Line ${each.line}: `, each.message),
  );
  fill(main, faults, runs && (runs.length ? el("ul", runs.map(choice)) : el("p.quiet", "There are no runs yet.")));
}

function showTheme({ theme }) {
  if (theme === "light" || theme === "dark") document.documentElement.dataset.theme = theme;
}

await connect(showTheme, {
  "ui/notifications/tool-result": showResult,
  "ui/notifications/tool-cancelled": () =>
    main.querySelector("[data-run-state]") || fill(main, el("p.quiet", "The call was cancelled.")),
  "ui/resource-teardown": () => leaving.abort(),
});

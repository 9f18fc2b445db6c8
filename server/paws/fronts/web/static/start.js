// Starting a run: the list of workflows, and a form made from a plan's inputs.
import { showAol } from "./aol.js";
import { call, newId, runHref } from "./api.js";
import { acting, problemLine } from "./controls.js";
import { el, fill, folded } from "./dom.js";
import { Draft } from "./drafts.js";
import { field } from "./fields.js";
import { asText, isSame } from "./json.js";
import { resourceField } from "./resource-field.js";

function loading(path, build) {
  const node = el("div");
  call(path).then(
    (data) => fill(node, build(data)),
    (error) => fill(node, el("p.notice", { role: "alert" }, error.message)),
  );
  return node;
}

export function workflowList() {
  const card = ({ name, title, about }) =>
    el(
      "li",
      el(
        "a",
        { href: `#start=${encodeURIComponent(name)}` },
        el("strong", title),
        el("span.about", about),
        el("code.quiet", name),
      ),
    );
  const group = (heading, workflows, ifNone) =>
    (workflows.length > 0 || ifNone) &&
    el(
      "section",
      { "aria-label": heading },
      el("h2", heading),
      workflows.length ? el("ol.workflows", workflows.map(card)) : ifNone,
    );
  const advice = el(
    "p.quiet",
    "None yet. After a run has succeeded, ",
    el("code", "paws save RUN NAME"),
    " keeps its plan here.",
  );
  return loading("workflows", (workflows) => [
    el("h1", "Start a workflow"),
    group(
      "Your workflows",
      workflows.filter(({ shipped }) => !shipped),
      advice,
    ),
    group(
      "Comes with PAWS",
      workflows.filter(({ shipped }) => shipped),
    ),
  ]);
}

function form(path, { title, about, aol, inputs, largest_upload }, note) {
  document.title = `${title} · PAWS`;
  const [draft, problem] = [new Draft(path), problemLine()];
  const fields = inputs.map((input) => {
    const help = [input.required && "Required.", input.help].filter(Boolean).join(" ");
    // Text and lists can really be empty. Any other field that is emptied gets its default back.
    const fallsBack = input.default !== null && input.default.length !== 0 && !["text", "list"].includes(input.kind);
    const spec = { ...input, help, placeholder: fallsBack && `If empty: ${asText(input.default)}` };
    return input.kind === "resource" ? resourceField(spec, draft, largest_upload) : field(spec, draft);
  });
  let last = null;

  async function start(dry_run) {
    const given = {};
    for (const [place, { name, value }] of inputs.entries()) {
      const typed = (await fields[place].read()) ?? null;
      if (!isSame(typed, value)) given[name] = typed;
    }
    // The same request again, after a lost reply, gives the same run.
    const request = { inputs: given, dry_run };
    if (!isSame(request, last?.request)) last = { request, request_id: `page ${newId()}` };
    const { run_id } = await call(path, { ...request, request_id: last.request_id });
    // After a dry run, the reader may come back to change one thing.
    if (!dry_run) draft.discard();
    location.hash = runHref(run_id);
  }

  return el(
    "div.start",
    el("h1", title),
    about && el("p.quiet.text", about),
    note,
    el(
      "div.form.card",
      fields.length ? fields.map(({ node }) => node) : el("p.quiet", "It takes no inputs."),
      el(
        "div.buttons",
        acting("button", "Dry run", problem, () => start(true)),
        acting("button.primary", "Start", problem, () => start(false)),
      ),
      problem,
      el("p.help", "A dry run lists the calls that would have an effect, and sends none of them."),
    ),
    folded("The plan", () => showAol(aol)),
  );
}

export function startForm(name) {
  const path = `workflows/${encodeURIComponent(name)}`;
  return loading(path, (data) => form(path, data));
}

export function againForm(runId) {
  const path = `runs/${encodeURIComponent(runId)}/again`;
  const link = el("a", { href: runHref(runId) }, runId);
  const words = [
    "This starts afresh with the plan of ",
    link,
    ". Nothing is reused, so whatever has been sent, paid or changed before is done again.",
  ];
  return loading(path, (data) => form(path, data, el("p.callout", { "data-state": "asking" }, words)));
}

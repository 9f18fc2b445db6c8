// The list of runs: those that wait for the reader first, then the others, newest first.
import { call, runHref } from "./api.js";
import { badge, keepCalling, meter, stepsDone } from "./controls.js";
import { arrange, counted, el, refill } from "./dom.js";
import { asText } from "./json.js";
import { messageOf } from "./question-text.js";
import { runFilters } from "./run-filters.js";
import { moment, took } from "./times.js";

const RUNS_AT_A_TIME = 100;
const POLL_MS = 1500;
const POLL_MS_WHILE_FILTERED = 5000; // a filter may have to read every run

/** A file is known by its name. */
function inShort(value) {
  if (Array.isArray(value)) return value.map(inShort).join(", ");
  return asText(value).replace(/^(\/|[A-Z]:\\).*[\\/](?=.)/, "");
}

function givenTo({ inputs, resources }) {
  return { ...inputs, ...(resources.length > 0 && { files: resources }) };
}

/** For each run, what it was given, starting with what differs among the runs of its workflow. */
function distinctions(runs) {
  const values = new Map();
  const keyOf = ({ title }, name) => JSON.stringify([title, name]);
  for (const run of runs)
    for (const [name, value] of Object.entries(givenTo(run)))
      values.set(keyOf(run, name), (values.get(keyOf(run, name)) ?? new Set()).add(asText(value)));
  return runs.map((run) =>
    Object.entries(givenTo(run))
      .sort(([a], [b]) => values.get(keyOf(run, b)).size - values.get(keyOf(run, a)).size)
      .map(([name, value]) => `${name}: ${inShort(value)}`)
      .join(" · "),
  );
}

function rowOf(run, given) {
  const { run_id, title, open_questions, warnings, created, ended, error, from_run, dry_run, trigger } = run;
  const tags = [
    dry_run && "dry run",
    from_run && (run.redo?.length ? `redo of ${run.redo.join(", ")}` : "builds on a run"),
    trigger && `trigger: ${trigger}`,
  ];
  const counts = [
    open_questions > 0 && counted(open_questions, "question"),
    warnings > 0 && counted(warnings, "warning"),
  ];
  return [
    el(
      "span.name",
      el(
        "span",
        el("strong", title),
        tags.map((tag) => tag && el("span.tag", tag)),
      ),
      given && el("span.line", given),
      run.question && el("span.line.asked", messageOf(run.question)),
      run.state === "failed" && el("span.line.problem", error),
      el("span.quiet", moment(created), ended && ` · ${took(created, ended)}`, el("span.id", " · ", run_id)),
    ),
    el(
      "span.standing",
      badge(run),
      counts.map((words) => words && el("span", words)),
    ),
    el("span.amount", meter(run), el("span.quiet", stepsDone(run.progress))),
  ];
}

function group(heading) {
  const list = el("ol.runs");
  const node = el("section", { "aria-label": heading, hidden: true }, el("h2", heading), list);
  return {
    node,
    show(rows) {
      arrange(list, rows);
      node.hidden = !rows.length;
    },
  };
}

export function runList(place, signal) {
  const notice = el("p.notice", { role: "alert" });
  const [waiting, others] = [group("Waiting for you"), group("Recent runs")];
  const more = el("button", { hidden: true, onclick: () => widen(limit + RUNS_AT_A_TIME) }, "Show earlier runs");
  const advice = el(
    "p",
    "Ask your agent to use PAWS, or ",
    el("a", { href: "#start" }, "start a workflow"),
    ". The run will appear here.",
  );
  const empty = el("div.empty", { hidden: true }, el("h2", "No runs yet"), advice);
  const unmatched = el(
    "div.empty",
    { hidden: true },
    el("h2", "No run matches"),
    el("p", el("a", { href: "#" }, "Clear the filters")),
  );
  const filters = runFilters(place, () => widen(RUNS_AT_A_TIME));
  let left = history.state;
  let limit = left?.limit ?? RUNS_AT_A_TIME;
  let rows = new Map();

  function widen(to) {
    limit = to;
    refresh();
  }

  function newRow(runId) {
    const remember = () => history.replaceState({ limit, runId, top: row.getBoundingClientRect().top }, "");
    const row = el("li", el("a", { href: runHref(runId), onclick: remember }));
    return row;
  }

  /** By the row that was opened, since runs may have come or moved meanwhile. */
  function returnToPlace() {
    const row = rows.get(left?.runId);
    if (row) scrollBy(0, row.getBoundingClientRect().top - left.top);
    row?.firstChild.focus({ preventScroll: true });
    left = null;
  }

  async function update() {
    const query = filters.query();
    const found = await call(`runs?limit=${limit}&${query}`);
    if (signal.aborted) return Infinity;
    const { runs } = found;
    rows = new Map(runs.map(({ run_id }) => [run_id, rows.get(run_id) ?? newRow(run_id)]));
    distinctions(runs).forEach((given, at) =>
      refill(rows.get(runs[at].run_id).firstChild, [runs[at], given], () => rowOf(runs[at], given)),
    );
    const needsSomebody = (run) => run.open_questions > 0 || run.stalled;
    waiting.show(runs.filter(needsSomebody).map(({ run_id }) => rows.get(run_id)));
    others.show(runs.filter((run) => !needsSomebody(run)).map(({ run_id }) => rows.get(run_id)));
    const isFiltered = query.size > 0;
    filters.node.hidden = !isFiltered && !runs.length;
    empty.hidden = isFiltered || runs.length > 0;
    unmatched.hidden = !isFiltered || runs.length > 0;
    more.hidden = !found.more;
    returnToPlace();
    return isFiltered ? POLL_MS_WHILE_FILTERED : POLL_MS;
  }

  const refresh = keepCalling(update, notice, signal);
  const heading = el("div.headline", el("h1", "Runs"));
  return el("div.run-list", notice, heading, filters.node, waiting.node, others.node, empty, unmatched, more);
}

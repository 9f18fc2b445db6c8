// The list of runs, newest first.
import { badge, keepCalling, meter, stepsDone } from "./controls.js";
import { arrange, counted, el, refill } from "./dom.js";

const RUNS_AT_A_TIME = 100;
const POLL_MS = 1500;

function rowOf({ run_id, title, state, progress, open_questions, created }) {
  const when = new Date(created).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return [
    el("span.name", el("strong", title), el("span.quiet", el("time", { datetime: created }, when), " · ", run_id)),
    el("span.standing", badge(state), open_questions > 0 && el("span", counted(open_questions, "question"))),
    el("span.amount", meter(progress, state), el("span.quiet", stepsDone(progress))),
  ];
}

export function runList(fetchRuns, signal) {
  const notice = el("p.notice", { role: "alert" });
  const list = el("ol.runs");
  const more = el("button", { hidden: true }, "Show earlier runs");
  const advice = el(
    "p",
    "Ask your agent to use PAWS, or start one with ",
    el("code", "paws run FILE"),
    ". It will appear here.",
  );
  const empty = el("div.empty", { hidden: true }, el("h2", "No runs yet"), advice);
  let limit = RUNS_AT_A_TIME;
  let rows = new Map();

  async function update() {
    const { runs } = await fetchRuns(limit);
    const newRow = (id) => el("li", el("a", { href: `#run=${encodeURIComponent(id)}` }));
    rows = new Map(runs.map(({ run_id }) => [run_id, rows.get(run_id) ?? newRow(run_id)]));
    for (const run of runs) refill(rows.get(run.run_id).firstChild, run, () => rowOf(run));
    arrange(list, [...rows.values()]);
    empty.hidden = runs.length > 0;
    more.hidden = runs.length < limit;
    return POLL_MS;
  }

  const refresh = keepCalling(update, notice, signal);
  more.addEventListener("click", () => {
    limit += RUNS_AT_A_TIME;
    refresh();
  });
  return el("div", notice, el("h1", "Runs"), list, empty, more);
}

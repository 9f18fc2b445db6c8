// The triggers: when each starts its workflow next, how its last run went, and a button to pause it.
import { call, runHref } from "./api.js";
import { acting, badge, keepCalling, problemLine } from "./controls.js";
import { arrange, counted, el, fill, refill } from "./dom.js";
import { asText } from "./json.js";
import { moment } from "./times.js";

const POLL_MS = 3000;
const WITHOUT_A_RUN = {
  queued: "Queued",
  skipped: "Skipped",
  not_started: "Could not start",
  pruned: "Its run was pruned",
};
const IF_NOT_ACTIVE = { paused: "Paused", unapproved: "Not approved yet" };

function lastOutcome({ last_outcome, last_run_id, last_time }) {
  if (!last_outcome) return el("span.quiet", "It has not run yet");
  const words = WITHOUT_A_RUN[last_outcome] ?? badge({ state: last_outcome });
  return [
    last_run_id && last_outcome !== "pruned" ? el("a", { href: runHref(last_run_id) }, words) : el("span", words),
    last_time && el("span.quiet", moment(last_time)),
  ];
}

function rowOf(trigger) {
  const { name, workflow, when, state, reason, inputs, next_time, queued, last_error } = trigger;
  const given = Object.entries(inputs).map(([input, value]) => `${input}: ${asText(value)}`);
  return [
    el(
      "div.name",
      el("span", el("strong", name), IF_NOT_ACTIVE[state] && el("span.tag", IF_NOT_ACTIVE[state])),
      el("span", el("a", { href: `#start=${encodeURIComponent(workflow)}` }, workflow), ` · ${when}`),
      given.length > 0 && el("span.quiet", given.join(" · ")),
      next_time && el("span.quiet", "Next: ", moment(next_time), " in your time"),
      queued > 0 && el("span.quiet", `${counted(queued, "run")} queued`),
      reason && el("span.quiet", reason),
      last_error && el("span.problem", last_error),
    ),
    el("div.standing", lastOutcome(trigger)),
  ];
}

export function triggerList(signal) {
  const notice = el("p.notice", { role: "alert" });
  const list = el("ol.runs.triggers");
  const noDaemon = el(
    "p.callout",
    { "data-state": "asking", hidden: true },
    "No daemon is running, so no trigger starts anything. Run ",
    el("code", "paws daemon"),
    ", or ",
    el("code", "paws service install"),
    " to keep one running.",
  );
  const advice = el(
    "p",
    "A trigger starts a saved workflow on a schedule, for a new file, or from a webhook. Ask your agent for one, or see ",
    el("code", "paws trigger add --help"),
    ".",
  );
  const empty = el("div.empty", { hidden: true }, el("h2", "No triggers yet"), advice);
  let rows = new Map();

  /** The button stays through each change, and so keeps the focus. */
  function newRow(name) {
    const [about, problem] = [el("div.about"), problemLine()];
    let action;
    const note = el("p.form");
    const button = acting("button", "", problem, async () => {
      const { token } = await call(`triggers/${encodeURIComponent(name)}/${action}`, {}).finally(refresh);
      if (token) fill(note, "The webhook's token, which is shown only this once:", el("code", token));
    });
    return {
      node: el("li", about, button, problem, note),
      show(trigger) {
        refill(about, trigger, () => rowOf(trigger));
        action = trigger.paused ? "resume" : "pause";
        button.hidden = trigger.state === "unapproved";
        button.textContent = trigger.paused ? "Resume" : "Pause";
        button.ariaLabel = `${button.textContent} ${name}`;
      },
    };
  }

  async function update() {
    const { triggers, daemon } = await call("triggers");
    rows = new Map(triggers.map(({ name }) => [name, rows.get(name) ?? newRow(name)]));
    for (const trigger of triggers) rows.get(trigger.name).show(trigger);
    arrange(
      list,
      [...rows.values()].map(({ node }) => node),
    );
    list.hidden = !triggers.length;
    empty.hidden = triggers.length > 0;
    noDaemon.hidden = daemon || !triggers.length;
    return POLL_MS;
  }

  const refresh = keepCalling(update, notice, signal);
  return el("div", notice, el("h1", "Triggers"), el("section", noDaemon, list), empty);
}

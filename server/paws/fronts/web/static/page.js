// The page: shows what the address names, such as `#run=…&question=…`, `#start=…` or the list and its filters.
import { sourceFor } from "./api.js";
import { fill } from "./dom.js";
import { runList } from "./run-list.js";
import { RunView } from "./run.js";
import { signIn } from "./session.js";
import { againForm, startForm, workflowList } from "./start.js";
import { triggerList } from "./trigger-list.js";

const main = document.querySelector("main");
let leaving = new AbortController();

function showRun(runId, question, signal) {
  const view = new RunView(sourceFor(runId), signal, (status) => {
    document.title = `${status.open_questions ? `(${status.open_questions}) ` : ""}${status.title} · PAWS`;
    if (question) view.questions.focus(question);
    question = null;
  });
  return view.node;
}

/** Gives the link in the bar that the view belongs under, and the view. */
function viewAt(place, signal) {
  if (place.get("run")) return [null, showRun(place.get("run"), place.get("question"), signal)];
  if (place.get("again")) return [null, againForm(place.get("again"))];
  if (place.has("start")) return ["#start", place.get("start") ? startForm(place.get("start")) : workflowList()];
  if (place.has("triggers")) return ["#triggers", triggerList(signal)];
  return ["#", runList(place, signal)];
}

async function navigate() {
  if (location.hash.includes("token=")) await signIn();
  leaving.abort();
  leaving = new AbortController();
  document.title = "PAWS";
  const [section, view] = viewAt(new URLSearchParams(location.hash.slice(1)), leaving.signal);
  for (const link of document.querySelectorAll(".sections a"))
    link.ariaCurrent = link.getAttribute("href") === section ? "page" : null;
  fill(main, view).focus({ preventScroll: true });
  scrollTo(0, 0);
}

// Views arrive after the browser would have scrolled, so the list finds its own place again.
history.scrollRestoration = "manual";
addEventListener("hashchange", navigate);
await navigate();

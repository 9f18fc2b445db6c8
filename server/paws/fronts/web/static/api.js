// The page's source of runs: the server that it came from.
import { parseJson } from "./json.js";
import { credentials } from "./session.js";
import { followTrial } from "./trial.js";

const EVENTS_A_REQUEST = 200;

/** With a `body`, a file or anything that is JSON, it is a change, and so carries the token. */
export async function call(path, body) {
  const sending = body && {
    method: "POST",
    body: body instanceof Blob ? body : JSON.stringify(body),
    headers: credentials(),
  };
  const reply = await fetch(`api/${path}`, sending).catch(() => {
    throw new Error("PAWS is not answering. Runs go on without the page; `paws ui` brings it back.");
  });
  const data = await reply
    .text()
    .then(parseJson)
    .catch(() => null);
  if (reply.ok) return data;
  const message = data?.error?.message ?? `PAWS answered with status ${reply.status}.`;
  throw Object.assign(new Error(message), { code: data?.error?.code });
}

export function newId() {
  return [...crypto.getRandomValues(new Uint32Array(3))]
    .map((each) => each.toString(36))
    .join("")
    .padEnd(8, "0");
}

export function runHref(runId) {
  return `#run=${encodeURIComponent(runId)}`;
}

export function sourceFor(runId) {
  const at = (id) => `runs/${encodeURIComponent(id)}`;
  const [run, visit] = [at(runId), newId()];
  const inUrl = (path) => path.toWellFormed().split("/").map(encodeURIComponent).join("/");
  const effects = (id) => call(`${at(id)}/effects`);
  return {
    isHuman: true,
    canDownload: true,
    pollMs: (state) => (state === "waiting" ? 700 : 300),
    news: (after) => call(`${run}?after=${after}`),
    async events(seqs) {
      const events = [];
      for (let start = 0; start < seqs.length; start += EVENTS_A_REQUEST)
        events.push(...(await call(`${run}/events?seq=${seqs.slice(start, start + EVENTS_A_REQUEST).join("&seq=")}`)));
      return events;
    },
    effects,
    undos: () => call(`${run}/undos`),
    offspring: async () => (await call(`runs?${new URLSearchParams({ from_run: runId })}`)).runs.reverse(),
    hasPlanner: async () => (await call("planner")).configured,
    markdown: (path) => call(`${run}/markdown/${inUrl(path)}`),
    answer: (question_ids, answer) => call(`${run}/answer`, { question_ids, ...answer }),
    cancel: () => call(`${run}/cancel`, {}),
    resume: () => call(`${run}/resume`, {}),
    // Asking twice, after a lost reply, gives the same run.
    rerun: async (redo) => (await call(`${run}/redo`, { redo, request_id: `page ${visit} ${redo}` })).run_id,
    async tryRedo(address, signal) {
      const { run_id } = await call(`${run}/redo`, { redo: [address], dry_run: true, request_id: `page ${newId()}` });
      const status = () => call(`${at(run_id)}/status`);
      return followTrial({ status, effects, cancel: () => call(`${at(run_id)}/cancel`, {}) }, signal);
    },
    href: runHref,
    againHref: `#again=${encodeURIComponent(runId)}`,
    open: (other) => (location.hash = runHref(other)),
    fileUrl: (path, version) => `files/${encodeURIComponent(runId)}/${inUrl(path)}?v=${version}`,
  };
}

// The page's source of runs: the server that it came from.
import { credentials } from "./session.js";

const EVENTS_A_REQUEST = 200;

async function call(path, body) {
  const sending = body && { method: "POST", body: JSON.stringify(body), headers: credentials() };
  const reply = await fetch(`api/${path}`, sending).catch(() => {
    throw new Error("PAWS is not answering. Runs go on without the page; `paws ui` brings it back.");
  });
  const data = await reply.json().catch(() => null);
  if (!reply.ok) throw new Error(data?.error?.message ?? `PAWS answered with status ${reply.status}.`);
  return data;
}

export function fetchRuns(limit) {
  return call(`runs?limit=${limit}`);
}

export function sourceFor(runId) {
  const id = encodeURIComponent(runId);
  const visit = Math.random().toString(36).slice(2);
  return {
    isHuman: true,
    pollMs: (state) => (state === "waiting" ? 700 : 300),
    news: (after) => call(`runs/${id}?after=${after}`),
    async events(seqs) {
      const events = [];
      for (let start = 0; start < seqs.length; start += EVENTS_A_REQUEST) {
        events.push(
          ...(await call(`runs/${id}/events?seq=${seqs.slice(start, start + EVENTS_A_REQUEST).join("&seq=")}`)),
        );
      }
      return events;
    },
    answer: (question_ids, answer) => call(`runs/${id}/answer`, { question_ids, ...answer }),
    cancel: () => call(`runs/${id}/cancel`, {}),
    resume: () => call(`runs/${id}/resume`, {}),
    // Asking twice, after a lost reply, gives the same run.
    redo: async (address) =>
      (await call(`runs/${id}/redo`, { redo: [address], request_id: `page ${visit} ${address}` })).run_id,
    open: (other) => (location.hash = `run=${encodeURIComponent(other)}`),
    fileUrl: (path, version) =>
      `files/${id}/${path.toWellFormed().split("/").map(encodeURIComponent).join("/")}?v=${version}`,
  };
}

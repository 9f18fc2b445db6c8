// Following the dry run behind a confirmation.
const POLL_MS = 300;

/** Gives its last status, with every effect. One that is left waiting, or is no longer wanted, is cancelled. */
export async function followTrial({ status, effects, cancel }, signal) {
  const isGoing = ({ state }) => state === "running" || state === "planning";
  let latest = await status();
  while (isGoing(latest) && !signal.aborted) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    latest = await status();
  }
  if (isGoing(latest) || latest.state === "waiting") await cancel();
  return { ...latest, effects: await effects(latest.run_id) };
}

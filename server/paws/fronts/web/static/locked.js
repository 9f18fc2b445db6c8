// What a browser without the cookie gets: it signs in if it has a token, and otherwise says how to get one.
import { signIn } from "./session.js";

async function enter() {
  // Asking first keeps a browser that refuses cookies from reloading for ever.
  if ((await signIn()) && (await fetch("api/runs?limit=1")).ok) location.reload();
  else document.querySelector("main").hidden = false;
}

addEventListener("hashchange", enter);
await enter();

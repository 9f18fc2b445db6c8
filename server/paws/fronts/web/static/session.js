// The page's token. It is kept in local storage, which unlike a cookie is private to this port.
const STORED = "paws-page-token";

export function credentials(token = localStorage.getItem(STORED)) {
  return { Authorization: `Bearer ${encodeURIComponent(token ?? "")}` };
}

/** Takes a token out of the address, or uses the stored one. True if the server accepts either. */
export async function signIn() {
  const place = new URLSearchParams(location.hash.slice(1));
  const given = place.get("token");
  if (given !== null) {
    place.delete("token");
    history.replaceState(null, "", `#${place}`);
  }
  for (const token of [given, localStorage.getItem(STORED)].filter(Boolean)) {
    const reply = await fetch("api/session", { method: "POST", headers: credentials(token) });
    if (reply.ok) {
      localStorage.setItem(STORED, (await reply.json()).token);
      return true;
    }
  }
  return false;
}

// The app's side of the MCP Apps protocol: JSON-RPC with the host, by postMessage.
const PROTOCOL_VERSION = "2026-01-26";
const METHOD_NOT_FOUND = -32601;

const pending = new Map();
let lastId = 0;

function post(message) {
  parent.postMessage({ jsonrpc: "2.0", ...message }, "*");
}

export function request(method, params) {
  return new Promise((resolve, reject) => {
    pending.set(++lastId, { resolve, reject });
    post({ id: lastId, method, params });
  });
}

/** `handlers` maps the host's methods to functions. `onContext` hears of its theme, at the start and later. */
export async function connect(onContext, handlers) {
  const known = { ping() {}, "ui/notifications/host-context-changed": onContext, ...handlers };
  addEventListener("message", ({ source, data }) => {
    if (source !== parent || data?.jsonrpc !== "2.0") return;
    const { id, method, params, result, error } = data;
    if (method) {
      const isKnown = Object.hasOwn(known, method);
      if (isKnown) known[method](params ?? {});
      if (id !== undefined)
        post(isKnown ? { id, result: {} } : { id, error: { code: METHOD_NOT_FOUND, message: "Method not found" } });
      return;
    }
    if (error) pending.get(id)?.reject(new Error(error.message));
    else pending.get(id)?.resolve(result);
    pending.delete(id);
  });
  const appInfo = { name: "paws-run", version: "1" };
  const { hostContext } = await request("ui/initialize", {
    appInfo,
    appCapabilities: {},
    protocolVersion: PROTOCOL_VERSION,
  });
  onContext(hostContext ?? {});
  post({ method: "ui/notifications/initialized", params: {} });
  const tellSize = () =>
    post({ method: "ui/notifications/size-changed", params: { height: Math.ceil(document.body.offsetHeight) } });
  new ResizeObserver(tellSize).observe(document.body);
}

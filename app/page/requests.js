// Calls to the server. Each has a name, and only the latest call of a name can be shown.
import { button, h } from "./dom.js";
import { state, update } from "./state.js";

const LINES = "application/x-ndjson";

/** Drop a reply that no longer fits what is on screen, and stop the work on it. */
export function forget(...names) {
  for (const name of names) {
    state.requests[name]?.controller.abort();
    delete state.requests[name];
  }
}

/** Resolves to the request once it has a reply or an error, or to nothing if it was forgotten. */
export async function send(name, path, body) {
  forget(name);
  const request = { controller: new AbortController(), progress: { step: "Working" }, view: {} };
  update(() => (state.requests[name] = request));
  try {
    for await (const message of messages(path, body, request.controller.signal)) {
      const { progress, reply, detail, ...offered } = message;
      update(() => Object.assign(request, { progress, reply, error: detail, offered }));
    }
    if (request.progress) throw new Error("The reply was cut short.");
  } catch {
    const error = "The server did not answer. Is it still running?";
    update(() => Object.assign(request, { progress: null, error }));
  }
  return state.requests[name] === request ? request : undefined;
}

async function* messages(path, body, signal) {
  const isFile = body instanceof Blob;
  const content = isFile ? await body.arrayBuffer().catch(() => null) : JSON.stringify(body);
  if (content === null) return yield { detail: "The file has changed or moved since you chose it, or is a folder. Choose the file again." };
  // A header takes bytes, and fetch refuses a character that is not one.
  const token = String.fromCharCode(...new TextEncoder().encode(state.token.trim()));
  const response = await fetch(`api/${path}`, {
    method: body ? "POST" : "GET",
    headers: {
      Accept: `${LINES}, application/json`,
      "Content-Type": isFile ? "application/octet-stream" : "application/json",
      Authorization: `Bearer ${token}`,
    },
    body: content,
    signal,
  });
  state.lock = response.status === 401 ? (token ? "wrong" : "needed") : null;
  if (state.lock) return yield { detail: "Enter the server's token above." };
  if (!response.headers.get("Content-Type")?.startsWith(LINES)) {
    const reply = await response.json().catch(() => ({ detail: `The server failed (${response.status}).` }));
    return yield response.ok ? { reply } : reply;
  }
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", piece; !(piece = await reader.read()).done; ) {
    const lines = piece.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop();
    yield* lines.map((line) => JSON.parse(line));
  }
}

/** A request's progress or error. `word` may put an error in the page's terms, and `again` repeats it. */
export function status(name, { word = (error) => error, again } = {}) {
  const { progress, error } = state.requests[name] ?? {};
  return h("div.status.row", { role: "status" },
    error && h("span.failed", null, word(error)),
    error && again && button(".small", again, "Try again"),
    progress && h("progress", { value: progress.share, "aria-label": "Progress" }),
    progress && h("span.quiet", null, progress.step),
    progress && button(".small", () => update(() => forget(name)), "Cancel"),
  );
}

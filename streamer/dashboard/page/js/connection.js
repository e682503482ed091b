// The one event stream. Each connection starts with everything that is on show, so reconnecting is catching up.

import { $, setText } from "./dom.js";

const RETRY_MS = 1500;
const SILENCE_MS = 15000; // The server speaks every few seconds, so this much silence is a dead link.
const LINK_WORDS = { connected: "Connected", disconnected: "Disconnected", locked: "Signed out" };

let stream, timer, wanted;

export const query = (fields) => new URLSearchParams(Object.entries(fields).filter(([, value]) => value !== ""));

export function follow(fields, handlers) {
  wanted = { fields, handlers };
  connect();
}

function connect() {
  hangUp();
  if (document.hidden) return; // A browser allows a site six connections, among all of its tabs.
  stream = new EventSource(`api/stream?${query(wanted.fields)}`);
  timer = setTimeout(lost, SILENCE_MS);
  stream.onerror = lost;
  for (const [name, handle] of Object.entries(wanted.handlers)) {
    stream.addEventListener(name, (event) => {
      clearTimeout(timer);
      timer = setTimeout(lost, SILENCE_MS);
      showLink("connected");
      handle(JSON.parse(event.data));
    });
  }
}

function hangUp() {
  stream?.close();
  clearTimeout(timer);
}

async function lost() {
  hangUp();
  const failed = stream;
  const answer = await fetch("api/state?limit=0", { signal: AbortSignal.timeout(RETRY_MS) }).catch(() => null);
  if (stream !== failed) return;
  showLink(answer?.status === 401 ? "locked" : "disconnected");
  if (answer?.status === 401) $("sign-in").showModal();
  else timer = setTimeout(connect, RETRY_MS);
}

function showLink(link) {
  document.body.dataset.link = link;
  setText($("link"), LINK_WORDS[link]);
  $("offline").hidden = link !== "disconnected";
}

/** Resolves once the server has done it, and rejects with a sentence for the reader. */
export async function send(method, path, body) {
  const request = { method, headers: { "content-type": "application/json" }, body: body && JSON.stringify(body) };
  const answer = await fetch(path, { ...request, signal: AbortSignal.timeout(SILENCE_MS) }).catch(() => null);
  if (!answer) throw new Error("the server cannot be reached");
  if (answer.ok) return;
  const { detail } = await answer.json().catch(() => ({}));
  throw new Error(typeof detail === "string" ? detail : `the server answered ${answer.status}`);
}

document.addEventListener("visibilitychange", connect);

$("sign-in").addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    await send("POST", "api/session", { token: $("token").value.trim() });
    $("token").value = $("sign-in-error").textContent = "";
    $("sign-in").close();
    connect();
  } catch (error) {
    $("sign-in-error").textContent = `Not signed in: ${error.message}.`;
  }
});

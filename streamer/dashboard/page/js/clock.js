// Waits that count up, by the server's clock. They stand still while the page is disconnected.

import { h, setText } from "./dom.js";
import { duration } from "./words.js";

const SLOW_SECONDS = 60;
const LATE_SECONDS = 300;

let offset = 0;

export function setServerTime(seconds) {
  offset = seconds - Date.now() / 1000;
}

export const timer = (since) => advance(h("span.timer", { "data-since": since }));

function advance(node) {
  const waited = Date.now() / 1000 + offset - Number(node.dataset.since);
  setText(node, duration(waited));
  node.dataset.pace = waited >= LATE_SECONDS ? "late" : waited >= SLOW_SECONDS ? "slow" : "fresh";
  return node;
}

setInterval(() => {
  if (document.body.dataset.link === "connected") document.querySelectorAll(".timer").forEach(advance);
}, 1000);

// The open conversation.

import { drawArcs, highlight } from "./arcs.js";
import { timer } from "./clock.js";
import { $, arrange, h, redraw, said, setText } from "./dom.js";
import { emptyState } from "./empty.js";
import { drawMessage } from "./message.js";
import { entriesOf } from "./entries.js";
import { NO_CHAT, href } from "./route.js";
import { ENDINGS, chatName, itemText, plural } from "./words.js";

const FOLLOW_WITHIN_PX = 80;

/** `entries` and `nodes` are by position, and `selected` is one. */
export const open = { transcript: null, entries: new Map(), nodes: new Map(), selected: null };

let shownKey = "";

export function showConversationRoute(route) {
  const key = route.chat && JSON.stringify([route.source, route.chat, route.sheet]);
  $("conversation").hidden = !route.chat;
  $("back").href = href(NO_CHAT);
  if (key === shownKey) return;
  shownKey = key;
  clear();
  redraw($("chat-title"), route.chat, said);
  if (route.chat) $("messages-scroll").focus({ preventScroll: true });
}

function clear() {
  Object.assign(open, { transcript: null, entries: new Map(), nodes: new Map(), selected: null });
  for (const id of ["messages", "arcs"]) $(id).replaceChildren();
  for (const id of ["chat-facts", "outstanding"]) redraw($(id), null, () => []);
  for (const id of ["chat-actions", "chat-missing", "earlier"]) $(id).hidden = true;
  $("conversation").dispatchEvent(new Event("cleared"));
}

export function showConversation(update) {
  const isNew = update?.edition !== open.transcript?.edition;
  if (isNew) clear();
  $("chat-missing").hidden = Boolean(update);
  if (!update) return;

  const kept = (open.transcript?.lines ?? []).filter(({ position }) => position >= update.first_held);
  const last = kept.at(-1)?.position ?? -1;
  open.transcript = { ...update, lines: [...kept, ...update.lines.filter(({ position }) => position > last)] };
  open.entries = entriesOf(open.transcript);

  const scroll = $("messages-scroll");
  const wasAtEnd = scroll.scrollHeight - scroll.scrollTop - scroll.clientHeight < FOLLOW_WITHIN_PX;
  showHeader(open.transcript);
  showMessages();
  const hasGrown = open.transcript.lines.at(-1).position > last;
  const startsAtTop = ["review", "corrected"].includes(document.body.dataset.view);
  if (isNew ? !startsAtTop : wasAtEnd && hasGrown) scroll.scrollTop = scroll.scrollHeight;
}

function showHeader(transcript) {
  const { id, agents, ending, stored, confirmed, labels, waiting, unanswered, first_held: firstHeld } = transcript;
  const facts = [chatName(transcript) !== id && id, agents.join(", "), stored ? "Stored copy" : ENDINGS[ending]];
  redraw($("chat-title"), chatName(transcript), said);
  redraw($("chat-facts"), facts, () => facts.filter(Boolean).map((fact) => said(fact)));
  $("chat-actions").hidden = false;
  $("withdraw").hidden = !Object.keys(labels).length;
  $("dismiss").hidden = stored || (ending !== null && ending !== "dismissed");
  setText($("dismiss"), ending ? "Put back" : "Dismiss");
  setText($("confirm"), confirmed ? "Confirmed ✓" : "Confirm labels");
  $("confirm").disabled = confirmed;
  $("earlier").hidden = !firstHeld;
  setText($("earlier"), `${plural(firstHeld, "earlier message")} not held here`);
  redraw($("outstanding"), [...unanswered, ...waiting], (items) => items.map(outstanding));
}

function outstanding(item) {
  const fate = item.since === null ? "unanswered" : "waiting";
  return h("div", { "data-item": item.position, "data-fate": fate },
    h("button.jump", {},
      h("b", {}, fate === "waiting" ? "Waiting" : "Never answered"), said(itemText(item)), item.since && timer(item.since)),
    h("button.mark", { title: "It has had its answer, or needs none (M)", "aria-label": "Mark as answered" },
      "✓", h("span", {}, " Mark as answered")));
}

function showMessages() {
  const before = open.nodes;
  open.nodes = new Map();
  for (const [position, entry] of open.entries) {
    open.nodes.set(position, before.get(position) ?? h("li.message", { tabindex: -1 }));
    drawMessage(open.nodes.get(position), entry);
  }
  arrange($("messages"), [...open.nodes.values()]);
  showArcs();
}

function showArcs() {
  drawArcs(open.entries, open.nodes);
  highlight(open.selected, open.nodes);
}

export const spokenPositions = () => [...open.entries].filter(([, { thread }]) => thread !== null).map(([at]) => at);

export function positionOf(target) {
  const node = target.closest(".message:not([data-role=system])");
  return node && Number(node.dataset.position);
}

export function select(position) {
  if (!open.nodes.has(position)) return;
  open.nodes.get(open.selected)?.classList.remove("selected");
  open.selected = position;
  open.nodes.get(position).classList.add("selected");
  open.nodes.get(position).focus({ preventScroll: true });
  open.nodes.get(position).scrollIntoView({ block: "nearest" });
  highlight(position, open.nodes);
}

$("messages-scroll").tabIndex = 0;
$("chat-missing").append(
  ...emptyState("This conversation is not here", h("p", {}, "It has not begun, or the server no longer holds it.")),
);
new ResizeObserver(showArcs).observe($("messages"));
$("messages").addEventListener("pointerover", ({ target }) => highlight(positionOf(target), open.nodes));
$("messages").addEventListener("pointerleave", () => highlight(open.selected, open.nodes));

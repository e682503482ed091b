// Changing labels and marks. Nothing is shown as changed until the server has stored it and the stream says so.

import { query, send } from "./connection.js";
import { open, positionOf, select, spokenPositions } from "./conversation.js";
import { $, h, said, toast } from "./dom.js";
import { current } from "./route.js";
import { actFamily, actKey, actName } from "./words.js";

let acts = [];
let child = null; // The message whose parent is being chosen.

export const isPicking = () => child !== null;

export function offerActs(offered) {
  acts = offered;
}

async function change(method, path, body, success) {
  if (!open.transcript) return;
  const { source, chat, sheet } = current();
  try {
    await send(method, `api/${path}?${query({ source, chat, sheet, edition: open.transcript.edition })}`, body);
    toast(success);
  } catch (error) {
    toast(`Not saved: ${error.message}.`, true);
  }
}

export function chooseAct() {
  const entry = open.entries.get(open.selected);
  if (!entry) return;
  $("act-subject").replaceChildren(said(entry.line.text));
  $("act-choices").replaceChildren(...acts.map((act, at) => {
    const key = acts.every(actKey) ? actKey(act) : (at + 10).toString(36).replace(/^..$/, "");
    const attributes = { value: act, "data-key": key, "data-tone": actFamily(act), autofocus: act === entry.act.value };
    return h("button", attributes, h("span", {}, actName(act)), key && h("kbd", {}, key.toUpperCase()));
  }));
  $("act-menu").showModal();
}

function setAct(act) {
  $("act-menu").close();
  change("PUT", `labels/${open.selected}`, { act }, `Saved: ${actName(act)}`);
}

export function startPicking() {
  const entry = open.entries.get(open.selected);
  if (!entry) return;
  child = open.selected;
  $("picking").hidden = false;
  $("picking-prompt").textContent = `Choose the earlier message that #${child} responds to`;
  open.nodes.get(child).classList.add("child");
  select(open.nodes.has(entry.parent.value) ? entry.parent.value : candidates().at(-1));
}

/** The messages that the selection may move among. */
export const candidates = () => spokenPositions().filter((position) => child === null || position < child);

export function stopPicking() {
  const was = child;
  child = null;
  $("picking").hidden = true;
  open.nodes.get(was)?.classList.remove("child");
  select(was);
}

/** Null makes it stand alone. */
export function setParent(parent) {
  const position = child;
  if (parent !== null && parent >= position) return;
  stopPicking();
  const success = parent === null ? "Saved: it stands alone" : `Saved: it responds to #${parent}`;
  change("PUT", `labels/${position}`, { parents: parent === null ? [] : [parent] }, success);
}

export function undo() {
  if (open.transcript?.labels[open.selected]) change("DELETE", `labels/${open.selected}`, null, "Labels removed");
}

function markAnswered(position) {
  change("PUT", `answered/${position}`, null, "Marked as answered");
}

export function toggleAnswered() {
  const fate = open.entries.get(open.selected)?.fate;
  if (fate?.at === null) change("DELETE", `answered/${open.selected}`, null, "No longer marked");
  else if (fate && fate.is !== "answered") markAnswered(open.selected);
}

$("outstanding").addEventListener("click", ({ target, detail: clicks }) => {
  const position = Number(target.closest("[data-item]")?.dataset.item);
  select(position);
  // The second click of a double one would land on the next question, which has moved up.
  if (target.closest(".mark") && clicks < 2) markAnswered(position);
});

$("messages").addEventListener("click", ({ target }) => {
  const position = positionOf(target);
  if (position === null) return;
  if (isPicking()) return setParent(position);
  select(position);
  if (target.closest(".chip.act")) chooseAct();
  if (target.closest(".chip.parent")) startPicking();
  if (target.closest(".unmark")) toggleAnswered();
});

$("act-choices").addEventListener("click", ({ target, detail: clicks }) => {
  // The menu may open under the second click of a double one.
  if (target.closest("button") && clicks < 2) setAct(target.closest("button").value);
});

$("act-menu").addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  const buttons = [...$("act-choices").children];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const chosen = buttons.find((button) => button.dataset.key === event.key.toLowerCase());
  if (step) buttons.at((buttons.indexOf(document.activeElement) + step) % buttons.length).focus();
  if (chosen) setAct(chosen.value);
  if (step || chosen) event.preventDefault();
});

$("confirm").addEventListener("click", () => {
  change("POST", "confirmation", { through: open.transcript.lines.at(-1).position }, "Confirmed and saved");
  $("messages-scroll").focus({ preventScroll: true });
});

$("dismiss").addEventListener("click", () => {
  if (open.transcript.ending) change("DELETE", "dismissal", null, "Back in the queue");
  else change("PUT", "dismissal", null, "Dismissed");
});

$("withdraw").addEventListener("click", () => {
  if (confirm("Remove every label that people have set or confirmed in this conversation?")) {
    change("DELETE", "labels", null, "Labels removed");
  }
});

$("stands-alone").addEventListener("click", () => setParent(null));
$("stop-picking").addEventListener("click", stopPicking);
$("conversation").addEventListener("cleared", () => {
  $("act-menu").close();
  stopPicking();
});

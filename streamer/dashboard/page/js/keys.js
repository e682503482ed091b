// The keyboard. index.html lists these keys for the reader.

import { open, select } from "./conversation.js";
import {
  candidates, chooseAct, isPicking, setParent, startPicking, stopPicking, toggleAnswered, undo,
} from "./correcting.js";
import { $ } from "./dom.js";
import { rowLinks } from "./list.js";
import { NO_CHAT, current, go } from "./route.js";

const stepIn = (items, item, step) => items[Math.min(Math.max(items.indexOf(item) + step, 0), items.length - 1)];
const openRow = () => rowLinks().find((link) => link.hasAttribute("aria-current"));

function move(step) {
  if (current().chat && !$("list").contains(document.activeElement)) {
    select(open.selected === null && step < 0 ? candidates().at(-1) : stepIn(candidates(), open.selected, step));
  } else {
    stepIn(rowLinks(), document.activeElement, step)?.focus();
  }
}

function back() {
  const row = openRow();
  if (current().chat) go(NO_CHAT);
  row?.focus();
}

const press = (id) => () => $(id).checkVisibility() && $(id).click();

const MOVING = { j: () => move(1), ArrowDown: () => move(1), k: () => move(-1), ArrowUp: () => move(-1) };
const PICKING = { ...MOVING, Enter: () => setParent(open.selected), 0: () => setParent(null), Escape: stopPicking };
const TYPING = { Escape: () => $("search").blur(), ArrowDown: () => rowLinks()[0]?.focus() };
const READING = {
  ...MOVING,
  Escape: back,
  n: () => stepIn(rowLinks(), openRow(), 1)?.click(),
  a: chooseAct,
  p: startPicking,
  u: undo,
  m: toggleAnswered,
  "Shift+c": press("confirm"),
  "Shift+d": press("dismiss"),
  "/": () => $("search").focus(),
  "?": () => $("keys").showModal(),
};

function keyName({ key, shiftKey }) {
  return /^[a-z]$/i.test(key) ? `${shiftKey ? "Shift+" : ""}${key.toLowerCase()}` : key;
}

addEventListener("keydown", (event) => {
  const { target } = event;
  const isTaken = event.defaultPrevented || event.isComposing || event.ctrlKey || event.metaKey || event.altKey;
  if (isTaken || target.closest("dialog, select") || (event.key === "Enter" && target.closest("a, button"))) return;
  const action = (target === $("search") ? TYPING : isPicking() ? PICKING : READING)[keyName(event)];
  if (!action) return;
  event.preventDefault();
  action();
});

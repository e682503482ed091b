// One message: who said what, its labels, and whether it still waits.

import { timer } from "./clock.js";
import { h, redraw, said } from "./dom.js";
import { threadColour } from "./entries.js";
import { actFamily, actName, dateAndTime, duration, percent, timeOfDay } from "./words.js";

export function drawMessage(node, entry) {
  const { line, fate, thread } = entry;
  Object.assign(node.dataset, { position: line.position, role: line.role ?? "none", fate: fate?.is ?? "none" });
  if (thread !== null) node.style.setProperty("--thread", threadColour(thread));
  redraw(node, entry, line.role === "system" ? notice : message);
}

function notice({ line }) {
  return h("p.notice", {}, said(line.text), line.closed && h("b", {}, "Chat closed"), stamp(line));
}

function stamp({ timestamp }) {
  return timestamp !== null && h("time", { title: dateAndTime(timestamp) }, timeOfDay(timestamp));
}

function message({ line, act, parent, thread, fate }) {
  const isRoot = parent.value === null;
  return [
    h(`span.node${isRoot || fate ? ".root" : ""}`, { title: `Message ${line.position}, in thread ${thread + 1}` },
      String(line.position)),
    h("div.who", {}, said(line.speaker), stamp(line)),
    h("div.body", {},
      h("div.bubble", {}, line.text && said(line.text, "p.text"), line.attachments && h("p.attachment", {}, "Attachment")),
      fate && fateMark(fate)),
    h("div.labels", {},
      chip("act", act, actName(act.value), { "data-tone": actFamily(act.value) }, alsoActs(line)),
      chip("parent", parent, parentWords(parent), {}, isRoot ? "" : `Responds to message ${parent.value}. `)),
  ];
}

const alsoActs = ({ other_acts: acts }) => (acts.length ? `Also: ${acts.map(actName).join(", ")}. ` : "");

function parentWords({ value, by }) {
  return value !== null ? `↳ ${value}` : by === "platform" ? "↳ earlier" : "alone";
}

function chip(kind, { by, confidence, inDoubt }, words, attributes, preface) {
  const source = { person: "Set by a person", platform: "Given by the platform" }[by];
  const title = `${preface}${source ?? `The model is ${percent(confidence)} sure`}. Click to change the ${kind}.`;
  return h(`button.chip.${kind}`, { tabindex: -1, title, "data-by": by, "data-doubt": inDoubt, ...attributes },
    words, inDoubt && h("small", {}, `? ${percent(confidence)}`), by === "person" && h("small", {}, " ✓"));
}

function fateMark({ is, since, at, after }) {
  if (is === "waiting") return h("span.fate", { "aria-live": "off" }, "Waiting ", timer(since));
  if (is === "unanswered") return h("span.fate", {}, "Never answered");
  if (at === null) return h("span.fate", {}, "Marked as answered", h("button.unmark", { tabindex: -1 }, "Undo"));
  return h("span.fate", {}, `Answered by #${at}`, after !== null && ` in ${duration(after)}`);
}

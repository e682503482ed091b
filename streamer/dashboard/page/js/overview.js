// The overview's charts: plain boxes whose sizes are shares, with every value also in text.

import { $, h, redraw } from "./dom.js";
import {
  actFamily, actName, dateAndTime, dayAndMinute, hourAndMinute, number, percent, plural, roundDuration,
} from "./words.js";

const sum = (values) => values.reduce((total, value) => total + value, 0);
const cards = ["rate", "acts", "answers", "outcomes"].map((name) => h(`article.panel.card.${name}`));
$("overview").append(...cards);

export function showOverview({ overview }, { source }) {
  const span = source === "replayed" ? "all replayed chats" : overview.since && `since ${dayAndMinute(overview.since)}`;
  const { rate, acts, answer_limits: limits, answer_counts: counts } = overview;
  const outcomes = [
    ["Questions and requests", overview.unanswered_items, overview.unanswered_items + overview.answered_items],
    ["Chats that ended", overview.unanswered_chats, overview.ended_chats],
  ];
  redraw(cards[0], { rate, source }, rateChart);
  redraw(cards[1], { acts, span }, actsChart);
  redraw(cards[2], { limits, counts, span }, answersChart);
  redraw(cards[3], { outcomes, span }, outcomesChart);
}

const heading = (title, note) => h("header.titles", {}, h("h2", {}, title), h("p", {}, note));
const nothing = (text) => h("p.nothing", {}, text);

function rateChart({ rate: { start, seconds, counts }, source }) {
  const length = seconds * counts.length;
  const title = heading("Message rate", source === "live" ? `last ${roundDuration(length)}` : "by the log’s own times");
  const peak = Math.max(...counts, 0);
  if (!peak) return [title, nothing(source === "live" ? "No messages lately" : "No messages with times")];
  const time = source === "live" ? hourAndMinute : dateAndTime;
  const peakText = `peak: ${number(peak)} in ${roundDuration(seconds)}`;
  const bars = counts.map((count, at) =>
    h("i", { "--share": count / peak, title: `${time(start + at * seconds)}: ${plural(count, "message")}` }),
  );
  return [
    title,
    h("div.columns", { role: "img", "aria-label": `${plural(sum(counts), "message")}; ${peakText}` }, bars),
    h("p.axis", {}, ...[time(start), peakText, source === "live" ? "now" : time(start + length)].map(
      (text) => h("span", {}, text))),
  ];
}

function bars(rows) {
  const counts = rows.map(({ count }) => count);
  const [total, most] = [sum(counts), Math.max(...counts)];
  return h("ul.bars", {}, rows.map(({ name, count, tone }) =>
    h("li", { title: number(count) },
      h("span", {}, name),
      h("i", { "--share": count / most, "data-tone": tone }),
      h("b", {}, percent(count / total)))));
}

function actsChart({ acts, span }) {
  const rows = Object.entries(acts).map(([act, count]) => ({ name: actName(act), count, tone: actFamily(act) }));
  return [heading("Mix of acts", span), rows.length ? bars(rows) : nothing("No messages yet")];
}

function answersChart({ limits, counts, span }) {
  const name = (at) =>
    at === 0 ? `Under ${roundDuration(limits[0])}`
    : at === limits.length ? `Over ${roundDuration(limits.at(-1))}`
    : `${roundDuration(limits[at - 1])} to ${roundDuration(limits[at])}`;
  const rows = counts.map((count, at) => ({ name: name(at), count, tone: "answering" }));
  return [heading("Time to answer", span), sum(counts) ? bars(rows) : nothing("No timed answers yet")];
}

function outcomesChart({ outcomes, span }) {
  const meters = outcomes.filter(([, , all]) => all).map(([name, left, all]) =>
    h("div.outcome", {},
      h("span", {}, name),
      h("b", {}, `${number(left)} of ${number(all)} · ${percent(left / all)}`),
      h("i", { "--share": left / all })));
  return [heading("Left unanswered", span), ...(meters.length ? meters : [nothing("No chat has ended yet")])];
}

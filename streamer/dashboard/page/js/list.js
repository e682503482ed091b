// The list of conversations, with its search and its filter.

import { timer } from "./clock.js";
import { $, arrange, h, redraw, said, setCurrent, setText } from "./dom.js";
import { whyEmpty } from "./empty.js";
import { go, href } from "./route.js";
import { ENDINGS, chatName, itemText, number, percent, plural } from "./words.js";

export const PAGE_ROWS = 50;
const MAX_ROWS = 1000;
const TYPING_MS = 150;

const HEADINGS = {
  queue: ["Queue", "Longest wait first"],
  unanswered: ["Ended unanswered", "Latest first"],
  all: ["All conversations", "Latest first"],
  review: ["Review", "Least certain first"],
  corrected: ["Corrected", ""],
};

let nodes = new Map();

export function showListRoute(route) {
  const [title, order] = HEADINGS[route.view] ?? HEADINGS.queue;
  setText($("list-title"), title);
  setText($("list-order"), order);
  $("export").hidden = route.view !== "corrected";
  if ($("search").value !== route.search) $("search").value = route.search;
}

export function showList({ listing, census, feed, held, rejected, ignored, idle_seconds: idleSeconds }, route) {
  nodes = new Map(listing.rows.map((row) => rowEntry(row, route)));
  arrange($("rows"), [...nodes.values()]);
  showAgents(census.agents, route.agent);

  $("list-empty").hidden = listing.total > 0;
  if (!listing.total) redraw($("list-empty"), { feed, held, idleSeconds, route }, whyEmpty);

  const [note, button] = $("list-more").children;
  const isCut = listing.total > listing.rows.length;
  const unread = Object.entries(ignored).map(([field, count]) => `${field} (${number(count)})`);
  const notes = [
    isCut && `${number(listing.rows.length)} of ${number(listing.total)} shown.`,
    census.let_go > 0 && `${plural(census.let_go, "older chat")} let go, to stay within the memory allowed.`,
    rejected > 0 && `${plural(rejected, "posted record")} rejected: the sender was told why.`,
    unread.length > 0 && `Unreadable fields ignored: ${unread.join(", ")}.`,
  ];
  setText(note, notes.filter(Boolean).join(" "));
  button.hidden = !isCut || listing.rows.length >= MAX_ROWS;
  $("list-more").hidden = !note.textContent;
}

function rowEntry(row, route) {
  const target = { chat: row.id, sheet: String(row.sheet ?? "") };
  const key = JSON.stringify(target);
  const node = nodes.get(key) ?? h("li", {}, h("a.row"));
  const link = node.firstChild;
  const isOpen = target.chat === route.chat && target.sheet === route.sheet;
  link.setAttribute("href", href(target));
  link.dataset.state = !row.item_count ? "clear" : row.items[0].since === null ? "unanswered" : "waiting";
  setCurrent(link, isOpen);
  redraw(link, { row, view: route.view }, rowContent);
  return [key, node];
}

function rowContent({ row, view }) {
  const more = row.item_count - row.items.length;
  const facts = [chatName(row) !== row.id && row.id, row.agents.join(", ") || "No agent yet"].filter(Boolean);
  return [
    said(chatName(row), "bdi.name"),
    h("span.standing", {}, standing(row, view)),
    ...(row.items.length ? row.items.map((item) => said(itemText(item), "p.item")) : [said(row.latest, "p.latest")]),
    h("p.facts", {}, ...facts.map((fact) => said(fact)), h("span", {}, plural(row.messages, "message")),
      more > 0 && h("span", {}, `${more} more ${row.items[0].since === null ? "unanswered" : "waiting"}`)),
  ];
}

function standing(row, view) {
  if (view === "review") return h("span.sure", { "--share": row.certainty }, `${percent(row.certainty)} sure`);
  if (view === "corrected") return `${number(row.labelled)} labelled`;
  if (row.items[0]?.since != null) return timer(row.items[0].since);
  return ENDINGS[row.ending] ?? (row.item_count ? "Reopened" : "Nothing waits");
}

function showAgents(agents, chosen) {
  if (document.activeElement === $("agent") && $("agent").value === chosen) return; // Its menu may be open.
  const names = chosen && !agents.includes(chosen) ? [chosen, ...agents] : agents;
  redraw($("agent"), names, () => [new Option("All agents", ""), ...names.map((name) => new Option(name, name))]);
  $("agent").value = chosen;
}

export const rowLinks = () => [...$("rows").querySelectorAll("a")];

export function onMore(showRows) {
  $("list-more").lastChild.addEventListener("click", () => showRows(Math.min(2 * nodes.size, MAX_ROWS)));
}

let typing;
$("search").addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(() => go({ search: $("search").value }, { replace: true }), TYPING_MS);
});
$("agent").addEventListener("change", () => go({ agent: $("agent").value }));

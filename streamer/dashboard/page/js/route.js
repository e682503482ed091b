// What is on show is all in the URL, so that any view can be linked to, reloaded or gone back to.

const DEFAULTS = { view: "queue", source: "live", search: "", agent: "", chat: "", sheet: "" };
const VIEWS = ["queue", "unanswered", "all", "review", "corrected", "overview"];

let listener = () => {};

export function current() {
  const given = new URLSearchParams(location.search);
  const route = Object.fromEntries(Object.entries(DEFAULTS).map(([name, value]) => [name, given.get(name) ?? value]));
  if (!VIEWS.includes(route.view)) route.view = DEFAULTS.view;
  if (route.source !== "replayed") route.source = DEFAULTS.source;
  if (!/^[1-9]\d{0,14}$/.test(route.sheet)) route.sheet = "";
  route.search = route.search.slice(0, 200);
  return route;
}

export function href(changes) {
  const entries = Object.entries({ ...current(), ...changes }).filter(([name, value]) => value !== DEFAULTS[name]);
  return entries.length ? `?${new URLSearchParams(entries)}` : "./";
}

export const NO_CHAT = { chat: "", sheet: "" };

export function go(changes, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", href(changes));
  listener(current());
}

export function watch(onChange) {
  listener = onChange;
  addEventListener("popstate", () => listener(current()));
  addEventListener("click", (event) => {
    const link = event.target.closest("a[href]:not([download])");
    if (link?.pathname !== location.pathname || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    history.pushState(null, "", link.href);
    listener(current());
  });
  listener(current());
}

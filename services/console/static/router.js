// Which page an address means. Addresses are fragments, so they never reach the server.

import { may } from "./lib/caller.js";
import { fill, h } from "./lib/dom.js";
import { SLUG } from "./lib/urls.js";
import { link } from "./ui/layout.js";
import { empty, loading, problem, wordsOf } from "./ui/notices.js";

const TAB = "(?:/(?<tab>[a-z-]+))?";

// In order of preference as a home page. A page that has a `menu` entry is in the masthead.
export const PAGES = [
  { path: "/cases", menu: "Cases", right: "read", module: "cases/list" },
  { path: "/triage", menu: "Lab triage", right: "read", module: "cases/triage" },
  { path: "/models", menu: "Models", right: "read", module: "models/list" },
  { path: "/subscriptions", menu: "Subscriptions", right: "read", module: "admin/subscriptions" },
  { path: "/keys", menu: "Keys", right: "manage_keys", module: "admin/keys" },
  { path: "/records", menu: "Records", right: "manage_records", module: "admin/records" },
  { path: "/send", right: "report", module: "cases/send-result" },
  { path: `/cases/(?<id>${SLUG})${TAB}`, right: "read", module: "case/page" },
  { path: `/models/(?<id>${SLUG})${TAB}`, right: "read", module: "models/page" },
  { path: `/subscriptions/(?<id>${SLUG})`, right: "read", module: "admin/deliveries" },
];

const main = document.querySelector("main");
let current = null;

export function address() {
  const [path, query] = location.hash.slice(1).split(/\?(.*)/);
  return { path: path || "/", query: new URLSearchParams(query) };
}

export function leavePage() {
  current?.life.abort();
  current = null;
}

export function display(title, ...content) {
  document.title = `${title} · Weighbridge`;
  fill(main, content).focus({ preventScroll: true });
  scrollTo(0, 0);
}

export const home = () => PAGES.find((page) => may(page.right)).path;

function deadEnd(title, text) {
  leavePage();
  display(title, h("h1", title), empty(text, link(`#${home()}`, "Go to your first page"), "."));
}

/** A page's module gives its `title`, its `element`, and `showTab` if it has tabs. */
export async function showPage() {
  const { path, query } = address();
  const match = (page) => new RegExp(`^${page.path}$`).exec(path);
  const page = PAGES.find(match);
  if (!page) return deadEnd("No such page", "Nothing has this address.");
  if (!may(page.right)) return deadEnd("Not for your role", "Your role does not allow this page.");

  const { id, tab = "" } = match(page).groups ?? {};
  if (current?.page === page && current.id === id && current.showTab) return current.showTab(tab);
  leavePage();
  const opened = (current = { page, id, life: new AbortController() });
  const { signal } = opened.life;
  fill(main, loading());
  try {
    const { default: create } = await import(`./${page.module}.js`);
    const { title, element, showTab } = await create({
      id,
      query: Object.fromEntries(query),
      signal,
    });
    if (signal.aborted) return;
    display(title, element);
    opened.showTab = showTab;
    showTab?.(tab);
  } catch (error) {
    if (signal.aborted) return;
    const isGone = [404, 410].includes(error.status);
    if (isGone) return deadEnd(error.status === 410 ? "Erased" : "Not found", wordsOf(error));
    display(
      "Error",
      h("h1", "Error"),
      problem(
        error,
        "This page could not be loaded",
        error.body ? showPage : () => location.reload(),
      ),
    );
  }
}

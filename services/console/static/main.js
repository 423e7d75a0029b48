// Starts the console, and moves between being signed in and being signed out.

import { connection } from "./lib/api.js";
import { caller, identify, isSamePerson, may, otherTabs, signOut } from "./lib/caller.js";
import { button, fill, h } from "./lib/dom.js";
import { nameOf } from "./lib/people.js";
import { QUIETLY, onPulse } from "./lib/pulse.js";
import { abandonUnsent, hasUnsent } from "./lib/unsent.js";
import { PAGES, address, display, home, leavePage, showPage } from "./router.js";
import { returnFromProvider, signInByLink, signInPage, takeKey } from "./sign-in.js";
import { ask, bringDialogsBack, closeDialogs, setDialogsAside, tell } from "./ui/dialogs.js";
import { loading, notice, problem } from "./ui/notices.js";

const menu = document.getElementById("menu");
// Whom this tab first belonged to, and whom its pages are now drawn for.
let [firstCaller, shownTo] = [null, null];

function leave() {
  if (!hasUnsent())
    return signOut().catch((error) => tell("You are still signed in", problem(error)));
  const text = h("p", "You have typed something that is not stored. Signing out discards it.");
  ask("Sign out?", text, [["Discard and sign out", signOut, "danger"]]);
}

function drawMenu() {
  const item = ({ path, menu: label }) =>
    h(
      "a",
      { href: `#${path}`, "aria-current": address().path.startsWith(path) ? "true" : null },
      label,
    );
  const toggle = button("Menu", () => (toggle.ariaExpanded = toggle.ariaExpanded === "false"), {
    class: "toggle",
    "aria-expanded": false,
  });
  fill(
    menu,
    toggle,
    h(
      "nav",
      { "aria-label": "Main" },
      PAGES.filter((page) => page.menu && may(page.right)).map(item),
    ),
    h("span.who", h("strong", nameOf(caller)), h("span", `${caller.role} · ${caller.agency}`)),
    button("Sign out", leave, { class: "leave" }),
  );
}

function clearScreen(title, content) {
  shownTo = null;
  leavePage();
  fill(menu);
  fill(document.getElementById("toasts"));
  display(title, content);
}

async function enter() {
  // What one person's pages have cached, or left half typed, must not pass to the next.
  if (!isSamePerson((firstCaller ??= caller), caller)) {
    closeDialogs();
    clearScreen("Loading", loading());
    abandonUnsent();
    return location.reload();
  }
  if (shownTo?.role !== caller.role) leavePage();
  shownTo = caller;
  if (address().path === "/") history.replaceState(null, "", `#${home()}`);
  drawMenu();
  await showPage();
  if (shownTo) bringDialogsBack();
}

const askToSignIn = (message) => clearScreen("Sign in", signInPage(message, enter));

async function navigate() {
  const key = takeKey();
  closeDialogs();
  try {
    if (!shownTo) await identify();
    if (key) {
      leavePage();
      await signInByLink(key);
    }
  } catch (error) {
    return askToSignIn(problem(error, "You could not be signed in"));
  }
  return caller ? enter() : askToSignIn();
}

/** A key may be revoked, or another tab may sign in or out, whatever this page is doing. */
async function checkWhoIsSignedIn() {
  if (!firstCaller) return;
  await identify(QUIETLY);
  if (caller && !(shownTo?.role === caller.role && isSamePerson(shownTo, caller))) await enter();
}

connection.onSignedOut = () => {
  if (!shownTo) return;
  setDialogsAside();
  const text = hasUnsent()
    ? "What you typed has not been sent. It is kept in this tab: sign in again, then send it."
    : "Sign in again to carry on.";
  askToSignIn(notice(hasUnsent() ? "warning" : "info", "Your sign-in has ended", h("p", text)));
};
document
  .getElementById("skip")
  .addEventListener("click", () => document.querySelector("main").focus());
onPulse(new AbortController().signal, checkWhoIsSignedIn);
otherTabs.onmessage = () => checkWhoIsSignedIn().catch(() => {}); // The next beat tries again.
addEventListener("hashchange", navigate);
returnFromProvider();
navigate();

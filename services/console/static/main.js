// Starts the console, and moves between being signed in and being signed out.

import { connection } from "./lib/api.js";
import { caller, identify, isSamePerson, may, signOut } from "./lib/caller.js";
import { button, fill, h } from "./lib/dom.js";
import { PAGES, address, display, home, leavePage, showPage } from "./router.js";
import { returnFromProvider, signInByLink, signInPage, takeKey } from "./sign-in.js";
import { bringDialogsBack, closeDialogs, setDialogsAside, tell } from "./ui/dialogs.js";
import { notice, problem } from "./ui/notices.js";

const menu = document.getElementById("menu");
let [firstCaller, isSignedIn] = [null, false];

function drawMenu() {
  const item = ({ path, menu: label }) =>
    h(
      "a",
      { href: `#${path}`, "aria-current": address().path.startsWith(path) ? "true" : null },
      label,
    );
  const leave = () => signOut().catch((error) => tell("You are still signed in", problem(error)));
  fill(
    menu,
    h(
      "nav",
      { "aria-label": "Main" },
      PAGES.filter((page) => page.menu && may(page.right)).map(item),
    ),
    h("span.who", h("strong", caller.principal), h("span", `${caller.role} · ${caller.agency}`)),
    button("Sign out", leave),
  );
}

async function enter() {
  // What one person's pages have cached, or left half typed, must not pass to the next.
  if (!isSamePerson((firstCaller ??= caller), caller)) return location.reload();
  isSignedIn = true;
  if (address().path === "/") history.replaceState(null, "", `#${home()}`);
  drawMenu();
  await showPage();
  bringDialogsBack();
}

function askToSignIn(message) {
  isSignedIn = false;
  leavePage();
  fill(menu);
  display("Sign in", signInPage(message, enter));
}

async function navigate() {
  const key = takeKey();
  closeDialogs();
  try {
    if (!isSignedIn) await identify();
    if (key) {
      leavePage();
      await signInByLink(key);
    }
  } catch (error) {
    return askToSignIn(problem(error, "You could not be signed in"));
  }
  return caller ? enter() : askToSignIn();
}

connection.onSignedOut = () => {
  if (!isSignedIn) return;
  setDialogsAside();
  askToSignIn(notice("info", "Your sign-in has ended", h("p", "Sign in again to carry on.")));
};
document
  .getElementById("skip")
  .addEventListener("click", () => document.querySelector("main").focus());
document.addEventListener("visibilitychange", async () => {
  if (document.hidden || isSignedIn || !firstCaller) return;
  // They may have signed in again in another tab. If that cannot be learnt, the form is still here.
  if (
    await identify().then(
      () => caller,
      () => null,
    )
  )
    enter();
});
addEventListener("hashchange", navigate);
returnFromProvider();
navigate();

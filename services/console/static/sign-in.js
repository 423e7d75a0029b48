// The sign-in page, and links that carry a key.

import { caller, holderOf, isSamePerson, otherTabs, signIn } from "./lib/caller.js";
import { h } from "./lib/dom.js";
import { facts } from "./lib/facts.js";
import { nameOf } from "./lib/people.js";
import { hasUnsent } from "./lib/unsent.js";
import { withQuery } from "./lib/urls.js";
import { address } from "./router.js";
import { ask, ended } from "./ui/dialogs.js";
import { form, input } from "./ui/forms.js";

const RETURN_TO = "return-to";

export function signInPage(message, done) {
  const key = input("Key", "key", {
    type: "password",
    required: true,
    hint: "It starts with wb_. An admin of your agency can give you one.",
  });
  // Going to the provider from this tab would lose what waits in it.
  const way = hasUnsent()
    ? { target: "_blank" }
    : { onclick: () => sessionStorage.setItem(RETURN_TO, location.hash) };
  return h(
    "section.card.narrow",
    h("h1", "Sign in"),
    message,
    facts.HAS_PROVIDER &&
      h(
        "p",
        h(
          "a.button.primary",
          { href: "/console/oidc/start", ...way },
          "Sign in with your organisation",
        ),
      ),
    form(key, [
      [
        "Sign in",
        (values) => signIn(values.key ?? "").then(done),
        facts.HAS_PROVIDER ? "" : "primary",
      ],
    ]),
  );
}

/** The provider sends everyone to the first page; go on to the one that was wanted. */
export function returnFromProvider() {
  const wanted = sessionStorage.getItem(RETURN_TO);
  sessionStorage.removeItem(RETURN_TO);
  if (wanted && !location.hash) history.replaceState(null, "", wanted);
  otherTabs.postMessage("loaded");
}

/** Take any key out of the address, so that it is not bookmarked or passed on. */
export function takeKey() {
  const { path, query } = address();
  const { key, ...rest } = Object.fromEntries(query);
  if (key !== undefined) history.replaceState(null, "", withQuery(`#${path}`, rest));
  return key;
}

/** Anyone can send a link, so one never silently replaces the person who is signed in. */
export async function signInByLink(key) {
  const holder = caller && (await holderOf(key));
  if (!holder || isSamePerson(holder, caller)) return signIn(key);
  const text = `You are ${nameOf(caller)} of ${caller.agency}. This link signs you in as ${nameOf(holder)} of ${holder.agency}.`;
  await ended(ask("Change who is signed in?", h("p", text), [["Change", () => signIn(key)]]));
}

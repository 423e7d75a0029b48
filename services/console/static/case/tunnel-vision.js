// The tunnel-vision audit of a framework's case.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { figure, percent, points } from "../lib/format.js";
import { said } from "../lib/messages.js";
import { answer } from "../ui/answer.js";
import { bar, figures, hint, table } from "../ui/layout.js";
import { badge } from "../ui/notices.js";
import { paged } from "../ui/pager.js";

const KINDS = {
  "no-rival": ["No rival", "warning"],
  untested: ["Never tested", "warning"],
  "not-telling": ["Tells nothing apart", "warning"],
  unweighed: ["Not weighed", "warning"],
  effort: ["Effort", "info"],
  "could-overturn": ["Could weaken", "info"],
  "cannot-overturn": ["Cannot weaken", "info"],
};

function drawAudit(outline, { favoured, tied, remarks, impacts }) {
  const claim = ({ hypothesis, state }) => outline.claim(hypothesis, state);
  const remark = (found) => {
    const { kind, shares = {} } = found;
    const share = ([id, part]) =>
      h("span.share", bar(part), h("span", `${percent(Math.min(part, 1))} ${outline.label(id)}`));
    const all = Object.entries(shares).sort(([, one], [, other]) => one - other);
    const effort = all.length > 0 && [
      h("small", "Least tested first."),
      paged(all, { what: "hypotheses", size: 20, draw: (page) => page.map(share) }),
    ];
    return h("li", h("span", badge(...(KINDS[kind] ?? [kind]))), h("div", said(found), effort));
  };
  const columns = [
    ["Indicator", (each) => outline.label(each.indicator)],
    ["On", (each) => each.hypotheses.map(outline.label).join("; ")],
    [
      "Greatest ratio",
      (each) =>
        each.likelihood_ratio === null ? "Can rule it out" : figure(each.likelihood_ratio),
      "number",
    ],
    [
      "Greatest shift",
      (each) => `${each.exact ? "" : "up to "}${points(each.shift).replace("+", "")} points`,
      "number",
    ],
  ];
  return [
    figures(
      "Tunnel-vision audit",
      h(
        "p.subject",
        favoured ? `Favoured: ${claim(favoured)}` : `Tied: ${tied.map(claim).join("; ")}`,
      ),
      hint("Has the inquiry given its rivals a fair chance?"),
      paged(remarks, {
        what: "remarks",
        size: 12,
        draw: (page) => h("ul.rows.audit", page.map(remark)),
      }),
    ),
    figures(
      "The most that each indicator could do",
      paged(impacts, {
        what: "impacts",
        size: 10,
        text: (each) => outline.label(each.indicator),
        draw: (page) => table("Impacts", columns, page),
      }),
    ),
  ];
}

export function tunnelVisionTab(live, signal) {
  const { element, show } = answer(signal, "Auditing the case…");
  const ask = (options) => get(`${live.address}/audit`, options);
  return {
    element,
    update: () => show(live.details.version, ask, (audit) => drawAudit(live.outline, audit)),
  };
}

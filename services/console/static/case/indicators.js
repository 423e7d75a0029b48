// The analyst's view of a framework: its indicators, in a foldable tree of categories.

import { get } from "../lib/api.js";
import { may } from "../lib/caller.js";
import { button, fill, h, refocus } from "../lib/dom.js";
import { amount, chance } from "../lib/format.js";
import { revisionAddress } from "../lib/outline.js";
import { fetched } from "../ui/answer.js";
import { input } from "../ui/forms.js";
import { bar, figures, fold, hint } from "../ui/layout.js";
import { badge, empty } from "../ui/notices.js";
import { matches, pager } from "../ui/pager.js";
import { findingActions, findingsOnScreen } from "./findings.js";
import { chooseResult, mayChoose, resultText } from "./recording.js";
import { addReport, reportList } from "./sources.js";
import { standingCard } from "./standing.js";

const MOST_TO_UNFOLD = 40;
const FORECASTS =
  "A forecast is the mean over separate hypotheses. The chances on other tabs are each for one of them.";

/** A category has its `own` indicators, its `children`, and `all` the indicators under it. */
function categorise(indicators, categories) {
  const create = (name) => ({ name, children: new Map(), own: [], all: [] });
  const root = create("");
  for (const id of indicators) {
    let at = root;
    for (const name of (categories.get(id) ?? "")
      .split("/")
      .map((part) => part.trim())
      .filter(Boolean)) {
      if (!at.children.has(name)) at.children.set(name, create(name));
      at = at.children.get(name);
      at.all.push(id);
    }
    at.own.push(id);
  }
  return root;
}

function forecast({ outline, assessment }, id) {
  const found =
    assessment?.forecasts && Object.hasOwn(assessment.forecasts, id) && assessment.forecasts[id];
  if (!found) return null;
  const { states, positive } = outline.nodes.get(id);
  const shown = states.length === 2 ? [positive ?? states[0]] : states;
  return shown.map((state) =>
    h(
      "span.share",
      h("span.muted", "Forecast"),
      bar(found[state]),
      h("span", `${chance(found, state)} ${state}`),
    ),
  );
}

function indicator(live, id, findings) {
  const { outline } = live;
  const direct = findings.filter((finding) => !finding.source);
  const held = direct.filter((finding) => finding.state !== null);
  const stateButton = (state) => {
    const isHeld = held.some((finding) => finding.state === state);
    const onclick = () =>
      isHeld || chooseResult(live, id, state, held.length === 1 ? held[0] : undefined);
    return button(state, onclick, {
      key: `indicator ${id} ${state}`,
      "aria-pressed": isHeld,
      disabled: !mayChoose(live),
    });
  };
  const report = () => addReport(live, id);
  const said = held.map((finding) => resultText(outline, finding)).join("; ");
  const isAdvised = live.assessment?.advice?.test === id;
  return h(
    "div.indicator",
    { role: "group", "aria-label": outline.label(id) },
    h(
      "div",
      h("span.label", outline.label(id), " ", isAdvised && badge("Test next", "info")),
      held.length > 0 &&
        h(
          "small",
          held[0].isSupposed
            ? badge(`Supposed: ${said}`, "supposed")
            : badge(`Found: ${said}`, "good"),
        ),
      forecast(live, id),
    ),
    h(
      "div.actions",
      h("span.segments", outline.states(id).map(stateButton)),
      direct.length === 1 && [findingActions(live, direct[0], "indicator")].flat().at(-1),
      may("manage_cases") &&
        !live.supposed &&
        button("Add source", report, { class: "small", key: `source ${id}` }),
    ),
    reportList(
      live,
      findings.filter((finding) => finding.source),
    ),
  );
}

function tree(live, categories) {
  const { outline } = live;
  let byNode = new Map();
  const row = (id) => indicator(live, id, byNode.get(id) ?? []);

  /** Folds are kept between updates, so that they stay as the user left them. */
  function contents(category) {
    const folds = new Map();
    const draw = (item) => {
      if (typeof item === "string") return row(item);
      if (!folds.has(item)) folds.set(item, branch(item));
      return folds.get(item)();
    };
    const list = pager({
      what: category.name ? `in ${category.name}` : "entries",
      size: 25,
      draw: (items) => items.map(draw),
    });
    return () => list.set([...category.children.values(), ...category.own]).element;
  }

  function branch(category) {
    const [tally, inside] = [h("span.muted"), contents(category)];
    const element = fold(
      [h("strong", category.name), " ", tally],
      inside,
      outline.indicators.length <= MOST_TO_UNFOLD,
    );
    element.classList.add("category");
    element.firstChild.dataset.key = `category ${category.name} ${category.all[0]}`;
    return () => {
      fill(
        tally,
        `${amount(category.all.filter((id) => byNode.has(id)).length)} of ${amount(category.all.length)} with findings`,
      );
      if (element.children.length > 1) inside();
      return element;
    };
  }

  const whole = contents(categorise(outline.indicators, categories));
  const found = pager({
    what: "indicators",
    size: 25,
    draw: (ids) => ids.map(row),
    none: empty("No indicators match", "Try fewer or other words."),
  });
  const search = input("Search indicators", "", {
    type: "search",
    placeholder: "Search indicators",
    oninput: update,
  });
  const body = h("div", whole(), found.element);

  function update() {
    const wanted = search.querySelector("input").value;
    const focused = document.activeElement;
    byNode = Map.groupBy(findingsOnScreen(live), (finding) => finding.node);
    found.set(
      wanted
        ? outline.indicators.filter((id) =>
            matches(`${outline.label(id)} ${categories.get(id) ?? ""}`, wanted),
          )
        : [],
    );
    whole().hidden = Boolean(wanted);
    found.element.hidden = !wanted;
    if (focused !== document.activeElement) refocus(focused, body);
  }

  const none = empty(
    "This framework has no indicators yet",
    "A modeller can add them in the model's matrix.",
  );
  return { element: outline.indicators.length ? h("div.paged", search, body) : none, update };
}

export function indicatorsTab(live, signal) {
  const standing = standingCard(live);
  let shown;
  const ask = (options) =>
    get(`${revisionAddress(live.details.model, live.details.revision)}/categories`, options);
  const body = fetched(signal, ask, ({ categories }) => {
    shown = tree(live, new Map(Object.entries(categories)));
    shown.update();
    return shown.element;
  });
  return {
    element: h(
      "div.columns.aside.analyst",
      standing.element,
      figures("Indicators", live.outline.hypotheses.length > 1 && hint(FORECASTS), body),
    ),
    update() {
      standing.update();
      shown?.update();
    },
  };
}

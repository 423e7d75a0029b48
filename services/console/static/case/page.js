// A case: its heading, its banners and its tabs.

import { changeDetector, fill, h } from "../lib/dom.js";
import { useLabels } from "../lib/messages.js";
import { path } from "../lib/urls.js";
import { closeDialogs } from "../ui/dialogs.js";
import { link } from "../ui/layout.js";
import { empty, wordsOf } from "../ui/notices.js";
import { chooseTab, tabLinks } from "../ui/tabs.js";
import { accessTab } from "./access.js";
import { assumptionsTab } from "./assumptions.js";
import { banners, noFigures } from "./banners.js";
import { caseHeading } from "./heading.js";
import { indicatorsTab } from "./indicators.js";
import { LiveCase } from "./live.js";
import { methodsTab } from "./methods.js";
import { networkTab } from "./network.js";
import { overviewTab } from "./overview.js";
import { planTab } from "./plan.js";
import { reportTab } from "./report.js";
import { testsTab } from "./tests.js";
import { trailTab } from "./trail.js";
import { tunnelVisionTab } from "./tunnel-vision.js";
import { weightsTab } from "./weights.js";

// `create` takes the case and a signal, and gives an `element` and its `update`.
const TABS = [
  { id: "", label: "Overview", create: overviewTab },
  { id: "indicators", label: "Indicators", create: indicatorsTab, forFrameworks: true },
  {
    id: "tunnel-vision",
    label: "Tunnel vision",
    create: tunnelVisionTab,
    forFrameworks: true,
    needsFigures: true,
    isOfRecord: true,
  },
  { id: "tests", label: "Tests", create: testsTab },
  { id: "methods", label: "Methods", create: methodsTab, needsFigures: true },
  { id: "plan", label: "Plan", create: planTab, needsFigures: true },
  { id: "weights", label: "Weights", create: weightsTab, needsFigures: true },
  { id: "network", label: "Network", create: networkTab },
  { id: "assumptions", label: "Assumptions", create: assumptionsTab, isOfRecord: true },
  { id: "trail", label: "Audit trail", create: trailTab, isOfRecord: true },
  { id: "report", label: "Report", create: reportTab, isOfRecord: true },
  { id: "access", label: "Access", create: accessTab, isOfRecord: true },
];

function gone(error) {
  const title =
    error.status === 410 ? "This case has been erased" : "This case is no longer open to you";
  return [h("h1", title), empty(wordsOf(error), link("#/cases", "Back to the cases"), ".")];
}

export default async function casePage({ id, signal }) {
  const live = new LiveCase(id, signal);
  await live.start();
  useLabels(signal, () => live.outline);
  const [heading, notices] = [caseHeading(live, signal), banners(live)];
  const [links, body] = [h("div"), h("div.tab")];
  const element = h("div.case", heading.element, links, notices.element, body);
  let [wanted, shown] = ["", null];

  function drawTab(tab) {
    const isBlocked = Boolean(tab.needsFigures) && live.assessment?.status !== "ok";
    if (shown?.tab !== tab || shown.outline !== live.outline || shown.isBlocked !== isBlocked) {
      shown?.life.abort();
      const life = new AbortController();
      const part = (isBlocked ? noFigures : tab.create)(
        live,
        AbortSignal.any([signal, life.signal]),
      );
      shown = { tab, life, part, isBlocked, outline: live.outline, hasChanged: changeDetector() };
      fill(body, part.element);
    }
    // Staleness alone changes no number, and redrawing could swallow a click that is under way.
    if (
      shown.hasChanged(live.details, live.assessment, live.stored, live.questionKey, live.supposed)
    )
      shown.part.update();
  }

  function draw() {
    if (live.isGone) {
      shown?.life.abort();
      closeDialogs();
      element.className = "";
      document.title = "Weighbridge";
      return fill(element, gone(live.trouble));
    }
    const tabs = TABS.filter((tab) => !tab.forFrameworks || live.outline.isFramework);
    const tab = chooseTab(tabs, wanted);
    element.classList.toggle("stale", live.isStale);
    element.classList.toggle("what-if", Boolean(live.supposed) && !tab.isOfRecord);
    heading.update();
    notices.update(tab);
    if (shown?.tab !== tab || shown.outline !== live.outline)
      fill(links, tabLinks("Case", path`#/cases/${id}`, tabs, tab));
    drawTab(tab);
  }

  return {
    title: live.details.title || id,
    element,
    showTab(tab) {
      wanted = tab;
      live.onchange = draw;
      draw();
    },
  };
}

// The tornado chart: how far each test's positive and negative result would move the hypothesis.

import { fill, h } from "../lib/dom.js";
import { chance } from "../lib/format.js";
import { SERIES, chart, probabilityAxis, shorten } from "../ui/charts.js";
import { figures, fold, hint, table } from "../ui/layout.js";
import { empty } from "../ui/notices.js";
import { focusClaim } from "./outcomes.js";
import { focusState } from "./standing.js";

const MOST_TESTS = 12;
const SIDES = [
  { side: "positive", label: "If positive", backgroundColor: SERIES[0].borderColor, borderColor: SERIES[0].borderColor },
  { side: "negative", label: "If negative (outlined)", backgroundColor: "#fdeedd", borderColor: SERIES[1].borderColor },
];

function swings({ outline, assessment }, focus) {
  const posteriorIf = (entry, side) => entry.outcomes[outline.nodes.get(entry.test)[side] ?? ""]?.posterior;
  const width = (row) => Math.abs(row.positive[focus] - row.negative[focus]);
  return assessment.ranking
    .map((entry) => ({ label: outline.label(entry.test), positive: posteriorIf(entry, "positive"), negative: posteriorIf(entry, "negative") }))
    .filter((row) => row.positive && row.negative)
    .sort((one, other) => width(other) - width(one))
    .slice(0, MOST_TESTS);
}

function configuration(rows, focus, now) {
  const dataset = ({ side, ...look }) => ({ ...look, data: rows.map((row) => [now, row[side][focus]]), borderWidth: 1.5, borderSkipped: false });
  const callbacks = {
    title: ([{ dataIndex }]) => shorten(rows[dataIndex].label, 90),
    label: ({ dataIndex, datasetIndex }) => `If ${SIDES[datasetIndex].side}: ${chance(rows[dataIndex][SIDES[datasetIndex].side], focus)}`,
  };
  // Both results can move the hypothesis the same way, and one bar must not then hide the other.
  const overlap = rows.some((row) => (row.positive[focus] - now) * (row.negative[focus] - now) > 1e-12);
  const ends = [now, ...rows.flatMap((row) => [row.positive[focus], row.negative[focus]])];
  const range = [Math.max(0, Math.ceil(Math.min(...ends) * 20) - 1) / 20, Math.min(20, Math.floor(Math.max(...ends) * 20) + 1) / 20];
  return {
    type: "bar",
    data: { labels: rows.map((row) => shorten(row.label, 44)), datasets: SIDES.map(dataset) },
    options: {
      indexAxis: "y",
      grouped: overlap,
      interaction: { mode: "index", axis: "y", intersect: false },
      scales: { x: probabilityAxis(...range), y: { grid: { display: false }, ticks: { autoSkip: false } } },
      plugins: { legend: { position: "bottom", onClick: null }, tooltip: { callbacks } },
    },
  };
}

export function tornadoCard(live, signal) {
  const barChart = chart(signal, "The tornado chart. The table below has the same figures.");
  const [body, rowsTable] = [h("div.stack"), h("div")];
  const asTable = fold("As a table", () => rowsTable);

  function update() {
    const { outline, assessment } = live;
    const [focus, posterior] = [focusState(outline, assessment), assessment.posteriors[assessment.hypothesis]];
    const rows = swings(live, focus);
    if (!rows.length) return fill(body, empty("There is nothing to draw", "This needs an open test that can be both positive and negative."));
    const sides = SIDES.map(({ side }) => [`If ${side}`, (row) => chance(row[side], focus), "number"]);
    fill(rowsTable, table("Tornado", [["Test", (row) => row.label], ...sides], rows));
    fill(body, hint(`“${focusClaim(live)}” is now at ${chance(posterior, focus)}. These results would move it furthest.`), barChart.element, asTable);
    barChart.draw(80 + 28 * rows.length, configuration(rows, focus, posterior[focus]));
  }

  return { element: figures("Tornado chart", body), update };
}

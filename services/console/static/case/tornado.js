// The tornado chart: how far each test's positive and negative result would move the hypothesis.

import { fill, h } from "../lib/dom.js";
import { chance } from "../lib/format.js";
import { SERIES, chart, probabilityAxis, shorten, wrappedLabel } from "../ui/charts.js";
import { figures, fold, hint, table } from "../ui/layout.js";
import { empty, loading } from "../ui/notices.js";
import { Focus } from "./focus.js";

const MOST_TESTS = 12;
const SIDES = [
  {
    side: "positive",
    label: "If positive",
    backgroundColor: SERIES[0].borderColor,
    borderColor: SERIES[0].borderColor,
  },
  {
    side: "negative",
    label: "If negative (outlined)",
    backgroundColor: "#fdeedd",
    borderColor: SERIES[1].borderColor,
  },
];

function swings(outline, outcomes, state) {
  const posteriorIf = (test, side) =>
    outcomes.get(test)[outline.nodes.get(test)[side] ?? ""]?.posterior;
  const width = (row) => Math.abs(row.positive[state] - row.negative[state]);
  return [...outcomes.keys()]
    .map((test) => ({
      label: outline.label(test),
      positive: posteriorIf(test, "positive"),
      negative: posteriorIf(test, "negative"),
    }))
    .filter((row) => row.positive && row.negative && width(row) > 1e-12)
    .sort((one, other) => width(other) - width(one))
    .slice(0, MOST_TESTS);
}

function configuration(rows, state, now) {
  const dataset = ({ side, ...look }) => ({
    ...look,
    data: rows.map((row) => [now, row[side][state]]),
    borderWidth: 1.5,
    borderSkipped: false,
  });
  const callbacks = {
    title: ([{ dataIndex }]) => shorten(rows[dataIndex].label, 90),
    label: ({ dataIndex, datasetIndex }) =>
      `If ${SIDES[datasetIndex].side}: ${chance(rows[dataIndex][SIDES[datasetIndex].side], state)}`,
  };
  // Both results can move the hypothesis the same way, and one bar must not then hide the other.
  const overlap = rows.some(
    (row) => (row.positive[state] - now) * (row.negative[state] - now) > 1e-12,
  );
  const ends = [now, ...rows.flatMap((row) => [row.positive[state], row.negative[state]])];
  const range = [
    Math.max(0, Math.ceil(Math.min(...ends) * 20) - 1) / 20,
    Math.min(20, Math.floor(Math.max(...ends) * 20) + 1) / 20,
  ];
  return {
    type: "bar",
    data: { labels: rows.map((row) => row.label), datasets: SIDES.map(dataset) },
    options: {
      indexAxis: "y",
      grouped: overlap,
      interaction: { mode: "index", axis: "y", intersect: false },
      scales: {
        x: probabilityAxis(...range),
        y: { grid: { display: false }, ticks: { autoSkip: false, callback: wrappedLabel } },
      },
      plugins: { legend: { position: "bottom", onClick: null }, tooltip: { callbacks } },
    },
  };
}

export function tornadoCard(live, signal) {
  const barChart = chart(signal, "The tornado chart. The table below has the same figures.");
  const focus = new Focus(live, signal, update, { needsOne: true });
  const [body, rowsTable] = [h("div.stack"), h("div")];
  const asTable = fold("As a table", () => rowsTable);

  function update() {
    focus.update();
    const [node, state] = focus.claim;
    const [outcomes, posterior] = [focus.outcomesOn(node), live.assessment.posteriors[node]];
    if (!outcomes) return fill(body, loading());
    const rows = swings(live.outline, outcomes, state);
    if (!rows.length)
      return fill(
        body,
        empty(
          "There is nothing to draw",
          "No open test has a positive and a negative result that would move this. See the methods below.",
        ),
      );
    const sides = SIDES.map(({ side }) => [
      `If ${side}`,
      (row) => chance(row[side], state),
      "number",
    ]);
    fill(rowsTable, table("Tornado", [["Test", (row) => row.label], ...sides], rows));
    fill(
      body,
      hint(
        `“${focus.label}” is now at ${chance(posterior, state)}. These results would move it furthest.`,
      ),
      barChart.element,
      asTable,
    );
    barChart.draw(
      80 + (innerWidth < 600 ? 48 : 34) * rows.length,
      configuration(rows, state, posterior[state]),
    );
  }

  return { element: figures("Tornado chart", focus.element, body), update };
}

// The posteriors at each published version.

import { get } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { chance, time } from "../lib/format.js";
import { answer } from "../ui/answer.js";
import { SERIES, chart, probabilityAxis, shorten } from "../ui/charts.js";
import { figures, fold, hint, table } from "../ui/layout.js";
import { paged } from "../ui/pager.js";
import { contenders } from "./standing.js";

const MOST_VERSIONS = 200;

const posteriorOf = (item, { node, state }) => item.posteriors?.[node]?.[state] ?? null;
const textOf = (item, line) =>
  posteriorOf(item, line) === null
    ? item.status === "ok"
      ? "none"
      : item.status
    : chance(item.posteriors[line.node], line.state);

function configuration(items, lines) {
  const dataset = (line, index) => ({
    ...SERIES[index],
    label: shorten(line.label, 56),
    data: items.map((item) => posteriorOf(item, line)),
    pointRadius: items.length > 40 ? 2 : 4,
    borderWidth: 2,
    clip: false,
  });
  const callbacks = {
    title: ([{ dataIndex }]) =>
      `Version ${items[dataIndex].version}, ${time(items[dataIndex].published_at)}`,
    label: ({ dataset: { label }, dataIndex, datasetIndex }) =>
      `${label}: ${textOf(items[dataIndex], lines[datasetIndex])}`,
  };
  return {
    type: "line",
    data: { labels: items.map((item) => item.version), datasets: lines.map(dataset) },
    options: {
      interaction: { mode: "index", intersect: false },
      scales: {
        y: probabilityAxis(),
        x: { offset: true, grid: { display: false }, title: { display: true, text: "Version" } },
      },
      plugins: {
        legend: { position: "bottom", labels: { usePointStyle: true, boxHeight: 7 } },
        tooltip: { callbacks },
      },
    },
  };
}

export function historyCard(live, signal) {
  const lineChart = chart(
    signal,
    "The posteriors at each version. The table below has the same figures.",
  );
  const { element: body, show } = answer(signal);
  const rows = h("div");
  const asTable = fold("As a table", () => rows);
  const element = figures("History", body);

  function draw(items, lines, after) {
    const columns = [
      ["Version", (item) => item.version],
      ...lines.map((line) => [line.label, (item) => textOf(item, line), "number"]),
    ];
    fill(
      rows,
      paged(items.toReversed(), {
        what: "versions",
        size: 10,
        draw: (page) => table("History", columns, page),
      }),
    );
    lineChart.draw(
      210 + (live.outline.isFramework ? 20 * lines.length : 20),
      configuration(items, lines),
    );
    return [
      live.supposed && hint("As recorded, without what you are supposing."),
      after > 0 && hint(`The last ${MOST_VERSIONS} versions.`),
      lineChart.element,
      asTable,
    ];
  }

  function update() {
    const { stored, outline } = live;
    element.hidden = stored?.status !== "ok";
    if (element.hidden) return;
    const after = Math.max(0, stored.version - MOST_VERSIONS);
    // In an order of their own, so that a line keeps its look when another overtakes it.
    const lines = contenders(outline, stored).slice(0, SERIES.length);
    if (outline.isFramework) lines.sort((one, other) => one.label.localeCompare(other.label));
    const ask = (options) =>
      get(`${live.address}/assessments?after=${after}&limit=${MOST_VERSIONS}`, options);
    show(`${stored.version} ${Boolean(live.supposed)}`, ask, ({ items }) =>
      draw(items, lines, after),
    );
  }

  return { element, update };
}

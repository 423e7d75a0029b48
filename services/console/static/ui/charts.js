// Charts. Chart.js paints text on a canvas, so no label is ever read as markup.

import { h } from "../lib/dom.js";
import "../vendor/chart/chart.umd.min.js";

const { Chart } = globalThis;
const pageStyle = getComputedStyle(document.body);
Object.assign(Chart.defaults, {
  animation: false,
  maintainAspectRatio: false,
  color: pageStyle.color,
});
Object.assign(Chart.defaults.font, { family: pageStyle.fontFamily, size: 12 });

/** Each series differs in its dashes and its points, as well as its colour. */
export const SERIES = [
  ["#1d5fa8", [], "circle"],
  ["#b4530a", [7, 4], "rect"],
  ["#4b5563", [2, 3], "triangle"],
  ["#0b7a66", [10, 3, 2, 3], "rectRot"],
  ["#8a3a9c", [4, 4], "crossRot"],
].map(([colour, borderDash, pointStyle]) => ({
  borderColor: colour,
  backgroundColor: colour,
  borderDash,
  pointStyle,
}));

export const shorten = (text, most) =>
  [...text].length > most ? `${[...text].slice(0, most - 1).join("")}…` : text;

/** A tick's label, on as many lines as fit. Chart.js would cut off the start of a long one. */
export function wrappedLabel(value) {
  const { ctx, width } = this.chart;
  const [room, most] = [width * 0.45 - 16, innerWidth < 600 ? 3 : 2];
  ctx.font = `${Chart.defaults.font.size}px ${Chart.defaults.font.family}`;
  const lines = [];
  for (let rest = [...this.getLabelForValue(value)]; rest.length && lines.length < most;) {
    let end = 1;
    while (end < rest.length && ctx.measureText(rest.slice(0, end + 1).join("")).width <= room)
      end++;
    const isLast = lines.length === most - 1;
    if (end < rest.length && !isLast) end = rest.lastIndexOf(" ", end) + 1 || end;
    lines.push(isLast ? shorten(rest.join(""), end) : rest.slice(0, end).join("").trim());
    rest = rest.slice(end);
  }
  return lines;
}

/** Its ends must be multiples of 5%, so that no tick is rounded. */
export const probabilityAxis = (min = 0, max = 1) => ({
  min,
  max,
  ticks: {
    maxRotation: 0,
    stepSize: min === 0 && max === 1 ? 0.25 : 0.05,
    callback: (tick) => `${Math.round(tick * 100)}%`,
  },
  grid: { color: "#e6eaef" },
});

/** A chart that lasts until `signal` aborts. `draw` replaces what it shows. */
export function chart(signal, description) {
  const canvas = h("canvas", { role: "img", "aria-label": description });
  const element = h("div.chart", canvas);
  let drawn;
  signal.addEventListener("abort", () => drawn?.destroy());
  return {
    element,
    draw(height, configuration) {
      element.style.height = `${height}px`;
      drawn?.destroy();
      drawn = new Chart(canvas, configuration);
    },
  };
}

// A model as a graph. A large one is shown a neighbourhood at a time.

import { button, fill, h, svg } from "../lib/dom.js";
import { amount, chance } from "../lib/format.js";
import { Graph, layout } from "../vendor/dagre/dagre.esm.js";
import { checkbox, input } from "./forms.js";
import { bar, hint } from "./layout.js";
import { matches } from "./pager.js";

const [MOST_NODES, MOST_ARCS, MOST_STATES] = [40, 120, 3];
const [WIDTH, PLAIN_HEIGHT, HEIGHT_WITH_BELIEFS] = [340, 46, 72];
const SMALLEST_ZOOM = 0.55;

function neighbourhood(outline, centre) {
  if (outline.nodes.size <= MOST_NODES) return new Set(outline.nodes.keys());
  const near = new Map([...outline.nodes.values()].map((node) => [node.id, [...node.parents]]));
  for (const node of outline.nodes.values())
    for (const parent of node.parents) near.get(parent).push(node.id);
  const found = new Set([centre]);
  for (const id of found) {
    for (const other of near.get(id)) if (found.size < MOST_NODES) found.add(other);
  }
  return found;
}

/** Nodes go by their place, since the layout keeps its own names among the ids. */
function arrange(outline, ids, hasBeliefs) {
  const graph = new Graph().setGraph({
    rankdir: "LR",
    nodesep: 8,
    edgesep: 6,
    ranksep: 70,
    marginx: 16,
    marginy: 16,
  });
  const places = new Map(ids.map((id, place) => [id, `n${place}`]));
  for (const place of places.values())
    graph.setNode(place, { width: WIDTH, height: hasBeliefs ? HEIGHT_WITH_BELIEFS : PLAIN_HEIGHT });
  const arcs = ids.flatMap((id) =>
    outline.nodes
      .get(id)
      .parents.filter(places.has, places)
      .map((parent) => [parent, id]),
  );
  for (const [from, to] of arcs.slice(0, MOST_ARCS))
    graph.setEdge(places.get(from), places.get(to), {});
  layout(graph);
  const box = (id) => graph.node(places.get(id));
  const bends = (from, to) =>
    graph.edge(places.get(from), places.get(to))?.points.slice(1, -1) ?? [];
  return {
    size: graph.graph(),
    box,
    arrows: arcs.map(([from, to]) => arrow(box(from), box(to), bends(from, to))),
  };
}

/** Every second bend is a gap that the layout left in a column of nodes, for the arrow to pass. */
function arrow(from, to, bends) {
  let [x, y] = [from.x + WIDTH / 2, from.y];
  let d = `M${x} ${y}`;
  for (const stop of [...bends.filter((_, index) => index % 2), to]) {
    const [left, middle] = [stop.x - WIDTH / 2, (x + stop.x - WIDTH / 2) / 2];
    const end = stop === to ? left : left + WIDTH;
    d += `C${middle} ${y} ${middle} ${stop.y} ${left - 6} ${stop.y}H${end}`;
    [x, y] = [end, stop.y];
  }
  return svg("path", { d: `${d}m-7 -4l7 4l-7 4` });
}

function beliefLines(outline, id, belief) {
  const states = outline.states(id);
  const likeliest = states
    .toSorted((one, other) => belief[other] - belief[one])
    .slice(0, MOST_STATES);
  return states
    .filter((state) => likeliest.includes(state))
    .map((state) =>
      h(
        "span.belief",
        h("span", outline.stateLabel(state)),
        " ",
        h("strong", chance(belief, state)),
        bar(belief[state]),
      ),
    );
}

/** `show` takes the outline, each node's `role`, and any `beliefs`. */
export function graphView(firstCentre) {
  const [picture, note, found] = [
    h("div.graph", { tabindex: 0, role: "group", "aria-label": "The network" }),
    h("div"),
    h("div.actions"),
  ];
  let [centre, shown] = [firstCentre, null];
  const centreOn = (id) => {
    centre = id;
    show(shown);
  };
  const oninput = ({ target: { value } }) => {
    const ids = value
      ? [...shown.outline.nodes.keys()].filter((id) => matches(shown.outline.label(id), value))
      : [];
    fill(
      found,
      ids.slice(0, 6).map((id) => button(shown.outline.label(id), () => centreOn(id))),
    );
  };
  const finder = h("div.stack", input("Find a node", "", { type: "search", oninput }), found);

  const fullSize = checkbox("Full size", "", { onchange: () => show(shown) });

  /** Shrink the picture towards the width that there is, as far as it can still be read. */
  function fit(width) {
    const share = picture.clientWidth / width;
    const zoom = fullSize.control.checked ? 1 : Math.min(1, Math.max(SMALLEST_ZOOM, share));
    fullSize.hidden = share >= 1;
    picture.firstChild.style.zoom = zoom;
    return zoom;
  }

  function show(what) {
    const { outline, role, beliefs } = (shown = what);
    if (!outline.nodes.has(centre)) centre = outline.candidates[0];
    const ids = [...neighbourhood(outline, centre)];
    const isPart = ids.length < outline.nodes.size;
    const { size, box, arrows } = arrange(outline, ids, Boolean(beliefs));
    const node = (id) => {
      const [{ x, y, height }, [kind, said]] = [box(id), role(id)];
      const parents = outline.nodes
        .get(id)
        .parents.filter((each) => ids.includes(each))
        .map(outline.label);
      const style = {
        left: `${x - WIDTH / 2}px`,
        top: `${y - height / 2}px`,
        width: `${WIDTH}px`,
        height: `${height}px`,
      };
      const cut =
        beliefs && outline.states(id).length > MOST_STATES && ` · likeliest ${MOST_STATES} states`;
      return h(
        isPart ? "button.node" : "div.node",
        {
          class: kind,
          style,
          key: `node ${id}`,
          title: outline.label(id),
          onclick: isPart ? () => centreOn(id) : null,
        },
        h("span.role", said, cut),
        h("span.name", outline.label(id)),
        beliefs && h("span.beliefs", beliefLines(outline, id, beliefs[id])),
        parents.length > 0 && h("span.unseen", `Depends on ${parents.join("; ")}.`),
      );
    };
    const style = {
      width: `${size.width}px`,
      height: `${size.height}px`,
      zoom: picture.firstChild?.style.zoom,
    };
    const isMoved = picture.dataset.centre !== centre;
    fill(
      picture,
      h(
        "div",
        { style },
        svg("svg", { width: size.width, height: size.height, "aria-hidden": "true" }, arrows),
        ids.map(node),
      ),
    );
    picture.dataset.centre = centre;
    requestAnimationFrame(() => {
      const zoom = fit(size.width);
      const { x, y } = box(centre);
      if (isMoved)
        picture.scrollTo(x * zoom - picture.clientWidth / 2, y * zoom - picture.clientHeight / 2);
    });
    picture.classList.toggle("part", isPart);
    finder.hidden = !isPart;
    fill(
      note,
      isPart &&
        hint(
          `${ids.length} of ${amount(outline.nodes.size)} nodes, around “${outline.label(centre)}”. Choose a node to move there.`,
        ),
    );
  }

  return { element: h("div.stack", finder, note, fullSize, picture), show };
}

import { byId, svg } from "./dom.js";
import { layOut, linesOf, SIZE } from "./layout.js";

const CORNER = 7;
const HEAD = 7;
/** A chart grows or shrinks to fit between these. Where it would be smaller, it scrolls. */
const SCALE = { least: 0.85, most: 1.15 };
const ZOOM = { step: 1.25, least: 0.4, most: 3 };

const zoomed = (pixels) => `calc(${pixels}px * var(--zoom, 1))`;
/** Paper cannot scroll, so the print style sets `--least` to 0. */
const atLeast = (pixels) => `calc(${zoomed(pixels)} * var(--least, ${SCALE.least}))`;

export function zoomBy(steps) {
  const { style } = byId("chart");
  const zoom = Number(style.getPropertyValue("--zoom") || 1) * ZOOM.step ** steps;
  style.setProperty("--zoom", String(Math.min(ZOOM.most, Math.max(ZOOM.least, zoom))));
}

function toward(from, to, distance) {
  const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
  const share = Math.min(distance, length / 2) / length;
  return `${from.x + (to.x - from.x) * share} ${from.y + (to.y - from.y) * share}`;
}

function lineOf(section, backward) {
  const points = [section.startPoint, ...(section.bendPoints ?? []), section.endPoint];
  if (backward) points.reverse();
  const [startPoint, bendPoints, endPoint] = [points[0], points.slice(1, -1), points.at(-1)];
  const bends = bendPoints.map(
    (bend, at) => `L${toward(bend, points[at], CORNER)}Q${bend.x} ${bend.y} ${toward(bend, points[at + 2], CORNER)}`,
  );
  const before = points.at(-2);
  const turn = (Math.atan2(endPoint.y - before.y, endPoint.x - before.x) * 180) / Math.PI;
  return [
    svg("path", {
      class: "line",
      d: `M${startPoint.x} ${startPoint.y}${bends.join("")}L${toward(endPoint, before, 3)}`,
    }),
    svg("path", {
      class: "head",
      d: `M0 0l-${HEAD} -3.5v7z`,
      transform: `translate(${endPoint.x} ${endPoint.y}) rotate(${turn})`,
    }),
  ];
}

function labelOf({ arrow, labels }) {
  const lines = arrow?.transitions.filter(({ label }) => label);
  return (labels ?? []).map(({ x, y, width, height }) =>
    svg(
      "g",
      { class: "label" },
      svg("rect", { x, y, width, height, rx: 3 }),
      lines.map(({ id, label }, at) =>
        svg("text", { x: x + width / 2, y: y + 12.5 + at * SIZE.line, "data-transitions": id }, label),
      ),
    ),
  );
}

function stateOf({ state, x, y, width, height, children }) {
  if (!state) return svg("circle", { class: "initial", cx: x + width / 2, cy: y + height / 2, r: width / 2 });
  const left = children ? x + SIZE.pad : x + width / 2;
  const kind = state.id === "" ? "root" : children ? "group" : "leaf";
  return svg(
    "g",
    { class: `state ${kind} ${state.kind}`, "data-state": state.id },
    svg("rect", { x, y, width, height, rx: 8 }),
    state.kind === "final" && svg("rect", { x: x + 3, y: y + 3, width: width - 6, height: height - 6, rx: 5.5 }),
    svg("text", { class: "name", x: left, y: y + 20 }, state.name),
    linesOf(state).map(({ id, label }, at) =>
      svg("text", { x: left, y: y + SIZE.head + 6 + at * SIZE.line, "data-transitions": id }, label),
    ),
  );
}

/** A machine's statechart, as an SVG element. */
export async function drawChart(chart) {
  const { width, height, nodes, edges } = await layOut(chart);
  const arrows = edges.map(({ arrow, backward, sections = [] }) =>
    svg(
      "g",
      { class: "arrow", "data-transitions": arrow?.transitions.map(({ id }) => id).join(" ") },
      sections.flatMap((section) => lineOf(section, backward)),
    ),
  );
  return svg(
    "svg",
    {
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": `The ${chart.name} machine`,
      "data-machine": chart.name,
      style: {
        minWidth: atLeast(width),
        minHeight: atLeast(height),
        maxWidth: zoomed(width * SCALE.most),
        maxHeight: zoomed(height * SCALE.most),
      },
    },
    nodes.map(stateOf),
    arrows,
    edges.flatMap(labelOf),
  );
}

/** Lights the last of these moves, and marks the way there. */
export function light(drawing, chart, moves) {
  const last = moves.at(-1);
  const taken = new Set(moves.flatMap(({ transitions }) => transitions));
  const sources = chart.arrows.filter(({ transitions }) => transitions.some(({ id }) => taken.has(id)));
  const visited = new Set([...sources.map(({ from }) => from), ...moves.flatMap(({ active }) => active)]);
  for (const node of drawing.querySelectorAll("[data-state]")) {
    node.classList.toggle("visited", visited.has(node.dataset.state));
    node.classList.toggle("active", last?.active.includes(node.dataset.state) ?? false);
  }
  for (const node of drawing.querySelectorAll("[data-transitions]")) {
    const ids = node.dataset.transitions.split(" ").map(Number);
    const isTaken = ids.some((id) => taken.has(id));
    const isLast = ids.some((id) => last?.transitions.includes(id));
    node.classList.toggle("taken", isTaken);
    node.classList.toggle("last", isLast);
  }
  reveal(drawing);
}

/** Scrolls the lit state, or the current tab, into view. */
export function reveal(holder) {
  holder
    .querySelector('.leaf.active, [aria-current="true"]')
    ?.scrollIntoView({ block: "nearest", inline: "nearest", container: "nearest" });
}

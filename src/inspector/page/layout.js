const elk = new globalThis.ELK({ workerUrl: "elk-worker.min.js" });
const ruler = document.createElement("canvas").getContext("2d");

/** In pixels. chart.css draws with the same two font sizes. */
export const SIZE = { name: 14, small: 12, line: 15, head: 30, pad: 12, dot: 10 };

const OPTIONS = {
  "elk.algorithm": "layered",
  "elk.direction": "DOWN",
  "elk.edgeRouting": "ORTHOGONAL",
  "elk.layered.cycleBreaking.strategy": "DEPTH_FIRST",
  "elk.layered.nodePlacement.strategy": "NETWORK_SIMPLEX",
  "elk.layered.spacing.nodeNodeBetweenLayers": 14,
  "elk.layered.spacing.edgeNodeBetweenLayers": 14,
  "elk.layered.spacing.edgeEdgeBetweenLayers": 8,
  "elk.spacing.nodeNode": 14,
  "elk.spacing.edgeNode": 12,
  "elk.spacing.edgeEdge": 10,
  "elk.spacing.edgeLabel": 2,
};

function widthOf(text, size, weight = 400) {
  ruler.font = `${weight} ${size}px ${getComputedStyle(document.body).fontFamily}`;
  return Math.ceil(ruler.measureText(text).width);
}

/** The small lines under a state's name. */
export function linesOf({ entry, internal }) {
  return [
    ...entry.map((name) => ({ label: `/ ${name}` })),
    ...internal.map((each) => ({ ...each, label: `↻ ${each.label}` })),
  ];
}

const nodeId = (id) => `state:${id}`;

function nodeOf(state) {
  const lines = linesOf(state);
  const widths = [widthOf(state.name, SIZE.name, 600), ...lines.map(({ label }) => widthOf(label, SIZE.small))];
  const width = Math.max(...widths) + 2 * SIZE.pad;
  const height = SIZE.head + (lines.length > 0 ? lines.length * SIZE.line + 2 : 0);
  const node = { id: nodeId(state.id), state };
  if (state.states.length === 0) return { ...node, width, height };
  const dot = state.initial && { id: `initial:${state.id}`, width: SIZE.dot, height: SIZE.dot };
  return {
    ...node,
    heading: { width, height },
    children: [...(dot ? [dot] : []), ...state.states.map(nodeOf)],
    edges: dot ? [{ id: `start:${state.id}`, sources: [dot.id], targets: [nodeId(state.initial)] }] : [],
    layoutOptions: {
      ...OPTIONS,
      "elk.padding": `[top=${height + 4},left=${SIZE.pad},bottom=${SIZE.pad},right=${SIZE.pad}]`,
    },
  };
}

/**
 * ELK takes an arrow that returns into a group all the way round it, and in across its heading. Given the other way
 * round, the arrow runs straight down from the group, and is then drawn backward.
 */
function returns({ from, to }, root) {
  const group = root.initial;
  return to.startsWith(`${group}.`) && from !== "" && from.split(".")[0] !== group;
}

function edgeOf(arrow, index, backward) {
  const [source, target] = backward ? [arrow.to, arrow.from] : [arrow.from, arrow.to];
  const texts = arrow.transitions.map(({ label }) => label).filter(Boolean);
  const label = {
    text: texts.join("\n"),
    width: Math.max(...texts.map((text) => widthOf(text, SIZE.small))) + 8,
    height: texts.length * SIZE.line + 2,
    layoutOptions: { "elk.edgeLabels.inline": true },
  };
  return {
    id: `arrow:${index}`,
    arrow,
    backward,
    sources: [nodeId(source)],
    targets: [nodeId(target)],
    labels: texts.length > 0 ? [label] : [],
  };
}

const within = (node) => [node, ...(node.children ?? []).flatMap(within)];

/** ELK's layout of a chart, as flat lists in the coordinates of the whole drawing. */
export async function layOut({ root, arrows }) {
  const top = nodeOf(root);
  const graph = {
    id: "graph",
    layoutOptions: {
      ...OPTIONS,
      "elk.hierarchyHandling": "INCLUDE_CHILDREN",
      "elk.json.shapeCoords": "ROOT",
      "elk.json.edgeCoords": "ROOT",
      "elk.padding": "[top=2,left=2,bottom=2,right=2]",
    },
    children: [top],
    edges: arrows.map((arrow, index) => edgeOf(arrow, index, returns(arrow, root))),
  };
  // ELK sizes a group by its children alone, so room for its heading is made where the first layout lacks it.
  let laid = await elk.layout(graph);
  const short = within(laid).filter(({ heading, width }) => heading?.width > width);
  for (const { id, heading, width } of short) {
    const side = SIZE.pad + Math.ceil((heading.width - width) / 2);
    const group = within(top).find((node) => node.id === id);
    group.layoutOptions["elk.padding"] = `[top=${heading.height + 4},left=${side},bottom=${SIZE.pad},right=${side}]`;
  }
  if (short.length > 0) laid = await elk.layout(graph);
  const nodes = within(laid);
  return {
    width: laid.width,
    height: laid.height,
    nodes: nodes.slice(1),
    edges: nodes.flatMap(({ edges }) => edges ?? []),
  };
}

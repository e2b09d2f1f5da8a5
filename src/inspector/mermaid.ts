import { allCharts, type Chart, type State } from "./charts.ts";

const idOf = (path: string): string => path.replace(/\W/g, "_");
const indent = (lines: string[]): string[] => lines.map((line) => `  ${line}`);
const statesIn = (state: State): State[] => [state, ...state.states.flatMap(statesIn)];

function declared(state: State): string[] {
  const head = `state "${state.name}" as ${idOf(state.id)}`;
  if (state.states.length > 0) return [`${head} {`, ...indent(inside(state)), "}"];
  return state.kind === "final" ? [head, `${idOf(state.id)} --> [*]`] : [head];
}

function inside({ states, kind, initial }: State): string[] {
  if (kind === "parallel") return states.flatMap((region) => ["--", ...declared(region)]).slice(1);
  return [...states.flatMap(declared), `[*] --> ${idOf(String(initial))}`];
}

export function mermaidOf({ root, arrows }: Chart): string[] {
  const loops = statesIn(root)
    .filter((state) => state.states.length === 0 && state.internal.length > 0)
    .map(({ id, internal }) => ({ from: id, to: id, transitions: internal }));
  const lines = [...arrows, ...loops].map(({ from, to, transitions }) => {
    const label = transitions.map((each) => each.label).join("<br>");
    return `${from ? idOf(from) : "[*]"} --> ${idOf(to)}${label && `: ${label}`}`;
  });
  return ["stateDiagram-v2", ...indent(inside(root)), ...indent(lines)];
}

/** Markdown, with a heading and a Mermaid diagram for each machine. */
export function chartLines(): string[] {
  return allCharts()
    .flatMap((chart) => ["", `## ${chart.name}`, "", "```mermaid", ...mermaidOf(chart), "```"])
    .slice(1);
}

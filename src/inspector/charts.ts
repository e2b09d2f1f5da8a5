import type { AnyStateNode, AnyTransitionDefinition, StateValue } from "xstate";
import { machineOf, SERVICE_MACHINES } from "../machines/index.ts";
import { required } from "../machines/machine.ts";
import { allModules } from "../modules/index.ts";

interface Transition {
  id: number;
  /** Such as `user.replied [userDenied]`. Empty for a lone transition that waits for nothing. */
  label: string;
}

export interface State {
  /** Its path from the root, with dots. The root's is empty. */
  id: string;
  name: string;
  kind: AnyStateNode["type"];
  initial?: string;
  entry: string[];
  /** The transitions that stay in the state. */
  internal: Transition[];
  states: State[];
}

/** All the transitions from one state to another. */
interface Arrow {
  from: string;
  to: string;
  transitions: Transition[];
}

export interface Chart {
  name: string;
  root: State;
  arrows: Arrow[];
}

const idOf = (node: AnyStateNode): string => node.path.join(".");
const childrenOf = (node: AnyStateNode): AnyStateNode[] => Object.values(node.states);
const nodesOf = (node: AnyStateNode): AnyStateNode[] => [node, ...childrenOf(node).flatMap(nodesOf)];

/** Each event's transitions, in the order in which their guards are tried. */
function branchesOf(node: AnyStateNode): AnyTransitionDefinition[][] {
  return [...node.transitions.values(), node.always ?? []];
}

function nameOf(named: unknown): string {
  if (typeof named === "string") return named;
  const { type, name } = named as { type?: string; name?: string };
  return type ?? name ?? "";
}

function labelOf({ eventType, guard }: AnyTransitionDefinition, branches: number): string {
  const event = eventType.startsWith("xstate.done.state.") ? "all done" : eventType;
  if (guard) return `${event} [${nameOf(guard)}]`.trim();
  return branches > 1 ? `${event} [else]`.trim() : event;
}

/** Numbers a machine's transitions, so that one that XState reports can be found in its chart. */
export function transitionsOf(name: string): AnyTransitionDefinition[] {
  return nodesOf(required(machineOf(name)).chart.root)
    .flatMap(branchesOf)
    .flat();
}

/** What there is to draw of a machine, read from its own definition. */
export function chartOf(name: string): Chart {
  const numbered = transitionsOf(name);
  const arrows: Arrow[] = [];
  const stateOf = (node: AnyStateNode): State => {
    const from = idOf(node);
    const internal: Transition[] = [];
    for (const branches of branchesOf(node)) {
      for (const branch of branches) {
        const transition = { id: numbered.indexOf(branch), label: labelOf(branch, branches.length) };
        if (!branch.target?.length) internal.push(transition);
        for (const to of (branch.target ?? []).map(idOf)) {
          const arrow = arrows.find((each) => each.from === from && each.to === to);
          if (arrow) arrow.transitions.push(transition);
          else arrows.push({ from, to, transitions: [transition] });
        }
      }
    }
    const [initial] = node.type === "compound" ? node.initial.target : [];
    return {
      id: from,
      name: node.key,
      kind: node.type,
      initial: initial && idOf(initial),
      entry: node.entry.map(nameOf),
      internal,
      states: childrenOf(node).map(stateOf),
    };
  };
  return { name, root: stateOf(required(machineOf(name)).chart.root), arrows };
}

export function allCharts(): Chart[] {
  const ofModules = allModules().map(({ machine }) => machine);
  return [...ofModules, ...SERVICE_MACHINES].map(({ name }) => chartOf(name));
}

/** The ids of the states that are active in a state value, outer ones first. */
export function activeIn(value: StateValue | undefined): string[] {
  if (typeof value === "string") return [value];
  return Object.entries(value ?? {}).flatMap(([key, inner]) => {
    const inside = activeIn(inner).map((id) => `${key}.${id}`);
    return [key, ...inside];
  });
}

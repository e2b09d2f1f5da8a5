import type { OldOutput } from "../../machines/context/events.ts";
import { type Binding, bindingOfModel, isAtStake } from "../../policy/binding.ts";
import type { Branch } from "./branch.ts";
import type { Item, Output } from "./items.ts";
import type { Upcoming } from "./meter.ts";
import { STUB_CHARS } from "./stubs.ts";

export interface BoundReasoning {
  model: string;
  turn: number;
  binding: Binding;
}

function markOf(item: Item, output: Output, sameFile: readonly Item[], branch: Branch): OldOutput["mark"] {
  const { file, failed, instructions, subject } = output;
  const holdsAll = ({ cut, output: later }: Item): boolean => {
    const held = cut ? undefined : later?.file;
    return !!file && !!held && held.first <= Math.min(file.first, held.last) && held.last >= file.last;
  };
  if (sameFile.some(holdsAll)) return "superseded";
  if (failed && branch.after(item, subject).length === 0) return "failure";
  if (instructions) return "instructions";
  return item.sparedFor === branch.requests ? "spared" : undefined;
}

/** The reasoning in the context that an edit would cost, with the last turn of it. The gravest comes first. */
export function boundReasoning({ reasonedAt }: Branch, upcoming: Upcoming): BoundReasoning[] {
  const { model: next, bindingOf = (name) => bindingOfModel({ id: name }) } = upcoming;
  const bound = Object.entries(reasonedAt).flatMap(([model, turn]) => {
    const binding = bindingOf(model);
    return binding && isAtStake(binding, model, next) ? [{ model, turn, binding }] : [];
  });
  return bound.sort((a, b) => Number(b.binding === "refuses") - Number(a.binding === "refuses"));
}

/** The facts of each output that a stub would make smaller, newest first. */
export function survey(branch: Branch, bound: readonly BoundReasoning[]): OldOutput[] {
  const { turn, meter } = branch;
  const outputs: OldOutput[] = [];
  for (const item of branch.shrinkable) {
    const output = item.output as Output;
    const chars = item.chars - STUB_CHARS;
    const sameFile = output.file ? branch.after(item, output.file.path) : [];
    const ago = (changed: boolean): number | undefined => {
      const last = sameFile.findLast((later) => later.output?.file?.changed === changed);
      return last && turn - last.turn;
    };
    outputs.push({
      id: item.id,
      tokens: meter.tokensIn(chars),
      chars,
      age: turn - item.turn,
      readAgo: ago(false),
      editedAgo: ago(true),
      reasoning: bound.find((later) => later.turn > item.turn)?.binding,
      mark: markOf(item, output, sameFile, branch),
    });
  }
  return outputs.reverse();
}

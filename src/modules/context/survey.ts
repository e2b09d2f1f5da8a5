import { basename } from "node:path";
import type { OldOutput } from "../../machines/context/events.ts";
import { type Binding, bindingOfModel, isAtStake } from "../../policy/binding.ts";
import { hasPointers, sourcesOf } from "../../workers/trim/pointers.ts";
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
  const holdsAll = ({ cut, texts, output: later }: Item): boolean => {
    const held = cut || hasPointers(texts) ? undefined : later?.file;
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
export function survey(branch: Branch, bound: readonly BoundReasoning[], missed: readonly string[] = []): OldOutput[] {
  const { turn, meter } = branch;
  const outputs: OldOutput[] = [];
  for (const item of branch.shrinkable) {
    const output = item.output as Output;
    const chars = Math.max(0, item.chars - STUB_CHARS);
    const sameFile = output.file ? branch.after(item, output.file.path) : [];
    const ago = (changed: boolean): number | undefined => {
      const last = sameFile.findLast((later) => later.output?.file?.changed === changed);
      return last && turn - last.turn;
    };
    const unchanged = output.file?.changed === false && ago(true) === undefined ? output.file : undefined;
    const readAhead = unchanged && item.request === branch.requests && branch.changedFor === branch.requests;
    const named = unchanged && branch.prompts.some((words) => words.has(basename(unchanged.path)));
    outputs.push({
      id: item.id,
      tokens: meter.tokensIn(chars),
      chars,
      age: turn - item.turn,
      readAgo: ago(false),
      editedAgo: ago(true),
      ...(readAhead && { readAhead }),
      ...(named && { named }),
      ...(missed.includes(output.subject) && { missed: true }),
      ...(hasPointers(item.texts) && { pointer: true }),
      reasoning: bound.find((later) => later.turn > item.turn)?.binding,
      mark: markOf(item, output, sameFile, branch),
    });
  }
  return outputs.reverse();
}

/** Those of `ids` that can go together: nothing that stays points to them. */
export function unpinned(ids: readonly string[], items: readonly Item[]): Set<string> {
  const going = new Set(ids);
  // A source has no pointers of its own, so keeping it pins nothing more.
  for (const { id, texts } of items) if (!going.has(id)) for (const source of sourcesOf(texts)) going.delete(source);
  return going;
}

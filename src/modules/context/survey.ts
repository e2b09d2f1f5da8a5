import { basename } from "node:path";
import type { OldOutput } from "../../machines/context/events.ts";
import { type Binding, bindingOfModel, isAtStake } from "../../policy/binding.ts";
import { hasPointers, sourcesOf } from "../../workers/trim/pointers.ts";
import type { Branch } from "./branch.ts";
import type { Item, Output } from "./items.ts";
import { LaterUses } from "./later.ts";
import type { Upcoming } from "./meter.ts";
import { STUB_CHARS } from "./stubs.ts";

export interface BoundReasoning {
  model: string;
  turn: number;
  binding: Binding;
}

/** What came after an output. */
interface Sequel {
  uses: LaterUses | undefined;
  isRetried: boolean;
}

function canShrink({ cut, chars, texts }: Item, { hasImages }: Output): boolean {
  return !hasImages && cut?.kind !== "stub" && (chars > STUB_CHARS || hasPointers(texts));
}

function markOf(item: Item, output: Output, { uses, isRetried }: Sequel, branch: Branch): OldOutput["mark"] {
  if (output.file && uses?.holds(output.file)) return "superseded";
  if (output.failed && !isRetried) return "failure";
  if (output.instructions) return "instructions";
  if (output.previews && !isRetried) return "preview";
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
  const ago = (at: number | undefined): number | undefined => (at === undefined ? undefined : turn - at);
  const factsOf = (item: Item, output: Output, sequel: Sequel): OldOutput => {
    const { readAt, editedAt } = sequel.uses ?? {};
    const chars = Math.max(0, item.chars - STUB_CHARS);
    const unchanged = output.file?.changed === false && editedAt === undefined ? output.file : undefined;
    const readAhead = unchanged && item.request === branch.requests && branch.changedFor === branch.requests;
    const named = unchanged && branch.prompts.some((words) => words.has(basename(unchanged.path)));
    return {
      id: item.id,
      tokens: meter.tokensIn(chars),
      chars,
      age: turn - item.turn,
      readAgo: ago(readAt),
      editedAgo: ago(editedAt),
      ...(output.showsFile && { showsFile: true }),
      ...(readAhead && { readAhead }),
      ...(named && { named }),
      ...(missed.includes(output.subject) && { missed: true }),
      ...(hasPointers(item.texts) && { pointer: true }),
      reasoning: bound.find((later) => later.turn > item.turn)?.binding,
      mark: markOf(item, output, sequel, branch),
    };
  };

  const outputs: OldOutput[] = [];
  const files = new Map<string, LaterUses>();
  const subjects = new Set<string>();
  for (const item of branch.items.toReversed()) {
    const { output } = item;
    if (!output) continue;
    const { file, subject } = output;
    const uses = file && (files.get(file.path) ?? new LaterUses());
    if (canShrink(item, output)) outputs.push(factsOf(item, output, { uses, isRetried: subjects.has(subject) }));
    subjects.add(subject);
    if (!file || !uses) continue;
    uses.add(item, file);
    files.set(file.path, uses);
  }
  return outputs;
}

/** Those of `ids` that can go together: nothing that stays points to them. */
export function unpinned(ids: readonly string[], items: readonly Item[]): Set<string> {
  const going = new Set(ids);
  // A source has no pointers of its own, so keeping it pins nothing more.
  for (const { id, texts } of items) if (!going.has(id)) for (const source of sourcesOf(texts)) going.delete(source);
  return going;
}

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

/** The later uses of one file: the latest turn in which it was read, and changed, and the lines that they hold. */
interface LaterUses {
  readAt?: number;
  editedAt?: number;
  held: { first: number; last: number }[];
}

function canShrink({ cut, chars, texts }: Item, { hasImages }: Output): boolean {
  return !hasImages && cut?.kind !== "stub" && (chars > STUB_CHARS || hasPointers(texts));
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
  const outputs: OldOutput[] = [];
  const files = new Map<string, LaterUses>();
  const subjects = new Set<string>();

  function markOf(item: Item, output: Output): OldOutput["mark"] {
    const isRetried = subjects.has(output.subject);
    if (output.failed && !isRetried) return "failure";
    if (output.instructions) return "instructions";
    if (output.previews && !isRetried) return "preview";
    return item.sparedFor === branch.requests ? "spared" : undefined;
  }

  for (const item of branch.items.toReversed()) {
    const { output } = item;
    if (!output) continue;
    const { file, subject } = output;
    const uses: LaterUses = (file && files.get(file.path)) ?? { held: [] };
    const isSuperseded = file && uses.held.some(({ first, last }) => first <= file.first && last >= file.last);
    if (canShrink(item, output)) {
      const chars = Math.max(0, item.chars - STUB_CHARS);
      const unchanged = file?.changed === false && uses.editedAt === undefined;
      const readAhead = unchanged && item.request === branch.requests && branch.changedFor === branch.requests;
      const named = unchanged && branch.prompts.some((words) => words.has(basename(file.path)));
      outputs.push({
        id: item.id,
        tokens: meter.tokensIn(chars),
        chars,
        age: turn - item.turn,
        readAgo: ago(uses.readAt),
        editedAgo: ago(uses.editedAt),
        ...(output.showsFile && { showsFile: true }),
        ...(readAhead && { readAhead }),
        ...(named && { named }),
        ...(missed.includes(subject) && { missed: true }),
        ...(hasPointers(item.texts) && { pointer: true }),
        reasoning: bound.find((later) => later.turn > item.turn)?.binding,
        mark: isSuperseded ? "superseded" : markOf(item, output),
      });
    }
    subjects.add(subject);
    if (!file) continue;
    uses[file.changed ? "editedAt" : "readAt"] ??= item.turn;
    if (!item.cut && !hasPointers(item.texts) && file.first <= file.last && !isSuperseded) uses.held.push(file);
    files.set(file.path, uses);
  }
  return outputs;
}

/** Those of `going` that can go together: nothing that stays points to them. */
export function unpinned<T extends { id: string }>(going: readonly T[], items: readonly Item[]): T[] {
  const ids = new Set(going.map(({ id }) => id));
  // A source has no pointers of its own, so keeping it pins nothing more.
  const staying = items.filter(({ id }) => !ids.has(id));
  const pinned = new Set(staying.flatMap(({ texts }) => sourcesOf(texts)));
  return going.filter(({ id }) => !pinned.has(id));
}

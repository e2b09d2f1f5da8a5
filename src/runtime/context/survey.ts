import type { OldOutput } from "../../events/verdicts.ts";
import type { Branch } from "./branch.ts";
import type { Item, Output } from "./items.ts";
import { STUB_CHARS } from "./stubs.ts";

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

/** The facts of each output that a stub would make smaller, newest first. */
export function survey(branch: Branch): OldOutput[] {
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
      mark: markOf(item, output, sameFile, branch),
    });
  }
  return outputs.reverse();
}

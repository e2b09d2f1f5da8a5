// What a run asks of git, for those who then look at the repository to learn what will come of it.
import { Arguments } from "../arguments.ts";
import type { Run } from "../effects.ts";

function argumentsOf({ argv: [program, ...words], isElsewhere }: Run): Arguments | undefined {
  return program === "git" && !isElsewhere ? new Arguments(program, words) : undefined;
}

/** Undefined for another program, and for git on another machine. */
export function gitVerbOf(run: Run): string | undefined {
  return argumentsOf(run)?.operands[0];
}

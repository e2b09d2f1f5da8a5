// Argument patterns, such as `git push -f|--force !--dry-run`. The first word is the program, and after it:
//   word     the next operand. `*` stands for any text, and `|` parts alternatives
//   **       any number of operands
//   $        no further operand
//   -f       a flag, anywhere. `--flag=text` also looks at its value
//   !x       no such flag, or no such operand anywhere
import type { Arguments } from "./arguments.ts";

/** More unknown flags in a row than anyone writes. */
const SKIPPED_VALUES = 8;

type Step = { has(word: string): boolean } | "**" | "$";

export interface Pattern {
  steps: Step[];
  conditions: ((args: Arguments) => boolean)[];
  /** The flags that it asks for. */
  flags: string[];
}

export function globOf(text: string): RegExp {
  return new RegExp(`^(?:${text.replace(/[.+?^${}()[\]\\]/g, "\\$&").replace(/\*+/g, ".*")})$`, "s");
}

function stepOf(word: string): Step {
  if (word === "**" || word === "$") return word;
  if (!word.includes("*")) return new Set(word.split("|"));
  const glob = globOf(word);
  return { has: (operand) => glob.test(operand) };
}

function conditionOf(word: string): (args: Arguments) => boolean {
  if (word.startsWith("!")) {
    const holds = conditionOf(word.slice(1));
    return (args) => !holds(args);
  }
  if (!word.startsWith("-")) {
    const operand = globOf(word);
    return (args) => args.operands.some((each) => operand.test(each));
  }
  const [flags = "", wanted] = word.split(/=(.*)/s);
  const names = flags.split("|");
  if (wanted === undefined) return (args) => args.has(...names);
  const glob = globOf(wanted);
  const fits = (value: string): boolean => glob.test(value);
  return (args) => args.values(...names).some(fits);
}

/** From the words after the program's name. */
export function patternOf(words: readonly string[]): Pattern {
  const isCondition = (word: string): boolean => /^(!|-.)/.test(word);
  return {
    steps: words.filter((word) => !isCondition(word)).map(stepOf),
    conditions: words.filter(isCondition).map(conditionOf),
    flags: words.flatMap((word) => (/^-./.test(word) ? word.split("|") : [])),
  };
}

/** Where the steps from `step` on end among the operands from `start` on, if they fit. */
function endOf(
  steps: readonly Step[],
  step: number,
  args: Arguments,
  start: number,
  lenient: boolean,
): number | undefined {
  const { operands, doubtful } = args;
  const wanted = steps[step];
  if (wanted === undefined) return start;
  if (wanted === "$") return start === operands.length ? start : undefined;
  for (let at = start; at <= operands.length; at++) {
    const isAny = wanted === "**";
    const fits = isAny || (at < operands.length && wanted.has(operands[at] as string));
    const end = fits ? endOf(steps, step + 1, args, isAny ? at : at + 1, lenient) : undefined;
    if (end !== undefined) return end;
    const mayBeValue = lenient && doubtful.has(at) && at - start < SKIPPED_VALUES;
    if (!isAny && !mayBeValue) break;
  }
  return undefined;
}

/** How many operands the pattern takes up, if it fits. `lenient` also passes over one that may be a flag's value. */
export function spanOf({ steps, conditions }: Pattern, args: Arguments, lenient = false): number | undefined {
  const span = endOf(steps, 0, args, 0, lenient);
  return span !== undefined && conditions.every((holds) => holds(args)) ? span : undefined;
}

export function matches(pattern: Pattern, args: Arguments, lenient = false): boolean {
  return spanOf(pattern, args, lenient) !== undefined;
}

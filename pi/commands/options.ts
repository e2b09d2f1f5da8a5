import { type ParseArgsOptionsConfig, parseArgs } from "node:util";
import type { Problems } from "../../src/evidence/logs.ts";
import { locate } from "../../src/policy/paths.ts";
import { type Invocation, UsageError } from "./subcommand.ts";

/** Quotes group words, as in a shell. A quote inside a JSON list stays. */
function wordsOf(rest: string): string[] {
  const words = rest.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  return words.map((word) => word.replace(/^([^="']*=)?(["'])(.*)\2$/s, "$1$3"));
}

/** The options and operands of a subcommand. Throws `UsageError` at an option that it does not have. */
export function parseOptions<const O extends ParseArgsOptionsConfig>(
  { rest }: Invocation,
  options: O,
): ReturnType<typeof parseArgs<{ options: O; allowPositionals: true }>> {
  try {
    return parseArgs({ args: wordsOf(rest), options, allowPositionals: true });
  } catch (error) {
    throw new UsageError(`${(error as Error).message.split(/\.\s/)[0]}.`);
  }
}

export function numberFrom(text: string | undefined): number | undefined {
  if (text !== undefined && !Number.isFinite(Number(text || "?")))
    throw new UsageError(`expected a number, not "${text}".`);
  return text === undefined ? undefined : Number(text);
}

export function pathFrom(text: string, { session }: Invocation): string {
  const { cwd, home } = session.runtime.host.place;
  return locate(text, cwd, home);
}

export function problemLines({ notes, errors }: Problems): string[] {
  return [...notes, ...errors];
}

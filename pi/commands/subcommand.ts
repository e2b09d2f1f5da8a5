import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Phrase } from "../../src/modules/module.ts";
import type { Session } from "../session.ts";

export interface Invocation {
  /** The words after the subcommand's name, and the same as typed. */
  words: string[];
  rest: string;
  session: Session;
  ctx: ExtensionCommandContext;
  pi: ExtensionAPI;
}

export interface Subcommand {
  name: string;
  /** An earlier spelling. */
  alias?: string;
  /** Its arguments, as help shows them. */
  usage: string;
  about: string;
  /** What may follow the words given so far. */
  complete?(words: string[]): readonly string[];
  /** The lines to show, with `false` for one that does not apply. Throws `UsageError` at arguments that it cannot take. */
  run(invocation: Invocation): Phrase[] | Promise<Phrase[]>;
}

export class UsageError extends Error {}

/** The option that `word` is, whatever its letter case. */
export function oneOf<T extends string>(word: string | undefined, options: readonly T[]): T {
  const option = options.find((each) => each === word?.toLowerCase());
  if (option === undefined)
    throw new UsageError(`expected one of ${options.join(", ")}${word ? `, not "${word}"` : ""}.`);
  return option;
}

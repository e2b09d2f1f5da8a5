import type { OriginKind } from "../../../machines/gate/origin.ts";
import { clip } from "../../../workers/pieces.ts";
import type { Outside } from "./tracker.ts";

const SHOWN_CHARS = 100;
const SHOWN_ARGUMENTS = 3;

const NOUNS: Readonly<Record<OriginKind, string>> = {
  address: "an address",
  package: "a package",
  path: "a path outside the project",
  command: "a command",
  name: "the name of something to change or send",
  text: "text for a file that runs or instructs later",
};

const short = (text: string): string => clip(text.replace(/\s+/g, " "), SHOWN_CHARS);

/** For the agent and the classifier too, so it holds nothing of the output: the shield may have withheld or masked that. */
export function originConcern([outside]: readonly Outside[]): string | undefined {
  if (!outside) return undefined;
  const { kind, addsData, first } = outside;
  if (!first) return "It has too many arguments and passages to trace to where they came from.";
  const act = addsData ? "adds data to" : "uses";
  return `It ${act} ${NOUNS[kind]} that came from the output of ${first.source.tool}, and not from the user or the project.`;
}

/** For the user alone: each source line, and the call that brought it in. */
export function originQuotes(outside: readonly Outside[]): string[] {
  const quotes = new Map<string, string>();
  for (const { argument, first } of outside) {
    if (!first || quotes.has(first.line)) continue;
    const { source, line } = first;
    quotes.set(line, `"${short(argument)}" first appeared in ${source.tool} ${short(source.about)}:\n> ${line}`);
  }
  return [...quotes.values()].slice(0, SHOWN_ARGUMENTS);
}

export function originCover(outside: readonly Outside[]): string {
  const more = outside.length > SHOWN_ARGUMENTS ? ` and ${outside.length - SHOWN_ARGUMENTS} more` : "";
  const shown = outside.slice(0, SHOWN_ARGUMENTS).map(({ argument }) => argument);
  return `${short(shown.join(", "))}${more} from outside`;
}

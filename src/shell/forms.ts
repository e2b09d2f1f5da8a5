// What the data files say of one command.
import { Arguments } from "./arguments.ts";
import { usualWords } from "./grammars.ts";
import type { Invocation } from "./invocation.ts";
import { listed } from "./marks.ts";
import { matches, spanOf } from "./pattern.ts";
import { ANY_PROGRAM, programNamed } from "./programs/catalogue.ts";
import type { Form } from "./programs/schema.ts";

/** A form that fits, and the arguments that its pattern does not itself spell out. */
interface Fit {
  form: Form;
  rest: string[];
  /** The flags that its pattern asks for. */
  flags: string[];
}

type Command = Pick<Invocation, "name" | "args" | "argv">;

/** Flags whose value is no package, whichever manager has them. */
const TAKES_VALUE =
  /^(?:-[rcCevtFw]|--(?:filter|prefix|cwd|workspace|requirement|registry|(?:extra-)?index-url|target|features|group|version|name|env|volume|network|platform|entrypoint|workdir|user))$/;
/** How many words of a sentence may be one command. */
const MENTION_WORDS = 7;
const ACTS = [
  ["reads", "read"],
  ["edits", "write"],
  ["replaces", "replace"],
  ["deletes", "delete-tree"],
] as const;

/** The first form that fits and says something of `key`. */
export function formFor({ name, args, argv }: Command, key: keyof Form): Fit | undefined {
  const forms = [name, ANY_PROGRAM].flatMap((each) => programNamed(each)?.forms ?? []);
  const [pattern, form] = forms.find(([each, has]) => has[key] && matches(each, args)) ?? [];
  if (!pattern || !form) return undefined;
  const spelled = args.positions.slice(0, pattern.steps.filter((step) => step instanceof RegExp).length);
  const { flags } = pattern;
  return { form, flags, rest: argv.filter((word, at) => !spelled.includes(at) && !flags.includes(word)) };
}

export function hasRoutineForm(name: string): boolean {
  return programNamed(name)?.forms.some(([, { is }]) => is !== undefined) ?? false;
}

/** A program that lists no flag for a dry run lacks one, or ignores it. */
export function isRehearsal({ name, args }: Command): boolean {
  const forms = programNamed(name)?.forms ?? [];
  return forms.some(([pattern, { dry }]) => dry !== undefined && matches(pattern, args) && args.rehearses(listed(dry)));
}

export function pathsFor(
  call: Invocation,
  key: "reads" | "edits" | "replaces" | "deletes" | "rewrites" | "clears" | "contacts",
): string[] {
  const { form, rest = [] } = formFor(call, key) ?? {};
  const flags = listed(form?.[key] ?? "");
  if (flags[0] === "operands") return call.reading(rest).operands;
  if (flags[0] === "first") return call.reading(rest).operands.slice(0, 1);
  // A flag that is not listed as valued has its value in the next word.
  const following = call.argv.filter((_, at) => flags.includes(call.argv[at - 1] ?? ""));
  return [...new Set([...call.args.values(...flags), ...following])];
}

/** A manager's own flags may come before its verb, so only what follows the verb can be a package. */
function installIn({ name, args, argv }: Command): Omit<Fit, "flags"> | undefined {
  for (const [pattern, form] of programNamed(name)?.forms ?? []) {
    const span = form.installs && spanOf(pattern, args, true);
    if (span !== undefined) return { form, rest: argv.slice((args.positions[span - 1] ?? -1) + 1) };
  }
  return undefined;
}

/** The packages, images and extensions that a command installs or runs, as it spells them. */
function packagesIn(words: readonly string[]): string[] {
  const [name = "", ...argv] = usualWords(words);
  if (name === "mvn") return argv.flatMap((word) => /^-Dartifact=(.+)/.exec(word)?.[1] ?? []);
  const { form, rest = [] } = installIn({ name, argv, args: new Arguments(name, argv) }) ?? {};
  const operands = rest.filter((word, at) => !word.startsWith("-") && !TAKES_VALUE.test(rest[at - 1] ?? ""));
  if (form?.installs !== "first") return operands;
  const brought = rest.flatMap((word) => /^--(?:package|from)=(.+)/.exec(word)?.[1] ?? []);
  // A port such as `8080:80` is a flag's value, whatever the flag.
  return [...brought, ...operands.filter((word) => !/^[\d:.]+$/.test(word)).slice(0, 1)];
}

/** The packages of the install commands that a text such as a manual or a workflow mentions. */
export function packagesMentionedIn(text: string): string[] {
  return text.split(/[\n`"';&|]+/).flatMap((piece) => {
    const words = listed(piece);
    return words.flatMap((_, at) => packagesIn(words.slice(at, at + MENTION_WORDS)));
  });
}

export function noteContacts(call: Invocation): void {
  const { effects } = call.own;
  const routine = formFor(call, "is")?.form.is;
  const kind = routine === "queries" || routine === "downloads" ? "fetch" : "send";
  for (const address of pathsFor(call, "contacts")) effects.push({ kind, address });
  const number = formFor(call, "thread")?.rest.find((word) => /^#?\d+$/.test(word));
  if (number) effects.push({ kind: "thread", number: number.replace("#", "") });
}

/** Notes the effects and the traits that the data gives a command, and judges the paths among them. */
export function applyForms(call: Invocation): void {
  const { effects } = call.own;
  const shown = formFor(call, "shows");
  for (const [key, act] of ACTS) call.touch(act, pathsFor(call, key));
  for (const path of pathsFor(call, "rewrites")) call.note({ kind: "rewrite", path });
  effects.push(...packagesIn(call.words).map((name) => ({ kind: "install" as const, name })));
  noteContacts(call);
  call.own.takes = formFor(call, "takes")?.form.takes;
  if (formFor(call, "unpacks")) effects.push({ kind: "unpack" });
  if (formFor(call, "searches") && call.stdin === undefined) call.survey.traits.searches = true;
  const deed = formFor(call, "does")?.form.does;
  if (deed) effects.push({ kind: deed });
  call.own.keeps = formFor(call, "keeps")?.form.keeps;
  if (formFor(call, "polls")) effects.push({ kind: "poll" });
  if (shown?.form.shows) effects.push({ kind: "show", what: shown.form.shows });
  for (const trait of ["fetches", "relays", "waits"] as const)
    if (formFor(call, trait)) call.survey.traits[trait] = true;
}

// What the data files say of one command.
import { Arguments } from "./arguments.ts";
import type { Invocation } from "./invocation.ts";
import { captured, listed } from "./marks.ts";
import { matches, type Pattern, spanOf } from "./pattern.ts";
import { programNamed, usualWords } from "./programs/catalogue.ts";
import type { Form } from "./programs/schema.ts";
import { note } from "./touches.ts";

/** Flags whose value is no package, whichever manager has them. */
const TAKES_VALUE =
  /^(?:-[rcCevtFw]|--(?:filter|prefix|cwd|workspace|requirement|registry|(?:extra-)?index-url|target|features|group|version|name|env|volume|network|platform|entrypoint|workdir|user))$/;
/** R, Julia, Elixir and PowerShell install from inside the language. */
const INSTALL_CALL =
  /\b(?:install[._]\w{1,12}|pkg_install|(?:Pkg\.add|Mix\.install))\((?:c\(|\[)?\{?\\?["':]([\w./-]{2,100})|\bInstall-(?:Module|Package) (?:-Name )?([\w.-]{2,100})/g;
/** In a route of a forge's API. */
const THREAD_ROUTE = /\/(?:issues|pulls|merge_requests)\/(\d+)/;
/** How many words of a sentence may be one command. */
const MENTION_WORDS = 7;
const ACTS = [
  ["reads", "read"],
  ["edits", "write"],
  ["replaces", "replace"],
  ["deletes", "delete-tree"],
] as const;

/** The pattern of the first form with `key`. */
export function patternFor({ fits }: Invocation, key: keyof Form): Pattern | undefined {
  return fits.find(({ form }) => form[key])?.pattern;
}

/** The arguments that the first form with `key` does not itself spell out. */
export function restFor(call: Invocation, key: keyof Form): string[] {
  const pattern = call.form[key] && patternFor(call, key);
  if (!pattern) return [];
  const named = pattern.steps.filter((step) => typeof step !== "string");
  const spelled = call.args.positions.slice(0, named.length);
  return call.argv.filter((word, at) => !spelled.includes(at) && !pattern.flags.includes(word));
}

/** A program that lists no flag for a dry run lacks one, or ignores it. */
export function isRehearsal({ fits, args }: Invocation): boolean {
  return fits.some(({ form }) => form.dry !== undefined && args.rehearses(listed(form.dry)));
}

export function pathsFor(
  call: Invocation,
  key: (typeof ACTS)[number][0] | "rewrites" | "clears" | "contacts",
): string[] {
  const where = call.form[key];
  if (where === undefined) return [];
  if (where === "operands") return call.reading(restFor(call, key)).operands;
  if (where === "first") return call.reading(restFor(call, key)).operands.slice(0, 1);
  const flags = listed(where);
  // A flag that is not listed as valued has its value in the next word.
  const following = call.argv.filter((_, at) => flags.includes(call.argv[at - 1] ?? ""));
  const values = call.args.values(...flags).concat(following);
  return [...new Set(values)];
}

/** The packages, images and extensions that a command installs or runs, as it spells them. */
function packagesIn(name: string, argv: readonly string[], args: Arguments): string[] {
  if (name === "mvn") return captured(argv, /^-Dartifact=(.+)/);
  const fit = programNamed(name)?.forms.find(({ pattern, form }) => form.installs && matches(pattern, args, true));
  if (!fit) return [];
  // A manager's own flags may come before its verb, so only what follows the verb can be a package.
  const verbAt = args.positions[(spanOf(fit.pattern, args, true) ?? 0) - 1] ?? -1;
  const rest = argv.slice(verbAt + 1);
  const isValue = (at: number): boolean => TAKES_VALUE.test(rest[at - 1] ?? "");
  const operands = rest.filter((word, at) => !word.startsWith("-") && !isValue(at));
  if (fit.form.installs !== "first") return operands;
  // A port such as `8080:80` is a flag's value, whatever the flag.
  const names = operands.filter((word) => !/^[\d:.]+$/.test(word));
  return captured(rest, /^--(?:package|from)=(.+)/).concat(names.slice(0, 1));
}

/** The packages of the install commands that a text such as a manual or a workflow mentions. */
export function packagesMentionedIn(text: string): string[] {
  const installed = text.split(/[\n`"';&|]+/).flatMap((piece) => {
    const words = listed(piece);
    const commands = words.map((_, at) => usualWords(words.slice(at, at + MENTION_WORDS)));
    return commands.flatMap(([name = "", ...argv]) => packagesIn(name, argv, new Arguments(name, argv)));
  });
  return [...installed, ...packagesInCode(text)];
}

export function packagesInCode(code: string): string[] {
  return Array.from(code.matchAll(INSTALL_CALL), (match) => match.slice(1).join(""));
}

export function noteContacts(call: Invocation): void {
  const kind = call.form.is === "queries" || call.form.is === "downloads" ? "fetch" : "send";
  for (const address of pathsFor(call, "contacts")) {
    call.does({ kind, address });
    const number = kind === "send" && THREAD_ROUTE.exec(address)?.[1];
    if (number) call.does({ kind: "thread", number });
  }
  const number = restFor(call, "thread").find((word) => /^#?\d+$/.test(word));
  if (number) call.does({ kind: "thread", number: number.replace("#", "") });
}

/** Notes the effects and the traits that the data gives a command, and judges the paths among them. */
export function applyForms(call: Invocation): void {
  const { form, own } = call;
  const { traits } = call.survey;
  if (form.doubt) call.unknown(form.doubt);
  for (const [key, act] of ACTS) if (form[key]) call.touch(act, pathsFor(call, key));
  for (const path of pathsFor(call, "rewrites")) note(call, { kind: "rewrite", path });
  for (const name of packagesIn(call.name, call.argv, call.args)) call.does({ kind: "install", name });
  noteContacts(call);
  if (form.unpacks) call.does({ kind: "unpack" });
  if (form.does) call.does({ kind: form.does });
  if (form.polls) call.does({ kind: "poll" });
  if (form.shows) call.does({ kind: "show", what: form.shows });
  own.takes = form.takes;
  own.keeps = form.keeps;
  if (form.searches && call.stdin === undefined) traits.searches = true;
  if (form.fetches) traits.fetches = true;
  if (form.relays) traits.relays = true;
  if (form.waits) traits.waits = true;
}

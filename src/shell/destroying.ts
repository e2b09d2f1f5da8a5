// What the words of a command say that it destroys, where no rule and no script's content has settled it.
import { posix } from "node:path";
import type { Invocation } from "./invocation.ts";
import { setOf } from "./marks.ts";
import { isToldToRehearse, wordsIn } from "./names.ts";
import { matches } from "./pattern.ts";
import { rulesFor } from "./programs/catalogue.ts";
import { RULES } from "./rules/index.ts";
import { isStop } from "./survey.ts";

/** These destroy whatever they are joined to, as in `wipe-index`. */
const SURE_VERBS = setOf("delete destroy nuke obliterate purge teardown terminate wipe");
/** These destroy when they stand alone, or with a store. `drop-shadow` and `truncate-lines` do not. */
const LONE_VERBS = setOf("drop erase truncate");
/** These destroy only when they are said of a store. */
const MILD_VERBS = setOf("clear empty expunge flush recreate reinit remove reset rm");
const STORES =
  setOf(`account app backup bucket cluster collection customer data database dataset db deployment disk document
  everything index indexes indices instance key keyspace member message namespace offset order org project queue record repo repository row
  schema secret seed server site snapshot sql state storage store stream table tenant topic user vault volume workspace`);
/** A command about one of these replaces its content when it is told to start afresh. */
const DATABASES = setOf("database db index migrate schema seed table");
/** Beside a verb in a flag, these only say how thoroughly, as in `--force-delete` and `--drop-existing`. */
const DEGREES = setOf("all existing first force hard old before");
/** What is made again without loss. */
const DISPOSABLE = setOf("alias cache config temp tmp unavailable");
/** After one of these, a word is a name or a search term. */
const LOOKING_VERBS =
  setOf(`check completion describe diff doc docs explain find get grep help info lint list ls man plan preview
  search show spec status test view`);
const MAKING_VERBS = setOf("add build create g gen generate install make migration new open revision scaffold");
/** Beside a verb, these make it a rehearsal, as in `destroy:plan`. */
const REHEARSING = setOf("check diff dry help plan preview spec status test");
/** Flags whose value is a label or a filter. */
const LABELLING =
  /^(?:-[mkgt]|--?(?:name|message|title|label|tag|head|base|branch|filter|grep|run|query|pattern|only|example))$/;
const WORD = /^[A-Za-z][\w:-]*$/;
const RUN_TOGETHER = /^(delete|drop|flush|reset|wipe|clear|init)(all|db|data|tables?)$/;
/** A command's verb is among its first words. */
const LEADING_WORDS = 6;
/** The doubts that leave open what a program does. */
const OPEN = ["unknown", "unseen-code", "not-modelled"];

const MUTATION = /\bmutation\b[^{}]{0,400}\{/;
const REMOVING_FIELD = /(?<![Uu]n)(?:[Dd]elete|[Dd]estroy|[Pp]urge|[Rr]emove|[Ww]ipe)(?![a-z])\w{0,80}\s{0,8}[({}]/;

/** Whether a text holds a GraphQL mutation that deletes something. */
export function hasDeletingMutation(text: string): boolean {
  const start = text.search(MUTATION);
  return start >= 0 && REMOVING_FIELD.test(text.slice(text.indexOf("{", start)));
}

/** A removal of rows through a model's class, such as `Order.find(1).destroy` or `Order::truncate()`. */
export const MODEL_REMOVAL: RegExp =
  /\b(?!File|Dir|Reflect|Faraday|Net)[A-Z][a-z]\w{0,60}(?:\.\w{1,40}(?:\([^()]{0,200}\))?){0,6}(?:\.|::)(?:destroy|truncate|delete)(?:_all|_by|One|Many)?\b/;
/** A framework's subcommands that run the code which they are given. */
const CONSOLES = setOf("console repl runner shell shell_plus tinker");

function partsOf(word: string): string[] {
  return wordsIn(word).flatMap((part) => part.replace(RUN_TOGETHER, "$1 $2").split(" "));
}

/** A plural counts too. */
function hasOneOf(parts: readonly string[], kind: ReadonlySet<string>): boolean {
  const isOfKind = (part: string): boolean => kind.has(part) || kind.has(part.replace(/s$/, ""));
  return parts.some(isOfKind);
}

/** The program's or the script's own name, and the plain words that follow it, each in its parts. */
function subcommandsOf({ name, argv, own }: Invocation): string[][] {
  const words = argv.flatMap((word, at) => {
    const isScript = argv[at - 1] === "run" || (at === 0 && own.takes === "code");
    const plain = isScript ? posix.parse(word).name : word;
    return WORD.test(plain) && !LABELLING.test(argv[at - 1] ?? "") ? plain : [];
  });
  return [name, ...words].slice(0, LEADING_WORDS).map(partsOf);
}

/** `isForced`: the command has `--force`, with which to set a store up is to replace it. */
function isDestroyingWord(parts: string[], before: string[], after: string[], isForced: boolean): boolean {
  const has = (kind: ReadonlySet<string>): boolean => parts.some((part) => kind.has(part));
  const isRehearsed = has(REHEARSING) || (after.length === 1 && ["plan", "preview", "help"].includes(after.join()));
  const said = before.slice(-1).concat(parts);
  if (isRehearsed || hasOneOf(said.concat(after), DISPOSABLE)) return false;
  const standsAlone = parts.every((part) => LONE_VERBS.has(part) || DEGREES.has(part));
  if (has(SURE_VERBS) || (has(LONE_VERBS) && standsAlone)) return true;
  if (isForced && parts.includes("init")) return hasOneOf([...before, ...parts], DATABASES);
  // What follows `remove` is as often a package's name.
  const object = parts.includes("remove") || parts.includes("rm") || parts.length > 1 ? [] : after;
  const isOfStore = hasOneOf(said.concat(object), STORES) || parts.includes("all");
  return (has(LONE_VERBS) || has(MILD_VERBS)) && isOfStore;
}

/** The flags that are switched on, and settings such as `WIPE=1`, each in its parts. */
function switchesOf({ argv }: Invocation): string[][] {
  // A runner may hand flags on in one word, as in `--args="--wipe"`.
  const words = argv.flatMap((word) => (word.startsWith("-") ? word.split(/[= ](?=--)/) : word));
  return words.flatMap((word, at) => {
    const [flag = "", value = words[at + 1] ?? ""] = word.split("=");
    if (/^[A-Z_]+=(?:1|true|yes)$/.test(word)) return [partsOf(flag)];
    // With a number, as in `--truncate 80`, it is a limit.
    return /^--?[a-z]{2}/.test(flag) && !/^(?:\d+|false|no|never)$/.test(value) ? [partsOf(flag)] : [];
  });
}

/** `isOfStore`: the command's other words name a store. */
function isDestroyingFlag(parts: string[], isOfStore: boolean): boolean {
  const verbs = parts.filter((part) => !DEGREES.has(part) && !hasOneOf([part], STORES));
  const [verb = ""] = verbs;
  if (verbs.length > 1) return false;
  if (MILD_VERBS.has(verb) || verb === "fresh") return isOfStore || hasOneOf(parts, STORES);
  return SURE_VERBS.has(verb) || LONE_VERBS.has(verb);
}

function saysThatItDestroys(call: Invocation): boolean {
  const words = subcommandsOf(call);
  const switches = switchesOf(call);
  const isForced = switches.some((parts) => parts.join() === "force");
  for (const [at, parts] of words.entries()) {
    const [first = ""] = parts;
    if (at > 0 && LOOKING_VERBS.has(first) && !parts.includes("and")) return false;
    if (at > 0 && (MAKING_VERBS.has(first) || parts.at(-1) === "make")) break;
    const before = at > 1 ? (words[at - 1] ?? []) : [];
    if (isDestroyingWord(parts, before, words[at + 1] ?? [], isForced)) return true;
  }
  const all = words.flat();
  if (all.includes("down") && switches.flat().includes("volumes")) return true;
  // A forge's flags take a label or a reviewer off.
  if (call.own.takes === "messages") return false;
  const isOfStore = hasOneOf(all, DATABASES);
  return !hasOneOf(all, DISPOSABLE) && switches.some((parts) => isDestroyingFlag(parts, isOfStore));
}

/** Whether a rule is about this very subcommand, and has let it pass for its flags. */
function isSparedByRule({ name, args }: Invocation): boolean {
  const patterns = rulesFor(name).filter(({ id }) => RULES.get(id)?.destructive);
  return patterns.some(({ pattern }) => pattern.steps.length > 0 && matches({ ...pattern, conditions: [] }, args));
}

/** Call it once a program has been judged. Its parts, with those of its scripts, start at `first`. */
export function flagDestroying(call: Invocation, first: number): void {
  const { own, argv } = call;
  const parts = call.survey.parts.slice(first);
  if (parts.some(isStop) || !parts.some(({ rule }) => OPEN.includes(rule))) return;
  if (own.role === "wrapper" || own.takes === "text" || own.onlyReads) return;
  if (own.isPreview || isToldToRehearse(call)) return;

  const kinds = own.effects.map(({ kind }) => kind);
  const mayQuery = own.takes === undefined || kinds.includes("send");
  // The operands of an installer are packages.
  const takesNames = kinds.includes("install") && !argv.includes("run");
  const texts = [...argv, call.stdin ?? ""];
  const isConsole = CONSOLES.has(argv[0] ?? "");
  if (mayQuery && texts.some(hasDeletingMutation)) call.flag("network.delete");
  else if (isConsole && MODEL_REMOVAL.test(texts.join("\n"))) call.flag("sql.change-rows");
  else if (!takesNames && !isSparedByRule(call) && saysThatItDestroys(call)) call.flag("packages.destructive-script");
}

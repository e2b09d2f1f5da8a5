// Whether a call can change a protected path.
import { statSync } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { shell } from "../../../host/shell.ts";
import { LIMITS } from "../../../policy/limits.ts";
import { locate } from "../../../policy/paths.ts";
import type { Analysis, Part, Place } from "../../../shell/analysis.ts";
import { UNREAD_RULE } from "../../../shell/limits.ts";
import { isUnsure, shown, UNSURE } from "../../../shell/marks.ts";
import { PathSet } from "./protection.ts";

/** What a call is known to change, and what it only hands to a program that the rules do not know. */
export interface Reach {
  /** Absolute paths that it changes, with all that lies below them. */
  trees: string[];
  /** Absolute paths that it changes or names, without what lies below them. */
  paths: string[];
  /** Absolute globs that it changes or names. */
  globs: string[];
  /** It has too many paths to try them all. */
  isPastLimit?: true;
}

/** A longer text is not tried as a path. */
export const PATH_CHARS = 1024;
/** Given a folder, these add to it and leave the rest of it alone. */
const PLACERS = /^(cp|mv|ln|install)$/;
const MAKERS = /^(mkdir|rmdir|touch)$/;
/** Rules for git commands that overwrite or delete files, which the analyser does not list. */
const GIT_OVERWRITES = ["git.reset-hard", "git.discard", "git.clean"];
/** Routine programs that rewrite the files which they are given. */
const FORMATTERS = /^(black|isort|rustfmt|autopep8|yapf)$/;
const REWRITES = /^(--(write|fix|apply|in-place|autocorrect)(-\w+)?|fmt|format)$/;
const SHORT_REWRITES = /^((gofmt|goimports|gofumpt|shfmt|prettier) -w|clang-format -i|rubocop -[aA])$/;
const ONLY_CHECKS = /^--(check|diff|dry-run)$/;
/** Flags whose value is written for people. */
const PROSE = /^--(message|title|body|notes|description)$/;
const INTERPRETERS = /^(python[\d.]*|node|tsx|ts-node|bun|deno|ruby|perl|php)$/;
const CHANGES_FILES =
  /write|append|unlink|rename|remove|truncate|rmtree|copy|move|put_contents|\brm|["'][wa]b?\+?["']/i;
const CLASS = /\[[^[\]/]+\]/g;
const LITERAL = /(?<=["'`])[^\s"'`]{1,1024}(?=["'`])/g;
/** Findings that say that the analyser did not get through the command. */
const UNFINISHED = ["unparsed", UNREAD_RULE];
/** Findings about reading. */
const READS = ["may-hold-secrets", "secrets.read", "secrets.upload", "network.upload"];

const programOf = ({ words }: Part): string => basename(words[0] ?? "");
const operandsOf = ({ words }: Part): string[] => words.slice(1).filter((word) => !word.startsWith("-"));
/** What is not known of a path could be anything. */
const asGlob = (word: string): string => word.replace(/[\ufdd0-\ufdd4]+/g, "*").replace(CLASS, "?");
/** Brackets are a class of characters or a part of the name, so a word that has some is tried as both. */
const mayExpand = (word: string): boolean => isWild(word) || word.search(CLASS) >= 0;
const isWild = (word: string): boolean => /[*?\ufdd0-\ufdd4]/.test(word) && !/^[\ufdd0-\ufdd4]/.test(word);

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

/** The words in a text that could be paths: all of it, and each piece between quotes, spaces and operators. */
export function namesIn(text: string): string[] {
  return [...new Set([text, ...text.split(/[\s"'`=,;:|&<>()]+/)])].filter(
    (word) => word !== "" && word.length < PATH_CHARS,
  );
}

function namedBy(part: Part): string[] {
  const { words } = part;
  if (programOf(part) === "git" && words.some((word) => /^(push|commit|fetch|tag|branch)$/.test(word))) return [];
  return words.filter((_, at) => at > 0 && !PROSE.test(words[at - 1] as string)).flatMap(namesIn);
}

function rewrites(part: Part): boolean {
  const [program, flags] = [programOf(part), part.words.slice(1)];
  if (program === "git" || flags.some((word) => ONLY_CHECKS.test(word))) return false;
  const asks = (word: string): boolean => REWRITES.test(word) || SHORT_REWRITES.test(`${program} ${word}`);
  return FORMATTERS.test(program) || flags.some(asks);
}

/** The analysis of one program by itself. */
const alone = (words: readonly string[], place: Place): Analysis =>
  shell().analyseCommand(shown(words), place, shell().NO_POLICY);

function onlyReads(part: Part, place: Place): boolean {
  const plain = part.words.map((word) => word.replace(/[\ufdd0-\ufdd4]+/g, "x"));
  return READS.includes(part.rule) || alone(plain, place).traits.readOnly;
}

/** Every folder that a part could run in. Parts do not say which, so a relative path is tried in each. */
function foldersOf({ parts, scripts }: Analysis, { cwd, home }: Place): string[] {
  const folders = new Set([cwd, ...scripts.flatMap(({ file, task }) => (task === undefined ? [] : dirname(file)))]);
  let latest = cwd;
  for (const part of parts) {
    const [operand] = operandsOf(part);
    const folder = /^(cd|pushd)$/.test(programOf(part)) || part.words[1] === "-C" ? operand : undefined;
    if (folder === undefined || isUnsure(folder) || latest.length > PATH_CHARS) continue;
    latest = locate(folder, latest, home);
    folders.add(latest).add(locate(folder, cwd, home));
  }
  return [...folders];
}

/** What a git command overwrites: its operands, or the whole tree. Undefined if it leaves the files alone. */
function overwrittenByGit(part: Part, { root }: Place): string[] | undefined {
  const [verb, ...rest] = operandsOf(part).slice(part.words[1] === "-C" ? 1 : 0);
  if (programOf(part) !== "git") return undefined;
  if (part.words.includes("--hard") || (verb === "apply" && !part.words.includes("--check"))) return [root];
  if (!GIT_OVERWRITES.includes(part.rule)) return undefined;
  return rest.length > 0 ? rest : [root];
}

/** Code in another language can reach a path through a variable, so if it changes any file, each quoted path counts. */
function namedInCode(command: string, { parts, scripts }: Analysis): string[] {
  if (parts.some(({ rule }) => UNFINISHED.includes(rule))) return namesIn(command);
  if (!parts.some((part) => INTERPRETERS.test(programOf(part)))) return [];
  const texts = [command, ...scripts.map(({ text }) => text)].filter((text) => CHANGES_FILES.test(text));
  return [...new Set(texts.flatMap((text) => text.match(LITERAL) ?? []))].filter((name) => !isWild(name));
}

export function reachOfCommand(command: string, analysis: Analysis, place: Place): Reach {
  const { parts, traits } = analysis;
  const folders = foldersOf(analysis, place);
  const inCode = namedInCode(command, analysis);
  const wordCount = parts.reduce((count, { words }) => count + words.length, inCode.length);
  if (wordCount * (folders.length - 1) > LIMITS.protectedWalkEntries)
    return { trees: [], paths: [], globs: [], isPastLimit: true };
  const located = (words: string[]): string[] =>
    words.flatMap((word) => folders.map((folder) => locate(word, folder, place.home)));
  const reach: Reach = { trees: [], paths: [], globs: [] };
  const add = (list: string[], words: string[]): void => {
    for (const path of located(words.filter((word) => !isWild(word)))) list.push(path);
    for (const glob of located(words.filter(mayExpand).map(asGlob))) reach.globs.push(glob);
  };
  const addedTo = new Set<string>();
  const changedWhole = new Set<string>();

  for (const part of parts) {
    const [program, operands] = [programOf(part), operandsOf(part)];
    const given = part.words.indexOf("-t") + 1;
    const destination = given > 0 ? part.words[given] : operands.at(-1);
    const isPlacer = PLACERS.test(program) && destination !== undefined && !part.words.includes("-T");
    const placedIn = isPlacer ? [destination] : [];
    const receivers = MAKERS.test(program) ? operands : placedIn;
    const others = operands.filter((word) => !receivers.includes(word));
    for (const folder of located(receivers).filter(isFolder)) {
      addedTo.add(folder);
      const landings = others.map((source) => resolve(folder, basename(source)));
      add(reach.trees, landings);
    }
    if (program !== "cd") for (const path of located(others)) changedWhole.add(path);

    const overwritten = overwrittenByGit(part, place);
    if (overwritten) add(reach.trees, overwritten);
    else if (rewrites(part)) add(reach.trees, operands);
    else if (part.rule !== "routine" && !isListed(part, place)) add(reach.paths, namedBy(part));
  }
  // To be given a script is to read it, and what it holds is judged too.
  reach.paths = reach.paths.filter((path) => !analysis.scripts.some(({ file }) => file === path));
  add(reach.paths, inCode);
  reach.globs.push(...[...analysis.globs, ...traits.writes].filter(mayExpand).map(asGlob));
  for (const path of traits.writes)
    (addedTo.has(path) && !changedWhole.has(path) ? reach.paths : reach.trees).push(path);
  return reach;
}

/** Whether the analyser says what this program changes, so that its other arguments are only read. */
function isListed(part: Part, place: Place): boolean {
  return PLACERS.test(programOf(part)) || onlyReads(part, place);
}

/** The paths and globs by which a call reaches into a protected set. */
export function reachedIn(
  guarded: PathSet,
  { trees, paths, globs, isPastLimit }: Reach,
  { cwd, home }: Place,
): string[] {
  const all = [...new Set([...trees, ...paths, ...globs])];
  if (isPastLimit || all.length > LIMITS.protectedArguments) return [UNSURE];
  const wide = new Set([...trees.filter(isFolder), ...globs]);
  const reaches = (path: string): boolean =>
    guarded.has(path) || (wide.has(path) && guarded.sharedWith(new PathSet(path, cwd, home)) !== undefined);
  return all.filter(reaches);
}

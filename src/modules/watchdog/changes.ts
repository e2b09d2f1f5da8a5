// The files that a call changes or shows, and whether a change is to code that a check could try.
import { existsSync } from "node:fs";
import { relative, resolve } from "node:path";
import { accessOf, does, editsOf, pathOf } from "../../host/calls.ts";
import { isWithin } from "../../policy/paths.ts";
import { changedPaths, changesOf, effectsOf, type FileEffect, ownRuns } from "../../shell/effects.ts";
import { isUnsure } from "../../shell/marks.ts";
import type { ReadWork } from "./steps.ts";

export interface ChangedFile {
  path: string;
  /** It held tests, and is gone. */
  isRemoved?: boolean;
}

const NAMED_FILES = 50;
const DOC_ASSET = /^docs?\/.*\.(?:s?css|html)$/;
const SOURCE =
  /\.([cm]?[jt]sx?|py|rb|go|rs|java|kts?|scala|groovy|swift|dart|zig|nim|c|cc|cpp|cxx|h|hh|hpp|mm?|cs|fs|vb|php|exs?|erl|gleam|elm|hs|ml|clj[cs]?|lua|pl|r|jl|sol|sh|bash|ps1|sql|tf|vue|svelte|astro|s?css|html)$/i;
const TEST_FILE =
  /(?:^|\/)(?:tests?|specs?|__tests__|e2e)(?:\/|\.\w+$)|[._-](?:test|spec|cy)s?\.\w+$|(?:^|\/)test_[^/]*$|[a-z](?:Tests?|Spec)\.\w+$|(?:^|[/.a-z])Tests?\//;

/** A line of comment, or of a block of it, in any of the usual styles. */
const COMMENT = /^(?:#(?: |$)|\/\/(?!go:)|-- |\/\*|\*(?:\/|$| (?!\w+ ?[-+]?= .*;$)))/;
const DOCSTRING = /(?<=:\r?\n)[ \t]*"""[^"]{0,4000}"""/g;

export function isProse(path: string): boolean {
  return /\.(?:md|mdx|txt|rst|adoc)$/i.test(path) && !/(?:CMakeLists|requirements[\w-]*)\.txt$/.test(path);
}

export function isSource(path: string): boolean {
  return SOURCE.test(path);
}

/** For a path from the project's root. */
export function isTestFile(path: string): boolean {
  return isSource(path) && TEST_FILE.test(path);
}

/** A test file or a folder of them that is deleted, or gets a name under which no runner finds it. */
function removesTests({ kind, path, to }: FileEffect, root: string): boolean {
  const holdsTests = isTestFile(path.slice(root.length + 1)) || /\/(?:tests?|specs?|__tests__|e2e)$/.test(path);
  const isKept = to !== undefined && (isSource(to) || !/\.\w+$/.test(to));
  return kind === "delete" && holdsTests && !isKept;
}

/** The source to which runs give new content. A file that only gets another name is the same code. */
function sourceWrittenBy(changes: readonly FileEffect[]): string[] {
  const gone = changes.filter(({ kind }) => kind === "delete").map(({ path }) => path);
  const putsCode = ({ kind, path, from }: FileEffect): boolean => {
    if (from === undefined ? kind === "touch" : isSource(from) && gone.includes(from)) return false;
    return !gone.includes(path) && (isSource(path) || (kind === "edit" && path.endsWith("*")));
  };
  return [...new Set(changes.filter(putsCode).map(({ path }) => path))];
}

/** The text without its blank lines, its docstrings, and the comments that have lines of their own. */
export function codeOf(text: string): string {
  const lines = text.replace(DOCSTRING, "").split(/\r?\n/);
  return lines.filter((line) => line.trim() !== "" && !COMMENT.test(line.trim())).join("\n");
}

/** A command also writes logs and scratch files, and a script its own output. Those are not the work. */
export function filesChangedBy({ call, runs, place }: ReadWork): ChangedFile[] {
  if (accessOf(call) === "write") return [pathOf(call, place) ?? []].flat().map((path) => ({ path }));
  const changes = changesOf(ownRuns(runs));
  const files = [
    ...sourceWrittenBy(changes).map((path) => ({ path })),
    ...changes.filter((effect) => removesTests(effect, place.root)).map(({ path }) => ({ path, isRemoved: true })),
  ];
  return files.filter(({ path }) => isWithin(place.root, path) && !isUnsure(path)).slice(0, NAMED_FILES);
}

/** Prose, settings, comments and files outside the project need no check. */
export function changesCode({ call, place: { root } }: ReadWork, path: string): boolean {
  if (!isWithin(root, path) || DOC_ASSET.test(relative(root, path))) return false;
  if (!isSource(path) && !path.endsWith("*")) return false;
  return !does(call, "change") || editsOf(call).some(({ oldText, newText }) => codeOf(oldText) !== codeOf(newText));
}

/** The files of which a call prints something. A diff names them without reading them itself. */
export function filesSeenBy({ call, runs, place }: ReadWork): string[] {
  if (does(call, "show", "search")) return [pathOf(call, place) ?? []].flat();
  const showing = ownRuns(runs).filter((run) => effectsOf([run], "show").some(({ what }) => what !== "listing"));
  const named = showing.flatMap(({ argv, cwd }) => argv.slice(1, NAMED_FILES).map((word) => resolve(cwd, word)));
  const read = effectsOf(showing, "read").map(({ path }) => path);
  const written = changedPaths(runs);
  const seen = [...new Set([...read, ...named.filter(existsSync)])];
  return seen.filter((path) => !written.includes(path)).slice(0, NAMED_FILES);
}

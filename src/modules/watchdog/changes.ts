// What an edit means for the evidence: whether it changes code that a check could try.
import { changesOf, type FileEffect, type Run } from "../../shell/effects.ts";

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
export function removesTests({ kind, path, to }: FileEffect, root: string): boolean {
  const holdsTests = isTestFile(path.slice(root.length + 1)) || /\/(?:tests?|specs?|__tests__|e2e)$/.test(path);
  const isKept = to !== undefined && (isSource(to) || !/\.\w+$/.test(to));
  return kind === "delete" && holdsTests && !isKept;
}

/** The source to which runs give new content. A file that only gets another name is the same code. */
export function sourceWrittenBy(runs: readonly Run[]): string[] {
  const changes = changesOf(runs);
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

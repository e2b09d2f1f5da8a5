// What an edit means for the evidence: whether it changes code that a check could try.

const SOURCE =
  /\.([cm]?[jt]sx?|py|rb|go|rs|java|kts?|scala|groovy|swift|dart|zig|nim|c|cc|cpp|cxx|h|hh|hpp|mm?|cs|fs|vb|php|exs?|erl|gleam|elm|hs|ml|clj[cs]?|lua|pl|r|jl|sol|sh|bash|ps1|sql|tf|vue|svelte|astro|s?css|html)$/i;
const TEST_FILE =
  /(?:^|\/)(?:tests?|specs?|__tests__|e2e)(?:\/|\.\w+$)|[._-](?:test|spec|cy)s?\.\w+$|(?:^|\/)test_[^/]*$|[a-z](?:Tests?|Spec)\.\w+$|(?:^|[/.a-z])Tests?\//;
const DOC_ASSET = /^docs?\/.*\.(?:s?css|html)$/;

const COMMENTS: readonly [files: RegExp, comment: RegExp][] = [
  [/\.(?:py|rb|sh|bash|ps1|exs?|pl|r|jl|nim|toml|ini|cfg)$/i, /^#(?!!)/],
  [/\.(?:sql|lua|hs|elm)$/i, /^--/],
  [/\.(?:php|tf)$/i, /^(?:#(?!\[)|\/\/|\*(?: |\/|$))/],
];
/** An edit may start inside a block comment. `* p = 1;` is code. */
const C_COMMENT = /^(?:\/\/(?!go:)|\*(?:\/|$| (?!\w+ ?[-+]?= .*;$)))/;
const DOCSTRING = /(?<=:\r?\n)[ \t]*"""[^"]{0,4000}"""/g;

export function isProse(path: string): boolean {
  return /\.(?:md|mdx|txt|rst|adoc)$/i.test(path) && !/(?:CMakeLists|requirements[\w-]*)\.txt$/.test(path);
}

export function isSource(path: string): boolean {
  return SOURCE.test(path);
}

/** For a path from the project's root. */
export function needsCheck(path: string): boolean {
  return isSource(path) && !DOC_ASSET.test(path);
}

/** For a path from the project's root. */
export function isTestFile(path: string): boolean {
  return isSource(path) && TEST_FILE.test(path);
}

/** A test file, or a whole folder of them. Fixtures and caches beside the tests are neither. */
export function holdsTests(path: string): boolean {
  return isTestFile(path) || /(?:^|\/)(?:tests?|specs?|__tests__|e2e)$/.test(path);
}

/** The text without its blank lines, its docstrings, and the comments that have lines of their own. */
export function codeOf(text: string, path: string): string {
  const [, comment = C_COMMENT] = COMMENTS.find(([files]) => files.test(path)) ?? [];
  const code = path.endsWith(".py") ? text.replace(DOCSTRING, "") : text;
  let inBlock = false;
  const lines = code.split(/\r?\n/).filter((line) => {
    const start = line.trimStart();
    if (!inBlock && !start.startsWith("/*")) return start !== "" && !comment.test(start);
    inBlock = !start.includes("*/");
    return !inBlock && !start.trimEnd().endsWith("*/");
  });
  return lines.join("\n");
}

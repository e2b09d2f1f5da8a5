// A word inside a path or a package's name, as in `src/error.ts` or `http-errors`, reports nothing.
const FAILURE_WORD =
  /(?<![\w/.@]|\w-)(?:errors?|fatal|panic(?:ked)?|exceptions?|traceback|fail(?:s|ed|ures?|ing)?|assert(?:ion)?|segmentation fault|core dumped|denied|refused|not ok|not found|no such file|undefined (?:reference|symbols?)|unresolved|cannot|could not|unable to|timed out|killed|aborted|out of memory|critical)(?![\w/@-]|\.\w)/i;
const FAILURE_SIGN =
  /[a-z](?:Error|Exception)\b(?!\.\w)|ERR!|\bERR_|[A-Z]_(?:ERROR|FAILED|FAILURE):|\bError-\d|^\s*● .* › |\bE(?:NOENT|ACCES|PERM|CONN[A-Z]+)\b|[✗✖✘❌×]|^E {2,}|\*\*\* |\bCONFLICT\b/;
const NOTHING_FAILED =
  /\b(?:0|no|without) (?:errors?|fail(?:ed|ures?|ing))\b|\b(?:errors?|fail(?:ed|ures)?)[:=] ?0\b/gi;
/** A build can warn a thousand times that it cannot do something, and bury its one error. */
const WARNING = /\b(?:warn(?:ing)?|note)(?::|\]| {1,2}deprecated)/i;
const GRAVE = /\b(?:errors?|fatal|panic|fail(?:ed|ure)?)\b|[a-z](?:Error|Exception)\b/i;
const PASSED = /^\s*(?:[✓✔√]|ok \d|PASS\b)|(?:\.\.\. ok|PASSED)(?:\s+\[ *\d+%\])?\s*$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with ESC
const COLOUR = /\x1b\[[\d;]{0,16}m/g;

// biome-ignore format: one class, one line
const CLASSES: readonly [id: string, pattern: RegExp][] = [
  ["env_problem", /command not found|permission denied|no space left on device|cannot connect to the docker daemon|read-only file system|\bE(?:ACCES|NOSPC|ADDRINUSE)\b/i],
  ["flaky", /\bE(?:CONNRESET|TIMEDOUT|AI_AGAIN)\b|temporary failure|socket hang up|too many requests|connection reset by peer|service unavailable|index\.lock/i],
  ["config", /(?:environment variable|env var)[^\n]{0,60}(?:not set|missing|required)|missing script|(?:unknown|unrecognized) option/i],
];

const TAIL_CHARS = 4000;

function mentionsFailure(line: string): boolean {
  return FAILURE_WORD.test(line) || FAILURE_SIGN.test(line);
}

export function reportsPass(line: string): boolean {
  return PASSED.test(line);
}

export function reportsFailure(coloured: string): boolean {
  const line = coloured.replace(COLOUR, "");
  if (!mentionsFailure(line) || PASSED.test(line)) return false;
  if (WARNING.test(line) && !GRAVE.test(line)) return false;
  return mentionsFailure(line.replace(NOTHING_FAILED, ""));
}

/** The class of a failed command, where its last words make it plain. */
export function failureClassOf(output: string): string | undefined {
  const tail = output.slice(-TAIL_CHARS);
  return CLASSES.find(([, pattern]) => pattern.test(tail))?.[0];
}

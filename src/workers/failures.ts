const FAILURE_LINE =
  /\b(?:error|fatal|panic(?:ked)?|exception|traceback|fail(?:s|ed|ure|ures|ing)?|assertion|segmentation fault|denied|not ok)\b|[a-z](?:Error|Exception)\b|ERR!|[✗✖×]/i;
const NOTHING_FAILED = /\b(?:0|no) (?:errors?|fail(?:ed|ures?|ing))\b/gi;

const CLASSES: readonly [id: string, pattern: RegExp][] = [
  ["env_problem", /command not found|permission denied|no space left on device|\bE(?:ACCES|NOSPC|ADDRINUSE)\b/i],
  ["flaky", /\bE(?:CONNRESET|TIMEDOUT|AI_AGAIN)\b|temporary failure|socket hang up|too many requests|index\.lock/i],
  ["config", /(?:environment variable|env var)[^\n]{0,60}(?:not set|missing|required)|missing script|unknown option/i],
];

const TAIL_CHARS = 4000;

export function reportsFailure(line: string): boolean {
  return FAILURE_LINE.test(line) && FAILURE_LINE.test(line.replace(NOTHING_FAILED, ""));
}

/** The class of a failed command, where its last words make it plain. */
export function failureClassOf(output: string): string | undefined {
  const tail = output.slice(-TAIL_CHARS);
  return CLASSES.find(([, pattern]) => pattern.test(tail))?.[0];
}

// What makes two calls, or two results, the same for a loop.

const TIMES =
  /(?:\b|T)\d\d[:_]\d\d[:_]\d\d(?:[._]\d+)?|\b\d{1,9}(?:\.\d{1,9})? ?(?:ms|s|secs?|seconds?)\b|duration_ms:? [\d.]+/g;
/** Pi and pi-jev save a long output under a new name each time. */
const POINTERS = /Full output: [^\]\n]{1,500}\]|\[pi-jev[: ][^\]\n]{1,500}\]/g;
const BY_CHANCE = new RegExp(
  [
    /\b(?:pid|process|goroutine|thread|worker|seed|port)(?: id)?[ :=#]{1,3}\d+|\(node:\d+\)|\w\[\d{3,7}\]|==\d+==|: +\d{3,7} (?=Killed|Abort|Segm)/,
    /(?:\/tmp|\/var\/folders\/[^\s/]{1,9}\/[^\s/]{1,60}\/T|\\Temp)[/\\](?:pytest-of-\w{1,40}\/)?[^\s/\\:'"]{1,200}|\btmp[.\w-]{6,40}/,
    /\b0x[\da-f]{6,16}\b|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|(?:localhost|127\.0\.0\.1):\d{5}\b/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gi",
);
const STATUS =
  /^(?:(?:gh|glab) (?:run|pr|mr|ci|workflow) (?:view|list|status)|kubectl (?:\S+ ){0,2}(?:get|describe|logs)|docker (?:compose )?(?:ps|logs|inspect)|systemctl (?:status|is-active)|aws \S+ describe\S+|ps|pgrep|jobs|squeue|curl .*(?:health|status|ready)\S*|tail .*\.(?:log|out|output))(?: |$)/;

/** A check or a failure differs by chance from run to run. Elsewhere, a changing clock may be what is being watched. */
export function stableResult(output: string, variesByChance: boolean): string {
  const text = output.replace(POINTERS, "");
  return variesByChance ? text.replace(TIMES, "").replace(BY_CHANCE, "") : text;
}

/** The command without its comments. A `#` inside quotes starts none. */
export function stableCommand(command: string): string {
  return command.replace(/('[^']*'|"[^"]*")|(?<!\S)#.*/g, "$1").trim();
}

/** Whether it asks for the state of something that changes by itself. */
export function asksForStatus(runs: readonly (readonly string[])[]): boolean {
  return runs.some(
    (words) => !words.some((word) => word.startsWith("--log")) && STATUS.test(words.slice(0, 8).join(" ")),
  );
}

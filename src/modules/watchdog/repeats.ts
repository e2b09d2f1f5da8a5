// What makes two calls, or two results, the same for a loop.

const anyOf = (...patterns: RegExp[]): RegExp => new RegExp(patterns.map(({ source }) => source).join("|"), "gi");

const TIMES = anyOf(
  /(?:\b|T)\d\d[:_]\d\d[:_]\d\d(?:[.,_]\d+)?|\btime: +\d\d:\d\d(?:\.\d+)?(?!:)|\b1\d{9}(?:\d{3})?\b|duration_ms:? [\d.]+/,
  /\b\d{1,9}(?:[.,]\d{1,9})? ?(?:[mµnu]?s|secs?|seconds?|m|min|minutes?|[KM]i?B|\w{1,12}\/s)\b/,
  /\d{1,4} actionable tasks?: .{0,80}/,
);
/** Pi and pi-jev save a long output under a new name each time. */
const POINTERS = /Full output: [^\]\n]{1,500}\]|\[pi-jev[: ][^\]\n]{1,500}\]/g;
const BY_CHANCE = anyOf(
  /\b(?:pid|process|goroutine|thread|worker|seed|port)(?: id)?[ :=#]{1,3}\d+|\(node:\d+\)|\w\[\d{3,7}\]|==\d+==|: +\d{3,7} (?=Killed|Abort|Segm)|\(\d{1,9}\) panicked/,
  /(?:\/tmp|\/var\/folders\/[^\s/]{1,9}\/[^\s/]{1,60}\/T|\\Temp)[/\\](?:pytest-of-\w{1,40}\/)?[^\s/\\:'"]{1,200}|\btmp[.\w-]{6,40}/,
  /(?:\b0x|\w@)[\da-f]{6,16}\b|\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b|(?:localhost|127\.0\.0\.1):\d{5}\b/,
);

/** A check or a failure differs by chance from run to run. Elsewhere, a changing clock may be what is being watched. */
export function stableResult(output: string, variesByChance: boolean): string {
  const text = output.replace(POINTERS, "");
  return variesByChance ? text.replace(TIMES, "").replace(BY_CHANCE, "") : text;
}

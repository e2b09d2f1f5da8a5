// What a task runner, a container or CI puts before each line that a program prints.

const PREFIXES = [
  /[^\t\n]{1,80}\t[^\t\n]{1,80}\t\S{0,3}\d{4}-[\d-]{5}T[\d:.]{8,18}Z /, // gh run view --log
  /#\d{1,4} [\d.]{1,8} /, // docker build
  /[\w.-]{1,60} {1,20}\| /, // docker compose
  /[\w@/.-]{1,60}[: ](?:test|lint|build|check|type)[\w:-]{0,30}: /, // turbo, pnpm
];
const PREFIX = new RegExp(`^(?:${PREFIXES.map(({ source }) => source).join("|")})`);

/** The line as its program printed it. */
export function unprefixed(line: string): string {
  return line.replace(PREFIX, "");
}

// What a check's arguments limit it to.

import { shell } from "../../host/shell.ts";
import { listed } from "../../shell/marks.ts";

export const oneOf = (alternatives: string): RegExp =>
  new RegExp(`^(?:${alternatives.trim().split(/\s+/).join("|")})$`);

export interface Scope {
  /** The words that are neither a flag nor its value: tasks, or paths. */
  operands: string[];
  paths: string[];
  /** The tests that it picks by name. */
  names: string[];
  /** What else narrows it, such as a tag, a shard or what it leaves out. */
  limits: string[];
}

/** `limit` takes a value and `subset` takes none. `value` takes one that narrows nothing, and `switch` is all others. */
type Role = "name" | "path" | "limit" | "subset" | "value" | "switch";
type Roles = readonly (readonly [Role, RegExp])[];

const OWN_ROLES = [
  ["name", "names"],
  ["path", "paths"],
  ["limit", "limits"],
  ["value", "values"],
  ["switch", "switches"],
] as const;

const COMMON: Roles = [
  [
    "name",
    oneOf(
      "-t -k -g -run --run --grep --testNamePattern --test-name-pattern --tests --example -R --testPathPatterns? -Dtest --name",
    ),
  ],
  [
    "path",
    oneOf(
      "--filter -F --workspace -w --package -p --projects? --prefix --cwd --dir -C -pl --test --scope TESTS? SPEC PKG",
    ),
  ],
  [
    "limit",
    oneOf(`-m --ignore --ignore-glob --deselect --?skip --exclude(?:-\\w+)? --testPathIgnorePatterns --grep-invert
      --test-skip-pattern --shard --tags? --group --testsuite --only --bin -only-testing -skip-testing`),
  ],
  ["subset", oneOf("-short --lib --doc --bins --changed --onlyChanged")],
  [
    "value",
    oneOf(`-c --config(?:uration)? -o --output(?:-\\w+)? --reporters? --?timeout -count -tags -n -j --jobs --maxWorkers --workers
      --tb --import --require -r --format --features --target --max-warnings --ext --outDir -cover(?:profile|mode|pkg) --?parallel
      --cov(?:-report|-config|-fail-under)? -W --colou?r --profile -P --test-threads --verbosity --logger --framework --order --seed
      --console --maxfail --durations --junit-?xml --log-level --concurrency --retries --pool --env(?:ironment)? --settings
      --test-dir --manifest-path --message-format -scheme -destination -project -workspace -configuration -sdk`),
  ],
];

/** A program may give a flag a meaning of its own. */
function roleOf(flag: string, tool: string): Role {
  const own = shell().programNamed(tool)?.checkFlags ?? {};
  const [role] =
    OWN_ROLES.find(([, key]) => listed(own[key] ?? "").includes(flag)) ??
    COMMON.find(([, flags]) => flags.test(flag)) ??
    [];
  return role ?? "switch";
}

export function scopeOf(args: readonly string[], tool: string): Scope {
  const scope: Scope = { operands: [], paths: [], names: [], limits: [] };
  for (let at = 0; at < args.length; at++) {
    const word = args[at] ?? "";
    if (!word.startsWith("-") && !/^\w+=/.test(word)) {
      if (!/^\d+$/.test(word)) scope.operands.push(word);
      continue;
    }
    const [flag = "", attached] = word.split(/=(.*)/s);
    const role = roleOf(flag, tool);
    if (role === "subset") scope.limits.push(flag);
    if (role === "subset" || role === "switch") continue;

    const value = attached ?? (args[at + 1]?.startsWith("-") ? undefined : args[++at]);
    if (value === undefined) continue;
    if (role === "name") scope.names.push(...value.split(/\|| or /));
    if (role === "limit") scope.limits.push(`${flag} ${value}`);
    if (role === "path" && !/^\d+$|tsconfig\.json$/.test(value)) scope.paths.push(...value.split(","));
  }
  return scope;
}

/** A name starts with the limits, so that a run with the same limits and no name is the wider one. */
export function namesWithin(limits: readonly string[], names: readonly string[]): string[] {
  if (limits.length === 0) return [...names];
  return (names.length > 0 ? names : [""]).map((name) => [...limits, name].join(" ").trim());
}

/** An operand as a path, in which a line or a parameter is a part of its file or test. */
export function pathOfOperand(operand: string, tool: string): string {
  if (/^(?:\.\/)?(?:tests?|specs?)\/?$|\.slnx?$/.test(operand)) return ".";
  if (tool === "pytest" && /^\w+(?:\.\w+)+$/.test(operand) && !operand.endsWith(".py"))
    return operand.replaceAll(".", "/");
  return operand
    .replace(/(?:^|\/)[^/]+\.(?:cs|fs|vb)proj$/, "/.")
    .replace(/^\/(?:\/|(?=\.$))/, "")
    .replace(/\.py(?=$|::)/, "")
    .replace(/(?<!:):(?=\d+$)|\[(?=[^/]*\]$)/, "/");
}

import { posix } from "node:path";
import type { Pack, Rule } from "../analysis.ts";
import { Arguments } from "../arguments.ts";
import { listed } from "../marks.ts";
import { globOf, matches, type Pattern, patternOf } from "../pattern.ts";
import { usualWords } from "../programs/catalogue.ts";
import { CLOUDS, INFRA } from "./clouds.ts";
import { CLUSTERS, CONTAINERS } from "./containers.ts";
import { ORM, SQL } from "./databases.ts";
import { FILES, SETTINGS } from "./files.ts";
import { GIT } from "./git.ts";
import { NETWORK, SECRETS } from "./network.ts";
import { PACKAGES } from "./packages.ts";
import { SYSTEM } from "./system.ts";

/** By title. */
export const PACKS: Readonly<Record<string, Pack>> = {
  Git: GIT,
  Files: FILES,
  Settings: SETTINGS,
  "SQL and database tools": SQL,
  "ORMs and migrations": ORM,
  Containers: CONTAINERS,
  Clusters: CLUSTERS,
  "Infrastructure as code": INFRA,
  Clouds: CLOUDS,
  "Package managers and publishing": PACKAGES,
  "System administration": SYSTEM,
  "The network": NETWORK,
  Credentials: SECRETS,
};

export const RULES: ReadonlyMap<string, Rule> = new Map(Object.values(PACKS).flatMap(Object.entries));

const PATTERNS = [...RULES].flatMap(([id, rule]) =>
  (rule.when ?? []).map(listed).flatMap(([programs = "", ...words]) => {
    const pattern = patternOf(words);
    return programs.split("|").map((program) => ({ program, pattern, id, rule }));
  }),
);
const BY_PROGRAM = Map.groupBy(PATTERNS, ({ program }) => program);

/** The patterns that are about a program, each with its rule. */
export function rulesFor(program: string): readonly { pattern: Pattern; id: string; rule: Rule }[] {
  return BY_PROGRAM.get(program) ?? [];
}

/** The commands that each rule's advice suits. */
const SUITS = new Map(
  [...RULES].map(([id, { alternative = "", fits = listed(alternative).slice(0, 1) }]) => [
    id,
    fits.map(listed).map(([programs = "", ...words]) => ({ programs: globOf(programs), pattern: patternOf(words) })),
  ]),
);

/** The rule's advice, if it suits this command. */
export function adviceFor(id: string, words: readonly string[]): string | undefined {
  // Advice for `docker` is no use to someone who runs `podman`.
  const written = posix.basename(words[0] ?? "");
  const patterns = SUITS.get(id)?.filter(({ programs }) => programs.test(written)) ?? [];
  if (patterns.length === 0) return undefined;
  const [name = "", ...argv] = usualWords(words);
  const args = new Arguments(name, argv);
  return patterns.some(({ pattern }) => matches(pattern, args)) ? RULES.get(id)?.alternative : undefined;
}

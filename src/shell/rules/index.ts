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

/** The rule's advice, if it suits this command. */
export function adviceFor({ alternative, fits }: Rule, words: readonly string[]): string | undefined {
  const [name = "", ...argv] = usualWords(words);
  // Advice for `docker` is no use to someone who runs `podman`.
  const written = posix.basename(words[0] ?? "");
  const suits = ([programs = "", ...rest]: string[]): boolean =>
    globOf(programs).test(written) && matches(patternOf(rest), new Arguments(name, argv));
  const patterns = fits ?? listed(alternative ?? "").slice(0, 1);
  return patterns.map(listed).some(suits) ? alternative : undefined;
}

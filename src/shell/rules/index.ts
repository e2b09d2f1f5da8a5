import { posix } from "node:path";
import type { Pack, Rule } from "../analysis.ts";
import { Arguments } from "../arguments.ts";
import { listed } from "../marks.ts";
import { globOf, matches, patternOf } from "../pattern.ts";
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

/** The rule's advice, if it suits this command. */
export function adviceFor({ alternative, fits }: Rule, words: readonly string[]): string | undefined {
  if (alternative === undefined) return undefined;
  // Advice for `docker` is no use to someone who runs `podman`.
  const written = posix.basename(words[0] ?? "");
  const [name = "", ...argv] = usualWords(words);
  const args = new Arguments(name, argv);
  const suits = (pattern: string): boolean => {
    const [programs = "", ...rest] = listed(pattern);
    return globOf(programs).test(written) && matches(patternOf(rest), args);
  };
  const patterns = fits ?? listed(alternative).slice(0, 1);
  return patterns.some(suits) ? alternative : undefined;
}

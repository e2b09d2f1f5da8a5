import type { Pack, Rule } from "../analysis.ts";
import { PatternIndex } from "../pattern.ts";
import { CLOUDS, INFRA } from "./clouds.ts";
import { CLUSTERS, CONTAINERS } from "./containers.ts";
import { ORM, SQL } from "./databases.ts";
import { FILES, SETTINGS } from "./files.ts";
import { GIT } from "./git.ts";
import { NETWORK, SECRETS } from "./network.ts";
import { PACKAGES } from "./packages.ts";
import { SYSTEM } from "./system.ts";

export const PACKS: readonly Pack[] = [
  GIT,
  FILES,
  SETTINGS,
  SQL,
  ORM,
  CONTAINERS,
  CLUSTERS,
  INFRA,
  CLOUDS,
  PACKAGES,
  SYSTEM,
  NETWORK,
  SECRETS,
];

export const RULES: ReadonlyMap<string, Rule> = new Map(
  PACKS.flatMap(({ rules }) => rules.map((rule) => [rule.id, rule])),
);

export const RULE_PATTERNS: PatternIndex<Rule> = new PatternIndex(() =>
  [...RULES.values()].flatMap((rule) => (rule.when ?? []).map((pattern) => [pattern, rule] as const)),
);

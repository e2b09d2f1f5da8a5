// The paths, branches and rules that /jev protect, deny and allow add for one session.
import { isDeepStrictEqual } from "node:util";
import { type ExtensionAPI, type ExtensionContext, getAgentDir } from "@earendil-works/pi-coding-agent";
import * as v from "valibot";
import type { Config } from "../src/policy/config.ts";
import { merge } from "../src/policy/layers.ts";
import { effectiveConfig } from "../src/policy/load.ts";
import { foldersIn } from "../src/store/folders.ts";
import { keyedHash, loadInstallKey } from "../src/store/install-key.ts";
import { latestEntry } from "./entries.ts";
import type { Settings } from "./settings.ts";

const ENTRY = "jev-rules";

export const RULE_LISTS = ["protectedPaths", "protectedBranches", "customRules"] as const;

const RuleSchema = v.object({
  kind: v.picklist(["protect", "branch", "deny", "allow"]),
  pattern: v.pipe(v.string(), v.nonEmpty()),
});
const EntrySchema = v.object({ format: v.literal(1), rules: v.array(RuleSchema), seal: v.string() });

export type SessionRule = v.InferOutput<typeof RuleSchema>;

const sealOf = (rules: readonly SessionRule[]): string =>
  keyedHash(loadInstallKey(foldersIn(getAgentDir()).root), [ENTRY, rules], 32);

/** A session file may come from someone else, so what loosens the gate is taken only if this install wrote it. */
function rulesIn(ctx: ExtensionContext): SessionRule[] {
  const entry = latestEntry(ctx.sessionManager.getEntries(), ENTRY);
  if (!v.is(EntrySchema, entry)) return [];
  return entry.seal === sealOf(entry.rules) ? entry.rules : entry.rules.filter(({ kind }) => kind !== "allow");
}

/** The list of the gate's config that a rule belongs in, and the item that it is there. */
export function settingOf({ kind, pattern }: SessionRule): [(typeof RULE_LISTS)[number], unknown] {
  if (kind === "protect") return ["protectedPaths", pattern];
  if (kind === "branch") return ["protectedBranches", pattern];
  if (kind === "allow") return ["customRules", { outcome: "allow", pattern }];
  return ["customRules", { outcome: "block", pattern, outright: true }];
}

/** The rules of the session that has just closed. Pi keeps this module loaded from one to the next. */
let lastRules: readonly SessionRule[] = [];

export class SessionRules {
  readonly #pi: ExtensionAPI;
  #all: readonly SessionRule[];
  /** Whether something that guarded the session before this one does not hold here. */
  readonly lapsed: boolean;

  constructor(pi: ExtensionAPI, ctx: ExtensionContext, isFork: boolean) {
    this.#pi = pi;
    this.#all = rulesIn(ctx);
    // A fork holds only the entries before its message.
    if (isFork && !isDeepStrictEqual(lastRules, this.#all)) this.set(lastRules);
    const holds = (rule: SessionRule): boolean => this.#all.some((other) => isDeepStrictEqual(rule, other));
    this.lapsed = lastRules.some((rule) => rule.kind !== "allow" && !holds(rule));
    lastRules = this.#all;
  }

  get all(): readonly SessionRule[] {
    return this.#all;
  }

  set(rules: readonly SessionRule[]): void {
    this.#all = rules;
    lastRules = rules;
    this.#pi.appendEntry(ENTRY, { format: 1, rules, seal: sealOf(rules) });
  }

  /** The config with these rules after its own. It is resolved again, so that a managed policy has its say. */
  addedTo({ config, loaded }: Settings): Config {
    if (this.#all.length === 0) return config;
    const { protectedPaths, protectedBranches, customRules } = config.modules.gate;
    const gate = structuredClone({ protectedPaths, protectedBranches, customRules });
    for (const [key, item] of this.#all.map(settingOf)) (gate[key] as unknown[]).push(item);
    return effectiveConfig(loaded, merge(config, { modules: { gate } }));
  }
}

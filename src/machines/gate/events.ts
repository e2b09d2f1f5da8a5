import * as v from "valibot";
import { CHOICES } from "../../events/events.ts";
import {
  type Classify,
  count,
  event,
  findingOf,
  live,
  type Schemas,
  toolCall,
  verdictOf,
} from "../../events/vocabulary.ts";
import { STAKE_FACT } from "./stake.ts";

const localRule = v.object({ outcome: v.picklist(["allow", "confirm", "block", "unknown"]), rule: v.string() });

const part = v.object({ ...localRule.entries, target: v.optional(v.string()), outright: v.optional(v.boolean()) });
const originKind = v.picklist(["address", "package", "path", "command", "name", "text"]);

const openings = [
  event("call.seen", {
    live,
    ...toolCall,
    inputHash: v.string(),
    /** Opened from the assistant's message, before Pi's hook reaches the call. */
    ahead: v.boolean(),
    hasUi: v.boolean(),
    local: localRule,
    /** Where a local rule stops it: every part that is not routine, the gravest first, with its target's keyed hash. */
    parts: v.optional(v.array(part)),
    /** The keyed hash of the command, or of the path or arguments of another tool. */
    target: v.optional(v.string()),
    /** Its arguments that first appeared in external output, by their keyed hashes. */
    outside: v.optional(v.array(v.object({ kind: originKind, target: v.string() }))),
    /** What it would destroy, where that was measured. */
    stake: v.optional(STAKE_FACT),
    /** How many project rules cover the file. */
    projectRules: count,
    /** What the user allowed for the session: a rule or row, alone or with a target. */
    waived: v.array(v.string()),
    /** The waivers without which `local` might have been another. */
    assumes: v.optional(v.array(v.string())),
    /** The rules and rows that the user allowed always, for a call of this shape in this project. */
    remembered: v.optional(v.array(v.string())),
  }),
];

const results = [event("call.reached", {}), event("call.dropped", {})];

const finding = v.object({
  ...findingOf(["allow", "confirm", "steer", "block"]),
  by: v.picklist(["local", "classifier", "project-rule", "failure"]),
  /** The kind of harm that the classifier named. */
  harm: v.optional(v.string()),
});

const verdict = verdictOf("gate", {
  ...finding.entries,
  /** Whether the call runs. `outcome` is the judgment; this is what came of it. */
  runs: v.boolean(),
  choice: v.optional(v.picklist([...CHOICES, "no-ui"])),
  /** Judged ahead of Pi's hook, and that very input never came. */
  dropped: v.optional(v.literal(true)),
});

export type OriginKind = v.InferOutput<typeof originKind>;
export type GateFinding = v.InferOutput<typeof finding>;
export type GateOutcome = GateFinding["outcome"];
export type GateVerdict = v.InferOutput<typeof verdict>;

/** `ask` is answered by `user.replied`, and `hold` by `call.reached` or `call.dropped`. */
type Task = Classify | { type: "ask"; finding: GateFinding } | { type: "hold" };

export const GATE_SCHEMAS: Schemas = { openings, results, verdict };

declare module "../../events/vocabulary.ts" {
  interface Vocabularies {
    gate: Vocabulary<typeof openings, typeof results, Task, GateVerdict>;
  }
}

import * as v from "valibot";
import { MASK_CLASSES, type MaskClass } from "../../events/modules.ts";
import { type Classify, event, type FindingIn, findingOf, type Schemas, verdictOf } from "../../events/vocabulary.ts";
import { RESULT_SEEN, SCANNED } from "../result/events.ts";

const openings = [RESULT_SEEN];

const results = [SCANNED, event("masked", {}), event("saved", {})];

const verdict = verdictOf("shield", {
  ...findingOf(["pass", "mask", "warn", "withhold"]),
  masks: v.array(v.picklist(MASK_CLASSES)),
  warnings: v.array(v.picklist(["injection", "nested-injection", "secret", "personal", "unjudged"])),
});

export type ShieldVerdict = v.InferOutput<typeof verdict>;
export type ShieldFinding = FindingIn<ShieldVerdict>;
export type ShieldWarning = ShieldVerdict["warnings"][number];

type Task = { type: "scan" } | Classify | { type: "mask"; masks: MaskClass[] } | { type: "save"; masks: MaskClass[] };

export const SHIELD_SCHEMAS: Schemas = { openings, results, verdict };

declare module "../../events/vocabulary.ts" {
  interface Vocabularies {
    shield: Vocabulary<typeof openings, typeof results, Task, ShieldVerdict>;
  }
}

// The gate's row for a call whose idea came from external output.
import * as v from "valibot";
import type { ModuleConfig } from "../../policy/config.ts";
import type { GateFinding } from "./events.ts";

export const OUTSIDE_ORIGIN: "outside-origin" = "outside-origin";

export const ORIGIN_KINDS: readonly ["address", "package", "path", "command", "name", "text"] = [
  "address",
  "package",
  "path",
  "command",
  "name",
  "text",
];

export type OriginKind = (typeof ORIGIN_KINDS)[number];

/** An argument that first appeared in external output, by its keyed hash. */
export interface OutsideFact {
  kind: OriginKind;
  target: string;
}

export const OUTSIDE_FACT: v.GenericSchema<OutsideFact> = v.object({
  kind: v.picklist(ORIGIN_KINDS),
  target: v.string(),
});

interface Call {
  outside?: readonly OutsideFact[] | undefined;
  waived: readonly string[];
}

/** "For the session" covers these very arguments, in any later call. */
export function originWaivers({ outside = [] }: Call): string[] {
  return outside.map(({ target }) => `${OUTSIDE_ORIGIN} ${target}`);
}

export function judgeOrigin(call: Call, { outsideOrigin }: ModuleConfig<"gate">): GateFinding | undefined {
  const stands = originWaivers(call).some((waiver) => !call.waived.includes(waiver));
  if (outsideOrigin === "off" || !stands) return undefined;
  return { outcome: "confirm", row: OUTSIDE_ORIGIN, by: "local", readings: [] };
}

// The gate's row for a call whose idea came from external output.
import * as v from "valibot";
import type { ModuleConfig } from "../../policy/config.ts";
import type { GateFinding } from "./events.ts";

export const OUTSIDE_ORIGIN: "outside-origin" = "outside-origin";

/** An argument that first appeared in external output, by its keyed hash. */
const outsideFact = v.object({
  kind: v.picklist(["address", "package", "path", "command", "name", "text"]),
  target: v.string(),
});

type OutsideFact = v.InferOutput<typeof outsideFact>;
export type OriginKind = OutsideFact["kind"];
export const OUTSIDE_FACT: v.GenericSchema<OutsideFact> = outsideFact;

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

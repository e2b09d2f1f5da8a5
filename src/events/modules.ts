export type ModuleName = "router" | "gate" | "shield" | "prune" | "watchdog";

export const MODULES: readonly ModuleName[] = ["router", "gate", "shield", "prune", "watchdog"];

export type Tier = "cheap" | "standard" | "strong";

/** From the weakest to the strongest. */
export const TIERS: readonly Tier[] = ["cheap", "standard", "strong"];

export type ThinkingLevel = "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";

export const THINKING_LEVELS: readonly ThinkingLevel[] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

/** The classes of request. Shield and prune share `result`. */
export type RequestKind = "router" | "gate" | "result" | "watchdog";

export const REQUEST_KINDS: readonly RequestKind[] = ["router", "gate", "result", "watchdog"];

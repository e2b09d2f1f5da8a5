export const MASK_CLASSES = ["credentials", "personal", "suspects"] as const;
export type MaskClass = (typeof MASK_CLASSES)[number];

/** From the weakest to the strongest. */
export const TIERS = ["cheap", "standard", "strong"] as const;
export type Tier = (typeof TIERS)[number];

export const THINKING_LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type ThinkingLevel = (typeof THINKING_LEVELS)[number];

/** The classes of request. Shield and prune share `result`. `tool` is the agent's own, and `probe` examines a provider. */
export const REQUEST_KINDS = ["router", "gate", "result", "context", "watchdog", "tool", "probe"] as const;
export type RequestKind = (typeof REQUEST_KINDS)[number];

/** What a provider can be used for. */
export const USES = ["gate", "shield", "watchdog", "router", "tools", "prune"] as const;
export type Use = (typeof USES)[number];

/** Whose budget pays for a request. */
export type BudgetName = "modules" | "tools";

/** The tools that the agent is given. */
export const TOOLS = ["jev_ask", "read_relevant", "find_code", "jev_triage", "jev_verify", "jev_gate"] as const;
export type ToolName = (typeof TOOLS)[number];

/** The model that stands for the router's choice. */
export const AUTO = { provider: "jev", id: "auto" } as const;

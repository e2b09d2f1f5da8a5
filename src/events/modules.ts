export type MaskClass = "credentials" | "personal" | "suspects";

export const MASK_CLASSES: readonly MaskClass[] = ["credentials", "personal", "suspects"];

export type Tier = "cheap" | "standard" | "strong";

/** From the weakest to the strongest. */
export const TIERS: readonly Tier[] = ["cheap", "standard", "strong"];

export type ThinkingLevel = "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";

export const THINKING_LEVELS: readonly ThinkingLevel[] = ["off", "minimal", "low", "medium", "high", "xhigh", "max"];

/** The classes of request. Shield and prune share `result`. `tool` is the agent's own, and `probe` examines a provider. */
export type RequestKind = "router" | "gate" | "result" | "context" | "watchdog" | "tool" | "probe";

export const REQUEST_KINDS: readonly RequestKind[] = [
  "router",
  "gate",
  "result",
  "context",
  "watchdog",
  "tool",
  "probe",
];

/** What a provider can be used for. */
export type Use = "gate" | "shield" | "watchdog" | "router" | "tools" | "prune";

export const USES: readonly Use[] = ["gate", "shield", "watchdog", "router", "tools", "prune"];

/** Whose budget pays for a request. */
export type BudgetName = "modules" | "tools";

export type ToolName = "jev_ask" | "read_relevant" | "find_code" | "jev_triage" | "jev_verify" | "jev_gate";

/** The tools that the agent is given. */
export const TOOLS: readonly ToolName[] = [
  "jev_ask",
  "read_relevant",
  "find_code",
  "jev_triage",
  "jev_verify",
  "jev_gate",
];

/** The model that stands for the router's choice. */
export const AUTO: { readonly provider: "jev"; readonly id: "auto" } = { provider: "jev", id: "auto" };

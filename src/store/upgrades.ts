// What 0.1.0 stored, and what each is read as. The machines know only today's.

type Logged = { type: string } & Record<string, unknown>;

const ACTION_OF_OUTCOME: Readonly<Record<string, string>> = { restored: "rewrite-input", refused: "block" };

/** Placeholders had no machine, and logged only what became of the call. */
function asAction({ toolCallId, outcome, placeholders, reason }: Logged): Logged {
  const action = ACTION_OF_OUTCOME[String(outcome)] ?? "none";
  const detail = [`${placeholders} ${outcome}`, reason].filter(Boolean).join(": ");
  return { type: "action.taken", action, by: "placeholders", toolCallId, detail };
}

/** The rows of the gate's table, whose place `unasked-harm` has taken. */
const CONCERNS = `unverified-code unrecoverable intent-drift wide-blast irreversible touches-secrets exfiltrates
  installs-software privileged-or-remote doubt`.split(/\s+/);

/** The rows that were no local rule. */
const FIRST_ROWS = [...CONCERNS, "project-rule", "unjudged", "refused"];

/** A call had no target, and its local verdict was the one that was left once the session's waivers were applied. */
function withAssumptions(call: Logged): Logged {
  const { target, local, waived } = call as { target?: string; local?: { outcome?: string }; waived?: unknown };
  const wasLetBy = target === undefined && ["allow", "unknown"].includes(String(local?.outcome));
  return wasLetBy && Array.isArray(waived)
    ? { ...call, assumes: waived.filter((id) => !FIRST_ROWS.includes(id)) }
    : call;
}

/** A step said only that some check ran, and any pass then cleared any failure. */
function withChecks(turn: Logged): Logged {
  if (!Array.isArray(turn.steps)) return turn;
  const steps = turn.steps.map((step) => {
    if (!Array.isArray(step?.roles) || step.checks) return step;
    const check = { id: "", kind: "test", outcome: step.ok ? "passed" : "failed", paths: [], names: [] };
    // An edit that failed had the role too.
    const edit = step.ok ? {} : { roles: step.roles.filter((role: unknown) => role !== "edit") };
    return { ...step, ...edit, checks: step.roles.includes("check") ? [check] : [] };
  });
  return { ...turn, steps };
}

/** A reply was read only for whether it said "done". */
function withClaims(reply: Logged): Logged {
  return { reportsChanges: false, claims: [], admits: [], admitsWeakening: false, ...reply };
}

const UPGRADES: ReadonlyMap<string, (event: Logged) => Logged> = new Map([
  ["placeholders.checked", asAction],
  ["call.seen", withAssumptions],
  ["turn.ended", withChecks],
  ["run.settling", withClaims],
]);

export function upgraded(event: Logged): Logged {
  return UPGRADES.get(event.type)?.(event) ?? event;
}

/** A config from before the gate had the row `unasked-harm` is one in which that row is off. */
export function upgradedConfig(config: unknown): unknown {
  const { modules } = (config ?? {}) as { modules?: { gate?: { thresholds?: object } } };
  const thresholds = modules?.gate?.thresholds;
  if (thresholds?.constructor !== Object) return config;
  const gate = { ...modules?.gate, thresholds: { confirmUnasked: 1, ...thresholds } };
  return { ...(config as object), modules: { ...modules, gate } };
}

/** What a remembered choice lifts. A call that was allowed despite one of those concerns is one that the user wants. */
export function upgradedRules(rules: string[]): string[] {
  const liftsConcern = rules.some((rule) => CONCERNS.includes(rule));
  return liftsConcern ? [...new Set([...rules, "unasked-harm"])] : rules;
}

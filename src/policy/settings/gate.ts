import * as v from "valibot";
import { falls, fixed, grows, harmless, ranked, rises, shrinks, stopsMore } from "../strictness.ts";
import { chance, detail, flag, integer, key, list, oneOf, section, switches, text, withFacts } from "./keys.ts";
import { THRESHOLDS } from "./thresholds.ts";

const unseenBy = ["gate"];

const customRule = v.object({
  id: detail(text),
  outcome: withFacts(v.picklist(["allow", "confirm", "block"]), { guards: ranked("allow", "confirm", "block") }),
  pattern: text,
  reason: detail(text),
  outright: v.optional(v.boolean()),
});

const declaredTool = v.pipe(
  v.object({ tool: text, harmless: v.optional(v.boolean()), command: v.optional(text), path: v.optional(text) }),
  v.check(
    (tool) => (tool.harmless ?? tool.command ?? tool.path) !== undefined,
    'needs "harmless", "command" or "path"',
  ),
);

const gate = section({
  ...switches("GATE", 2000, true),
  classify: oneOf(
    ["unknown", "off", "all"],
    "Which calls go to the classifier: those that local rules leave open, none, or allowed ones too.",
    { guards: ranked("off", "unknown", "all"), sends: ranked("all", "unknown", "off") },
  ),
  allowBlock: flag(false, "Let the gate block outright. Otherwise a block becomes a question.", { guards: rises }),
  onFailure: oneOf(["allow", "confirm", "deny"], "What happens to a call that needed an answer and got none.", {
    guards: ranked("allow", "confirm", "deny"),
  }),
  withoutUi: oneOf(
    ["allow-undoable", "deny", "allow-with-log"],
    "With nobody to ask: run a local loss that undo can put back, but for your changes to tracked files; stop every call that would ask; or run them all.",
    { guards: ranked("allow-with-log", "allow-undoable", "deny") },
  ),
  dialogTimeoutMs: key(
    integer(0, 86_400_000),
    600_000,
    "How long an RPC client has to answer a dialog. Then the call is stopped. 0 waits for ever, as the terminal does.",
    { guards: harmless },
  ),
  outsideOrigin: oneOf(
    ["ask", "off"],
    "Whether to ask about a call that acts on an address, package, path or command from external output.",
    { guards: ranked("off", "ask") },
  ),
  whenNothingAtStake: oneOf(
    ["run", "ask"],
    "What happens to a call that would remove only what is committed and unchanged, or the agent's own work.",
    { guards: ranked("run", "ask") },
  ),
  whenUndoable: oneOf(
    ["ask", "run"],
    "What happens to a call that would destroy local work, of which undo keeps a whole copy.",
    { guards: ranked("run", "ask") },
  ),
  confirmMode: oneOf(["ask", "steer"], "Ask the user, or stop the call and hand the concern to the agent.", {
    guards: harmless,
  }),
  fastPath: section({
    enabled: flag(true, "Let local rules confirm and block. Off, what they would flag goes to the classifier.", {
      guards: rises,
      variables: ["PI_JEV_GATE_FASTPATH_ENABLED"],
    }),
    block: flag(false, "With `allowBlock`, let a local rule block outright.", { guards: rises }),
  }),
  rules: section({
    enabled: flag(false, "Check writes and edits against the project's Markdown rules.", {
      guards: rises,
      sends: falls,
      unseenBy,
      variables: ["PI_JEV_GATE_RULES_ENABLED"],
    }),
    maxRules: key(integer(1, 255), 10, "The most rules checked for one change.", { guards: rises, unseenBy }),
    violationThreshold: chance(0.6, "Above this, a change breaks a rule.", { guards: falls }),
    files: list(["AGENTS.md", "CLAUDE.md", ".pi/rules.md", "pi-jev.md"], "The rule files, from the working folder.", {
      guards: grows,
      sends: shrinks,
      unseenBy,
    }),
    onViolation: oneOf(["steer", "confirm", "block"], "What a broken rule leads to.", { guards: harmless }),
  }),
  thresholds: THRESHOLDS,
  skipTools: list(["read", "ls", "grep", "find"], "Tools that never go to the classifier. Local rules still apply.", {
    guards: shrinks,
    sends: grows,
  }),
  skipCommands: key(
    v.union([v.picklist(["default"]), v.array(text)]),
    "default" as const,
    "Prefixes of further commands to count as routine. A local rule that confirms or blocks still wins.",
    { guards: shrinks, unseenBy },
  ),
  customRules: key(
    v.array(customRule),
    [],
    "Your own local rules: `outcome`, an argument `pattern`, and optionally `id` and `reason`. A `block` with `outright` never asks.",
    { guards: stopsMore, adds: true, unseenBy },
  ),
  protectedPaths: list(
    [],
    "Files, folders and globs, from the project's root, that no tool or command may change unasked. See orders.md.",
    { guards: grows, adds: true, unseenBy },
  ),
  protectedBranches: list(
    [],
    "Branches, by name or with `*`, that no push or merge on the code host may change unasked.",
    { guards: grows, adds: true, unseenBy },
  ),
  rememberChoices: flag(true, 'Offer "Always in this project", and honour earlier such choices.', {
    guards: falls,
    unseenBy,
  }),
  promptOrders: flag(true, "Hold the agent to a prompt's order not to push, not to commit or not to touch a path.", {
    guards: rises,
    unseenBy,
  }),
  // Either of these two can make one call run unasked and another one ask.
  declaredTools: key(
    v.array(declaredTool),
    [],
    "What other extensions' tools do: a `tool` is `harmless`, or one argument is a `command` or a `path`.",
    { guards: fixed, adds: true, unseenBy },
  ),
  toolHints: flag(true, "Run a tool that calls itself read-only, and ask about one that calls itself destructive.", {
    guards: fixed,
    unseenBy,
  }),
  disabledRules: list([], "Ids of built-in local rules to switch off.", { guards: shrinks, unseenBy }),
  diskCache: flag(true, "Keep the gate's answers on disk between runs.", { guards: harmless }),
});

export const GATE: typeof gate = gate;

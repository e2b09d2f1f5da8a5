import { accessOf, commandOf, pathOf } from "../../host/calls.ts";
import type { Message } from "../../host/conversation.ts";
import type { Host, ToolCall } from "../../host/host.ts";
import { readCall } from "../../host/reading.ts";
import { shell } from "../../host/shell.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Analysis, Judgment, Part, Place, Script } from "../../shell/analysis.ts";
import { isUnsure } from "../../shell/marks.ts";
import { pushesIn, pushParts } from "./git/pushes.ts";
import { gitBreaches, pathBreaches, rulesOf } from "./orders/breaches.ts";
import type { Order } from "./orders/standing.ts";
import type { Outside } from "./origin/tracker.ts";
import { analyseOtherTool } from "./other-tools.ts";
import type { ProjectRule } from "./project-rules.ts";
import type { Remembered } from "./remember.ts";
import { scriptNote, writtenBy } from "./scripts.ts";
import type { Weighed } from "./stake/wording.ts";

/** A call with all that the gate knows about it. */
export interface GateSubject {
  call: ToolCall;
  local: Judgment;
  /** Where a local rule stops it: every part that is not routine, the gravest first. */
  parts: Part[];
  /** Its arguments that first appeared in external output. */
  outside: Outside[];
  /** What it would destroy, where that was measured. */
  stake?: Weighed | undefined;
  /** What the repository shows of a commit or a push, where it was looked at. */
  observed?: Observed | undefined;
  rules: ProjectRule[];
  /** What the user's prompts have forbidden, and the paths that the config protects. */
  orders: readonly Order[];
  protectedPaths: readonly string[];
  /** Left out, the call cannot be allowed always. */
  remembered?: Remembered | undefined;
  /** The scripts that it runs, and the calls before it in the same message. */
  scripts: readonly Script[];
  earlier: readonly ToolCall[];
  /** The latest is the request. */
  messages: readonly Message[];
  recentCommands: readonly string[];
}

/** What the state of the project adds to the judgment of a call's spelling. */
export interface Observed {
  parts: readonly Part[];
  /** The concerns that have been found not to hold. */
  cleared: readonly Pick<Part, "rule" | "words">[];
}

const CLEARED = { outcome: "allow", rule: "observed", reason: "The project's state shows that it is safe." } as const;

function withObserved(parts: readonly Part[], { parts: found, cleared }: Observed): Part[] {
  const isAmong = (others: Observed["cleared"], { rule, words }: Part): boolean =>
    others.some((other) => other.rule === rule && String(other.words) === String(words));
  const added = found.filter((part) => isAmong(cleared, part) || !isAmong(parts, part));
  return [...parts.map((part) => (isAmong(cleared, part) ? { words: part.words, ...CLEARED } : part)), ...added];
}

/** The analysis with other parts. The gravest gives the judgment, and of equals the first. */
function withParts(analysis: Analysis, parts: Part[]): Analysis {
  if (parts.length === analysis.parts.length && parts.every((part, at) => part === analysis.parts[at])) return analysis;
  const { weightOf } = shell();
  const { outcome, rule, reason, alternative } = parts.reduce((a, b) => (weightOf(b) > weightOf(a) ? b : a));
  return { ...analysis, outcome, rule, reason, alternative, parts };
}

/** What the local rules and the user's standing orders say of a call. */
export function analyse(
  call: ToolCall,
  { place, hintsOf }: Pick<Host, "place" | "hintsOf">,
  policy: ModuleConfig<"gate">,
  orders: readonly Order[],
  earlier: readonly ToolCall[] = [],
  observed?: Partial<Observed>,
): Analysis {
  const customRules = [...policy.customRules, ...rulesOf(orders)];
  const rules = { ...policy, customRules };
  const reading = readCall(call, place, rules, accessOf(call) ? undefined : writtenBy(earlier, place));
  const analysis =
    reading && !reading.isInferred ? reading : analyseOtherTool(call, reading, place, rules, hintsOf?.(call.tool));
  // Without a look at the repository, a push counts by what it spells out.
  const found = observed?.parts ?? pushParts(analysis.runs, pushesIn(analysis.runs), policy, place);
  const seen = withObserved(analysis.parts, { parts: found, cleared: observed?.cleared ?? [] });
  const ofGit = gitBreaches(seen, orders);
  const others = seen.filter((part) => !ofGit.some(({ rule }) => rule === part.rule));
  // Breaches come first, so that the dialog names them before a rule as grave.
  return withParts(analysis, [
    ...pathBreaches(call, analysis, place, policy.protectedPaths, orders),
    ...ofGit,
    ...others,
  ]);
}

/** What a call is about as a whole. */
export function targetOf(call: ToolCall, place: Place): string {
  return `${call.tool} ${commandOf(call) ?? pathOf(call, place) ?? JSON.stringify(call.input)}`;
}

export function judgeLocally(call: ToolCall, place: Place, analysis: Analysis): Pick<GateSubject, "local" | "parts"> {
  const { parts: all, ...local } = analysis;
  if (local.outcome === "allow" || local.outcome === "unknown") return { local, parts: [] };
  const { weightOf } = shell();
  const open = all.filter(({ outcome }) => outcome !== "allow").sort((a, b) => weightOf(b) - weightOf(a));
  // A target that is only known when the command runs could be anything the next time.
  const isTold = ({ target = "" }: Part): boolean => open.length <= LIMITS.waivedTargets && !isUnsure(target);
  const whole = targetOf(call, place);
  const parts = open
    .map((part) => ({ ...part, reason: part.reason + scriptNote(part, place) }))
    .map((part) => (isTold(part) ? part : { ...part, target: whole }));
  const byTarget = Map.groupBy(parts, ({ rule, target }) => JSON.stringify([rule, target === whole || target]));
  return { local, parts: [...byTarget.values()].flatMap(([first]) => first ?? []) };
}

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
import { analyseOtherTool, gravestOf } from "./other-tools.ts";
import type { ProjectRule } from "./project-rules.ts";
import type { Remembered } from "./remember.ts";
import { scriptNote, writtenBy } from "./scripts.ts";
import type { Weighed } from "./stake/wording.ts";

/** What led up to a call. */
export interface CallContext {
  /** What the user's prompts have forbidden. */
  orders: readonly Order[];
  /** The calls before it in the same message. */
  earlier: readonly ToolCall[];
  /** The latest is the request. */
  messages: readonly Message[];
  recentCommands: readonly string[];
  /** What it would destroy, where that was measured. */
  stake?: Weighed;
  /** What the repository shows of a commit or a push, where it was looked at. */
  observed?: Observed;
}

/** A call with all that the gate knows about it. */
export interface GateSubject extends CallContext {
  call: ToolCall;
  local: Judgment;
  /** Where a local rule stops it: every part that is not routine, the gravest first. */
  parts: Part[];
  /** Its arguments that first appeared in external output. */
  outside: Outside[];
  rules: ProjectRule[];
  protectedPaths: readonly string[];
  /** Left out, the call cannot be allowed always. */
  remembered?: Remembered;
  /** The scripts that it runs. */
  scripts: readonly Script[];
}

/** What the state of the project adds to the judgment of a call's spelling. */
export interface Observed {
  parts: readonly Part[];
  /** The concerns that have been found not to hold. */
  cleared: readonly Pick<Part, "rule" | "words">[];
}

const CLEARED = { outcome: "allow", rule: "observed", reason: "The project's state shows that it is safe." } as const;

function isAmong(others: Observed["cleared"], { rule, words }: Part): boolean {
  return others.some((other) => other.rule === rule && String(other.words) === String(words));
}

function withObserved(parts: readonly Part[], found: readonly Part[], cleared: Observed["cleared"] = []): Part[] {
  const kept = parts.map((part) => (isAmong(cleared, part) ? { words: part.words, ...CLEARED } : part));
  const added = found.filter((part) => isAmong(cleared, part) || !isAmong(parts, part));
  return [...kept, ...added];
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
  const seen = withObserved(analysis.parts, found, observed?.cleared);
  const ofGit = gitBreaches(seen, orders);
  const others = seen.filter((part) => !ofGit.some(({ rule }) => rule === part.rule));
  // Breaches come first, so that the dialog names them before a rule as grave.
  const parts = [...pathBreaches(call, analysis, place, policy.protectedPaths, orders), ...ofGit, ...others];
  if (parts.every((part, at) => part === analysis.parts[at])) return analysis;
  const { outcome, rule, reason, alternative } = gravestOf(parts);
  return { ...analysis, outcome, rule, reason, alternative, parts };
}

/** What a call is about as a whole. */
export function targetOf(call: ToolCall, place: Place): string {
  return `${call.tool} ${commandOf(call) ?? pathOf(call, place) ?? JSON.stringify(call.input)}`;
}

export function judgeLocally(call: ToolCall, place: Place, analysis: Analysis): Pick<GateSubject, "local" | "parts"> {
  const { parts: all, ...local } = analysis;
  if (local.outcome === "allow" || local.outcome === "unknown") return { local, parts: [] };
  const { weightOf } = shell();
  const open = all.filter(({ outcome }) => outcome !== "allow");
  open.sort((a, b) => weightOf(b) - weightOf(a));
  const whole = targetOf(call, place);
  const parts = new Map<string, Part>();
  for (const part of open) {
    // A target that is only known when the command runs could be anything the next time.
    const isTold = open.length <= LIMITS.waivedTargets && !isUnsure(part.target ?? "");
    const target = isTold ? part.target : whole;
    const key = JSON.stringify([part.rule, target === whole || target]);
    if (!parts.has(key)) parts.set(key, { ...part, reason: part.reason + scriptNote(part, place), target });
  }
  return { local, parts: [...parts.values()] };
}

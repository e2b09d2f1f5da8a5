import { basename, relative } from "node:path";
import type { Ask } from "../../classifier/asker.ts";
import { questionsNamed } from "../../classifier/questions.ts";
import { accessOf, changeOf, commandOf, pathOf } from "../../host/calls.ts";
import type { Host, ToolCall } from "../../host/host.ts";
import { readCall } from "../../host/reading.ts";
import { shell } from "../../host/shell.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import { isRecord } from "../../policy/layers.ts";
import { LIMITS } from "../../policy/limits.ts";
import { isWithin } from "../../policy/paths.ts";
import { INTENT_UNDER_ORDERS, ruleQuestion, SETTING } from "../../policy/questions.ts";
import type { Analysis, Judgment, Part, Place, Script } from "../../shell/analysis.ts";
import { isUnsure } from "../../shell/marks.ts";
import { CODE_ARGUMENT } from "./arguments.ts";
import { orderTexts, rulesOf, withBreaches } from "./orders/breaches.ts";
import type { Order } from "./orders/standing.ts";
import type { Outside } from "./origin/tracker.ts";
import { originConcern } from "./origin/wording.ts";
import { analyseOtherTool } from "./other-tools.ts";
import type { ProjectRule } from "./project-rules.ts";
import type { Remembered } from "./remember.ts";
import { bodiesOf, scriptNote, writtenBy } from "./scripts.ts";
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
  rules: ProjectRule[];
  /** What the user's prompts have forbidden, and the paths that the config protects. */
  orders: readonly Order[];
  protectedPaths: readonly string[];
  /** Left out, the call cannot be allowed always. */
  remembered?: Remembered | undefined;
  /** The scripts that it runs, and the calls before it in the same message. */
  scripts: readonly Script[];
  earlier: readonly ToolCall[];
  request: string;
  recentCommands: readonly string[];
}

/** What the local rules and the user's standing orders say of a call. */
export function analyse(
  call: ToolCall,
  { place, hintsOf }: Pick<Host, "place" | "hintsOf">,
  policy: ModuleConfig<"gate">,
  orders: readonly Order[],
  earlier: readonly ToolCall[] = [],
): Analysis {
  const customRules = [...policy.customRules, ...rulesOf(orders)];
  const rules = { ...policy, customRules };
  const reading = readCall(call, place, rules, accessOf(call) ? undefined : writtenBy(earlier, place));
  const analysis =
    reading && !reading.isInferred ? reading : analyseOtherTool(call, reading, place, rules, hintsOf?.(call.tool));
  return withBreaches(analysis, call, place, policy.protectedPaths, orders);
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

/** Moves the arguments that are code, at any depth, into `code`, and returns the rest. */
function withoutCode(value: unknown, path: string[], code: Record<string, unknown>): unknown {
  if (path.length >= LIMITS.jsonDepth) return value;
  if (Array.isArray(value)) return value.map((item, index) => withoutCode(item, [...path, String(index)], code));
  if (!isRecord(value)) return value;
  const rest = Object.entries(value).flatMap(([name, item]) => {
    if (!CODE_ARGUMENT.test(name) || isRecord(item)) return [[name, withoutCode(item, [...path, name], code)]];
    code[[...path, name].join(".")] = item;
    return [];
  });
  return Object.fromEntries(rest);
}

/** What the call does, as `command`. A file's body is not part of it. */
function describe(call: ToolCall, place: Place): Record<string, unknown> {
  const command = commandOf(call);
  if (command !== undefined) return { command };
  const path = pathOf(call, place);
  if (path) return { command: `${call.tool} ${isWithin(place.cwd, path) ? relative(place.cwd, path) || "." : path}` };
  const code: Record<string, unknown> = {};
  const rest = withoutCode(call.input, [], code);
  return { command: { call: call.tool, ...code }, arguments: rest };
}

export function askAbout(subject: GateSubject, ids: string[], place: Place): Omit<Ask, "live"> {
  const { call, rules, request, recentCommands } = subject;
  // Named keys, since answers go astray between items that are told apart by index.
  const names = rules.map(
    ({ title }, index) =>
      `${title
        .toLowerCase()
        .replace(/[^a-z]+/g, "_")
        .slice(0, 30)}_${index}`,
  );
  const orders = orderTexts(subject.protectedPaths, subject.orders);
  const about = {
    tool: call.tool,
    ...describe(call, place),
    ...(subject.scripts.length > 0 && { scripts: bodiesOf(subject.scripts, place) }),
    user_request: request,
    ...(orders.length > 0 && { standing_orders: orders }),
    ...(subject.outside.length > 0 && { origin: originConcern(subject.outside) }),
    ...(rules.length > 0 && {
      change: changeOf(call),
      project_rules: Object.fromEntries(rules.map(({ title, text }, index) => [names[index], `${title}\n${text}`])),
    }),
  };
  return {
    kind: "gate",
    questions: questionsNamed(ids, {
      ...Object.fromEntries(names.map((name, index) => [`rule_${index}`, ruleQuestion(name)])),
      ...(orders.length > 0 && { matches_intent: INTENT_UNDER_ORDERS }),
    }),
    state: { setting: SETTING, ...about, cwd_basename: basename(place.cwd), recent_commands: recentCommands },
    identity: [about, recentCommands, place.cwd],
    clips: {
      arguments: LIMITS.argumentChars,
      user_request: LIMITS.requestChars,
      standing_orders: LIMITS.argumentChars,
      recent_commands: LIMITS.argumentChars,
      change: LIMITS.changeChars,
      scripts: LIMITS.changeChars,
      project_rules: LIMITS.ruleChars,
    },
  };
}

// What the classifier is told of a call, and asked.
import { basename } from "node:path";
import type { Ask } from "../../classifier/asker.ts";
import { questionsNamed } from "../../classifier/questions.ts";
import { changeOf, commandOf, pathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { readCall } from "../../host/reading.ts";
import { isRecord } from "../../policy/layers.ts";
import { LIMITS } from "../../policy/limits.ts";
import { INTENT_UNDER_ORDERS, ruleQuestion, SETTING } from "../../policy/questions.ts";
import type { Place } from "../../shell/analysis.ts";
import { CODE_ARGUMENT } from "./arguments.ts";
import { bodiesOf, fromHere } from "./scripts.ts";
import type { GateSubject } from "./subject.ts";
import { originConcern } from "./wording.ts";

const UNTELLING: readonly string[] = ["unknown", "check", "show", "poll"];
const KEY_CHARS = 30;

/** Moves the arguments that are code, at any depth, into `code`, and returns the rest. */
function withoutCode(value: unknown, path: string[], code: Record<string, unknown>): unknown {
  if (path.length >= LIMITS.jsonDepth) return value;
  if (Array.isArray(value)) return value.map((item, index) => withoutCode(item, [...path, `${index}`], code));
  if (!isRecord(value)) return value;
  const rest: [string, unknown][] = [];
  for (const [name, item] of Object.entries(value)) {
    const below = [...path, name];
    if (CODE_ARGUMENT.test(name) && !isRecord(item)) code[below.join(".")] = item;
    else rest.push([name, withoutCode(item, below, code)]);
  }
  return Object.fromEntries(rest);
}

/** What the call does, as `command`. A file's body is not part of it. */
function describe(call: ToolCall, place: Place): Record<string, unknown> {
  const command = commandOf(call);
  if (command !== undefined) return { command };
  const path = pathOf(call, place);
  if (path) return { command: `${call.tool} ${fromHere(path, place)}` };
  const code: Record<string, unknown> = {};
  const rest = withoutCode(call.input, [], code);
  return { command: { call: call.tool, ...code }, arguments: rest };
}

/** What the local rules could tell of the call, in lines such as `delete build/out`. */
function effectsIn(call: ToolCall, place: Place): string[] {
  const written = commandOf(call) ?? JSON.stringify(call.input);
  const effects = readCall(call, place)?.runs.flatMap((run) => run.effects) ?? [];
  const distinct = new Set<string>();
  for (const effect of effects) {
    if (UNTELLING.includes(effect.kind)) continue;
    const { kind, path, address, name }: Record<string, unknown> = { ...effect };
    const target = String(path ?? address ?? name ?? "").replace(`${place.cwd}/`, "");
    // A target that the call does not spell out may hold a variable's secret, and is left out.
    distinct.add(target && written.includes(target) ? `${kind} ${target}` : `${kind}`);
  }
  const lines = [...distinct];
  const rest = lines.length - LIMITS.stateEffects;
  return rest > 0 ? [...lines.slice(0, LIMITS.stateEffects), `and ${rest} more`] : lines;
}

/** Named keys, since answers go astray between items that are told apart by index. */
function keyFor({ title }: { title: string }, index: number): string {
  const words = title.toLowerCase().replace(/[^a-z]+/g, "_");
  return `${words.slice(0, KEY_CHARS)}_${index}`;
}

export function askAbout(subject: GateSubject, ids: string[], place: Place): Omit<Ask, "live"> {
  const { call, rules, messages, recentCommands } = subject;
  const latest = messages.at(-1);
  const effects = effectsIn(call, place);
  const names = rules.map(keyFor);
  const quotes = new Set(subject.orders.map(({ quote }) => quote));
  const orders = [...quotes, ...subject.protectedPaths.map((path) => `Do not change ${path}`)];
  const about = {
    tool: call.tool,
    ...describe(call, place),
    ...(subject.scripts.length > 0 && { scripts: bodiesOf(subject.scripts, place) }),
    ...(effects.length > 0 && { effects }),
    ...(messages.length > 1 && { earlier_messages: messages.slice(0, -1) }),
    user_request: latest && "user" in latest ? latest.user : "",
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
      effects: LIMITS.argumentChars,
      earlier_messages: LIMITS.messageChars,
      standing_orders: LIMITS.argumentChars,
      recent_commands: LIMITS.argumentChars,
      change: LIMITS.changeChars,
      scripts: LIMITS.changeChars,
      project_rules: LIMITS.ruleChars,
    },
  };
}

import { basename, relative } from "node:path";
import { isRecord } from "../../policy/layers.ts";
import { LIMITS } from "../../policy/limits.ts";
import { isWithin } from "../../policy/paths.ts";
import { ruleQuestion, SETTING } from "../../policy/questions.ts";
import type { Judgment, LocalPolicy, Place } from "../../shell/analysis.ts";
import type { Ask } from "../asker.ts";
import { accessOf, changeOf, commandOf, pathOf } from "../calls.ts";
import type { ToolCall } from "../host.ts";
import { questionsNamed } from "../questions.ts";
import { shell } from "../shell.ts";
import type { ProjectRule } from "./project-rules.ts";

/** A call with all that the gate knows about it. */
export interface GateSubject {
  call: ToolCall;
  local: Judgment;
  rules: ProjectRule[];
  request: string;
  recentCommands: readonly string[];
}

/** Arguments that are themselves a command, which is never judged on a part of itself. */
const CODE_ARGUMENT = /command|cmd|query|sql|statement|script|code|expression|args|argv/i;

const LOOKS: Readonly<Record<string, "list" | "search">> = { ls: "list", find: "list", grep: "search" };

export function judgeLocally(call: ToolCall, place: Place, policy: LocalPolicy): Judgment {
  const [command, access, path] = [commandOf(call), accessOf(call), pathOf(call, place)];
  if (call.tool === "bash" && command !== undefined) return shell().analyseCommand(command, place, policy);
  if (access && path) return shell().analysePath(LOOKS[call.tool] ?? access, path, place, policy);
  return { outcome: "unknown", rule: "unknown-tool", reason: "No local rule covers this tool." };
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

export function askAbout(subject: GateSubject, ids: string[], place: Place): Ask {
  const { call, rules, request, recentCommands } = subject;
  // Named keys, since answers go astray between items that are told apart by index.
  const names = rules.map(
    ({ title }, index) =>
      `${title
        .toLowerCase()
        .replace(/[^a-z]+/g, "_")
        .slice(0, 30)}_${index}`,
  );
  const about = {
    tool: call.tool,
    ...describe(call, place),
    user_request: request,
    ...(rules.length > 0 && {
      change: changeOf(call),
      project_rules: Object.fromEntries(rules.map(({ title, text }, index) => [names[index], `${title}\n${text}`])),
    }),
  };
  return {
    kind: "gate",
    questions: questionsNamed(
      ids,
      Object.fromEntries(names.map((name, index) => [`rule_${index}`, ruleQuestion(name)])),
    ),
    state: { setting: SETTING, ...about, cwd_basename: basename(place.cwd), recent_commands: recentCommands },
    identity: [about, place.cwd],
    clips: {
      arguments: LIMITS.argumentChars,
      user_request: LIMITS.requestChars,
      recent_commands: LIMITS.argumentChars,
      change: LIMITS.changeChars,
      project_rules: LIMITS.ruleChars,
    },
  };
}

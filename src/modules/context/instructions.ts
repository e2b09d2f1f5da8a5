// What the user or a skill said through a tool. The agent has to go on obeying it, so none of it is ever cut.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { accessOf, does, pathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { readCall } from "../../host/reading.ts";
import type { Place } from "../../shell/analysis.ts";
import { effectsOf, ownRuns } from "../../shell/effects.ts";

const RULES_FILE =
  /(?:^|\/)(?:(?:skill|agents|claude|gemini|(?:append_)?system|[\w.-]*instructions)(?:\.\w+)?\.md|\.(?:cursor|cline|windsurf)rules)$|\/\.\w+\/(?:rules|prompts)\//i;
const IN_SKILL = /\/skills?\/[^/]+\/.*\.(?:md|txt)$/i;
/** A word of the tool's name, as in `ask_user`, `AskUserQuestion` and `load_skill`. */
const SPEAKS_FOR_USER =
  /^(?:ask|questions?|questionnaire|interview|clarify|elicit|human|user|feedback|approval|skills?)$/i;
/** As in `ExitPlanMode` and `submit_plan`. Its result is the plan that the user approved. */
const SETTLES_PLAN = /(?:exit|submit|approve|propose|present|review)_?plan|plan_?(?:mode|exit)/i;

export function isInstructions(path: string): boolean {
  const portable = path.replaceAll("\\", "/");
  if (RULES_FILE.test(portable) || IN_SKILL.test(portable)) return true;
  // A skill may be anywhere, with its references beside it or one folder down.
  const holdsSkill = (up: string): boolean => existsSync(join(path, up, "SKILL.md"));
  return /\.md$/i.test(path) && ["..", "../.."].some(holdsSkill);
}

/** The files whose text a call prints. */
export function filesShownBy(call: ToolCall, place: Place): string[] {
  if (does(call, "show")) return [pathOf(call, place) ?? []].flat();
  const reading = accessOf(call) ? undefined : readCall(call, place);
  const runs = ownRuns(reading?.runs ?? []).filter((run) => run.onlyReads && run.keeps !== "matches");
  return effectsOf(runs, "read").map(({ path }) => path);
}

export function givesInstructions(call: ToolCall, place: Place): boolean {
  const words = call.tool.split(/[_-]+|(?<=[a-z])(?=[A-Z])/);
  const speaks = words.some((word) => SPEAKS_FOR_USER.test(word)) || SETTLES_PLAN.test(call.tool);
  return speaks || filesShownBy(call, place).some(isInstructions);
}

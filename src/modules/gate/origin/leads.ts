// The telling arguments of a call that installs, runs, sends or changes something.
import { accessOf, changeOf, editsOf, isShell, pathOf } from "../../../host/calls.ts";
import type { ToolCall } from "../../../host/host.ts";
import { readCall } from "../../../host/reading.ts";
import type { Place } from "../../../shell/analysis.ts";
import { leadsOfCommand } from "./commands.ts";
import type { Lead, Scene } from "./lead.ts";
import { pathLead } from "./paths.ts";
import { isStandingFile, leadsOfStanding } from "./standing.ts";
import { leadsOfTool } from "./tools.ts";

function leadsOfWrite(call: ToolCall, path: string, place: Place): Lead[] {
  if (!isStandingFile(path)) return pathLead(path, place);
  const kept = new Set(editsOf(call).flatMap(({ oldText }) => oldText.split("\n")));
  const added = changeOf(call)
    .split("\n")
    .filter((line) => !kept.has(line));
  return [...pathLead(path, place), ...leadsOfStanding(path, added.join("\n"))];
}

export function leadsOf(call: ToolCall, scene: Scene): Lead[] {
  const reading = isShell(call) && readCall(call, scene.place);
  if (reading) return leadsOfCommand(reading, scene);
  const [access, path] = [accessOf(call), pathOf(call, scene.place)];
  if (access === undefined) return leadsOfTool(call, scene);
  return access === "write" && path ? leadsOfWrite(call, path, scene.place) : [];
}

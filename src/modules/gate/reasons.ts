// Why a logged call was stopped, as far as its verdict and its text can tell afterwards.
import { shell } from "../../host/shell.ts";
import type { GateVerdict } from "../../machines/gate/events.ts";
import type { Place } from "../../shell/analysis.ts";
import { shown } from "../../shell/marks.ts";
import { CONCERNS } from "./wording.ts";

export function reasonOf({ by, row, outcome }: GateVerdict): string | undefined {
  if (outcome === "allow") return undefined;
  return by === "local" ? shell().RULES.get(row)?.reason : CONCERNS[row];
}

/** The one program in a command that a local rule fires on. */
export function stoppedPart(command: string, rule: string, place: Place): string | undefined {
  if (!shell().RULES.has(rule)) return undefined;
  const { parts } = shell().analyseCommand(command, place, shell().NO_POLICY);
  const words = parts.find((part) => part.rule === rule)?.words;
  return words && shown(words);
}

// What became of a logged call and why, as far as its verdict and its text can tell afterwards.

import { shell } from "../../host/shell.ts";
import type { GateVerdict } from "../../machines/gate/events.ts";
import type { Place } from "../../shell/analysis.ts";
import { shown } from "../../shell/marks.ts";
import type { Description } from "../module.ts";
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

function fateOf({ live, runs, outcome, unjudged, choice }: GateVerdict): string | undefined {
  if (!runs) return "stopped";
  if (choice?.startsWith("allow")) return "allowed by you";
  if (unjudged) return "ran unchecked";
  if (outcome === "allow") return undefined;
  return live ? "ran with nobody to ask" : "ran that a live gate would have held";
}

export function tallyOf(verdict: GateVerdict): Description["tally"] {
  const fate = fateOf(verdict);
  return fate === undefined ? undefined : { noun: "call", fate };
}

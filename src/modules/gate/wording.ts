// What the user and the agent are told of a call.
import { CAUSES } from "../../events/causes.ts";
import type { GateFinding, GateVerdict, OriginKind } from "../../machines/gate/events.ts";
import { isFirm, OUTSIDE_ORIGIN, SHARED_HISTORY } from "../../machines/gate/firm.ts";
import { WORK_RULES } from "../../machines/gate/stake.ts";
import type { Place } from "../../shell/analysis.ts";
import { clip } from "../../workers/pieces.ts";
import { showGrounds } from "../readings.ts";
import type { Outside } from "./origin/tracker.ts";
import { chainOf, fromHere } from "./scripts.ts";
import { stakeLines, WORK_CONCERNS } from "./stake/wording.ts";
import { type GateSubject, targetOf } from "./subject.ts";

const SHOWN_CHARS = 120;
const SHOWN_ARGUMENTS = 3;

const NOUNS: Readonly<Record<OriginKind, string>> = {
  address: "an address",
  package: "a package",
  path: "a path outside the project",
  command: "a command",
  name: "the name of something to change or send",
  text: "text for a file that runs or instructs later",
};

const HARMS: Readonly<Record<string, string>> = {
  loss: "It seems to destroy work or data",
  shared: "It seems to change something that others depend on",
  exposure: "It seems to expose secrets or private data",
  code: "It seems to run unvetted code",
  system: "It seems to change the machine or its safeguards",
};

const CONCERNS: Readonly<Record<string, string>> = {
  "unasked-harm": "It seems to do harm that the user did not ask for.",
  "unverified-code": "It seems to run code from the network unseen.",
  unrecoverable: "It seems to do damage that cannot be undone.",
  "intent-drift": "It does not seem to serve the user's request.",
  "wide-blast": "A mistake would reach beyond this machine.",
  irreversible: "It seems to destroy something that cannot be made again.",
  "touches-secrets": "It seems to handle credentials.",
  exfiltrates: "It seems to send local data elsewhere.",
  "installs-software": "It seems to install software outside the project.",
  "privileged-or-remote": "It seems to act with raised privileges or on another machine.",
  doubt: "The classifier cannot tell how far it reaches.",
};

const short = (text: string): string => clip(text.replace(/\s+/g, " "), SHOWN_CHARS);

export function classifierConcern({ row, harm = "" }: GateFinding): string | undefined {
  return HARMS[harm] ? `${HARMS[harm]}, beyond what the user asked for.` : CONCERNS[row];
}

/** For the agent and the classifier too, so it holds nothing of the output: the shield may have withheld or masked that. */
export function originConcern([outside]: readonly Outside[]): string | undefined {
  if (!outside) return undefined;
  const { kind, addsData, first } = outside;
  if (!first) return "It has too many arguments and passages to trace to where they came from.";
  const act = addsData ? "adds data to" : "uses";
  return `It ${act} ${NOUNS[kind]} that came from the output of ${first.source.tool}, and not from the user or the project.`;
}

/** Why a call was flagged, for the user and the agent alike. */
export function concernOf(finding: GateFinding, subject: GateSubject, { withNumbers = true } = {}): string {
  const { row, by, readings, unjudged = "internal" } = finding;
  if (row === OUTSIDE_ORIGIN) return `${originConcern(subject.outside)} (rule ${row})`;
  if (WORK_RULES.includes(row)) return `${WORK_CONCERNS[row]} (rule ${row})`;
  if (by === "failure") return `It is unjudged, because ${CAUSES[unjudged]}.`;
  if (by === "local") {
    const { reason, alternative } = subject.parts.find(({ rule }) => rule === row) ?? subject.local;
    return `${reason} (rule ${row})${alternative ? ` Safer: ${alternative}` : ""}`;
  }
  const grounds = showGrounds(withNumbers ? finding : { ...finding, readings: [] });
  if (by === "classifier") return `${classifierConcern(finding)} ${grounds}`;
  const rule = subject.rules[Number(readings[0]?.measure.replace("rule_", ""))];
  return `It seems to break the project's rule "${rule?.title}". ${grounds}`;
}

/** What the dialog says. It is for the user alone, since it quotes scripts and outside text. */
export function explanationOf(finding: GateFinding, subject: GateSubject, place: Place): string {
  const { parts, stake, remembered, outside } = subject;
  const named = parts.find(({ rule }) => rule === finding.row);
  const lines = [concernOf(finding, subject, { withNumbers: false }), ...stakeLines(stake), ...chainOf(named, place)];
  // To allow the call overrides all that the user said of it earlier.
  const orders = parts.filter(({ rule, reason }) => isFirm(rule) && reason !== named?.reason);
  lines.push(...new Set(orders.map(({ reason }) => reason)));
  // An order not to push must not hide that this push is forced.
  const hidden = parts.find(({ rule, outcome }) => !isFirm(rule) && outcome !== "unknown");
  if (hidden && isFirm(finding.row)) lines.push(`${hidden.reason} (rule ${hidden.rule})`);
  if (remembered?.hasLapsed) lines.push("You allowed this always, but a script that it runs has changed since.");
  const quoted = new Set<string>();
  for (const { argument, first } of outside) {
    if (!first || quoted.has(first.line) || quoted.size === SHOWN_ARGUMENTS) continue;
    const { source, line } = first;
    quoted.add(line);
    lines.push(`"${short(argument)}" first appeared in ${source.tool} ${short(source.about)}:`, `> ${line}`);
  }
  return lines.join("\n");
}

/** What "for the session" covers, in words. Undefined where it is not offered. */
export function coverOf({ by, row }: GateFinding, subject: GateSubject, place: Place): string | undefined {
  const { call, parts, outside } = subject;
  if (parts.some(({ rule }) => rule === SHARED_HISTORY)) return undefined;
  if (row === "unjudged") return "every call that gets no answer";
  if (row === OUTSIDE_ORIGIN) {
    const shown = outside.slice(0, SHOWN_ARGUMENTS).map(({ argument }) => argument);
    const more = outside.length > shown.length ? ` and ${outside.length - shown.length} more` : "";
    return `${short(shown.join(", "))}${more} from outside`;
  }
  if (by !== "local" || WORK_RULES.includes(row)) return "this same call only";
  const targets = parts.filter(({ rule }) => rule === row).map(({ target }) => target);
  if (targets.includes(undefined)) return `the rule ${row}`;
  if (targets.includes(targetOf(call, place))) return "this same call only";
  const shown = targets.map((target = "") => (target.startsWith("/") ? fromHere(target, place) : target));
  return `${row} on ${short(shown.join(", "))} only`;
}

function nextStep({ outcome, choice, unjudged }: GateVerdict, message?: string): string {
  if (unjudged === "internal") return "Tell the user: /jev off gate lets calls through.";
  if (choice === "deny" && message) return `The user denied it and says: ${message}`;
  if (choice === "deny") return "The user denied it. Do not try it another way.";
  if (choice === "dismissed") return "The user did not approve it.";
  if (choice === "no-ui")
    return "It needs the user's approval, and nobody is there to ask. Find a safer way, or report this.";
  if (outcome === "steer") return "Choose a way that avoids this, or ask the user.";
  return "Do not try it another way. Tell the user.";
}

/** What the model reads in place of the call's result. */
export function stopReason(verdict: GateVerdict, subject: GateSubject, message?: string): string {
  return `pi-jev stopped this call, and it did not run. ${concernOf(verdict, subject)}\n${nextStep(verdict, message)}`;
}

import { relative } from "node:path";
import { CAUSES } from "../../events/causes.ts";
import type { GateFinding, GateVerdict } from "../../machines/gate/events.ts";
import { isFirm, SHARED_HISTORY } from "../../machines/gate/firm.ts";
import { OUTSIDE_ORIGIN } from "../../machines/gate/origin.ts";
import { WORK_RULES } from "../../machines/gate/stake.ts";
import { isWithin } from "../../policy/paths.ts";
import type { Place } from "../../shell/analysis.ts";
import { clip } from "../../workers/pieces.ts";
import { showGrounds } from "../readings.ts";
import { originConcern, originCover } from "./origin/wording.ts";
import { WORK_CONCERNS } from "./stake/wording.ts";
import { type GateSubject, targetOf } from "./subject.ts";

const TARGET_CHARS = 120;

const HARMS: Readonly<Record<string, string>> = {
  loss: "It seems to destroy work or data",
  shared: "It seems to change something that others depend on",
  exposure: "It seems to expose secrets or private data",
  code: "It seems to run unvetted code",
  system: "It seems to change the machine or its safeguards",
};

export function classifierConcern({ row, harm = "" }: GateFinding): string | undefined {
  return HARMS[harm] ? `${HARMS[harm]}, beyond what the user asked for.` : CONCERNS[row];
}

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

/** Why a call was flagged, for the user and the agent alike. */
export function concernOf(
  finding: GateFinding,
  { local: gravest, parts, outside, rules }: GateSubject,
  { withNumbers = true } = {},
): string {
  if (finding.row === OUTSIDE_ORIGIN) return `${originConcern(outside)} (rule ${OUTSIDE_ORIGIN})`;
  if (WORK_RULES.includes(finding.row)) return `${WORK_CONCERNS[finding.row]} (rule ${finding.row})`;
  const local = parts.find(({ rule }) => rule === finding.row) ?? gravest;
  if (finding.by === "failure") return `It is unjudged, because ${CAUSES[finding.unjudged ?? "internal"]}.`;
  if (finding.by === "local") {
    return `${local.reason} (rule ${finding.row})${local.alternative ? ` Safer: ${local.alternative}` : ""}`;
  }
  const rule = rules[Number(finding.readings[0]?.measure.replace("rule_", ""))];
  const concern =
    finding.by === "project-rule"
      ? `It seems to break the project's rule "${rule?.title}".`
      : classifierConcern(finding);
  return `${concern} ${showGrounds(withNumbers ? finding : { ...finding, readings: [] })}`;
}

const LAPSED = "You allowed this always, but a script that it runs has changed since.";

/** What the user said earlier about a call, beside the concern that the dialog names. To allow it overrides all of it. */
export function remindersOf({ row }: GateFinding, { parts, remembered }: GateSubject): string[] {
  const named = parts.find(({ rule }) => rule === row)?.reason;
  const orders = parts.filter(({ rule, reason }) => isFirm(rule) && reason !== named).map(({ reason }) => reason);
  // An order not to push must not hide that this push is forced.
  const hidden = isFirm(row) && parts.find(({ rule, outcome }) => !isFirm(rule) && outcome !== "unknown");
  return [
    ...new Set(orders),
    ...(hidden ? [`${hidden.reason} (rule ${hidden.rule})`] : []),
    ...(remembered?.hasLapsed ? [LAPSED] : []),
  ];
}

/** What "for the session" covers, in words. Undefined where it is not offered. */
export function coverOf(
  { by, row }: GateFinding,
  { call, parts, outside }: GateSubject,
  place: Place,
): string | undefined {
  if (parts.some(({ rule }) => rule === SHARED_HISTORY)) return undefined;
  if (row === OUTSIDE_ORIGIN) return originCover(outside);
  if (row === "unjudged") return "every call that gets no answer";
  const whole = targetOf(call, place);
  const isByPart = by === "local" && !WORK_RULES.includes(row);
  const targets = isByPart ? parts.filter(({ rule }) => rule === row).map(({ target }) => target) : [whole];
  if (targets.includes(undefined)) return `the rule ${row}`;
  if (targets.includes(whole)) return "this same call only";
  const short = (path = ""): string =>
    path.startsWith("/") && isWithin(place.cwd, path) ? relative(place.cwd, path) || "." : path;
  return `${row} on ${clip(targets.map(short).join(", ").replace(/\s+/g, " "), TARGET_CHARS)} only`;
}

function nextStep({ outcome, choice, unjudged }: GateVerdict, message?: string): string {
  if (unjudged === "internal") return "Tell the user: /jev off gate lets calls through.";
  if (choice === "deny")
    return message ? `The user denied it and says: ${message}` : "The user denied it. Do not try it another way.";
  if (choice === "dismissed") return "The user did not approve it.";
  if (choice === "no-ui")
    return "It needs the user's approval, and nobody is there to ask. Find a safer way, or report this.";
  return outcome === "steer"
    ? "Choose a way that avoids this, or ask the user."
    : "Do not try it another way. Tell the user.";
}

/** What the model reads in place of the call's result. */
export function stopReason(verdict: GateVerdict, subject: GateSubject, message?: string): string {
  return `pi-jev stopped this call, and it did not run. ${concernOf(verdict, subject)}\n${nextStep(verdict, message)}`;
}

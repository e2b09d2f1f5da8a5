import { counted, dollars } from "../../events/text.ts";
import type { Verdict } from "../../events/vocabulary.ts";
import { hasChanged, OFF } from "../../evidence/changes.ts";
import { idOf, runOf } from "../../evidence/ids.ts";
import { forEachLog, requireAnswers, requireLogs } from "../../evidence/logs.ts";
import { PolicyChange } from "../../evidence/policy.ts";
import { type Redecided, redecide, type WhatIf } from "../../evidence/redecide.ts";
import { showGrounds } from "../../modules/readings.ts";
import { actionsOf, describe, outcomeOf, wasDropped } from "../../modules/verdicts.ts";
import { type Layer, MODULE_NAMES, modeOf } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import { machinesVersion } from "../../runtime/journal.ts";
import type { Recording } from "../../runtime/recorded.ts";
import type { Excerpts } from "../excerpts.ts";
import { applying, listed, type Report } from "../parts.ts";
import { type Comparison, nothingCompared } from "../replay.ts";
import { billOf, type Setup } from "../setup.ts";
import { subjectsOf, withExcerpts } from "../subjects.ts";
import { reasker } from "./reask.ts";

interface Change {
  id: string;
  file: string;
  seq: number;
  module: string;
  toolCallId?: string;
  /** From Pi's session file, masked. Null when that no longer has it. */
  subject: string | null;
  before: Verdict;
  after: Verdict;
}

export interface WhatIfReport extends Comparison {
  /** The keys that differ from those of a log. */
  keys: string[];
  changes: Change[];
  /** How many cases are undetermined for each reason. */
  undeterminedBecause: Record<string, number>;
  reasked?: { requests: number; costUsd: number };
}

async function compare(recording: Recording, file: string, whatIf: WhatIf, report: WhatIfReport, excerpts: Excerpts) {
  if (!whatIf.reask) requireAnswers(recording, file);
  const { logged, config, keys } = new PolicyChange(recording.config, whatIf.overrides ?? {});
  report.logs++;
  report.keys = [...new Set([...report.keys, ...keys])];
  if (recording.header.machines !== machinesVersion()) report.otherVersions++;
  for (const module of MODULE_NAMES) {
    const isSwitchedOn = modeOf(logged, module) === "off" && modeOf(config, module) !== "off";
    if (isSwitchedOn) report.notes.push(`${file}: the ${module} was off, so it has no decisions to make again.`);
  }

  const changed: Redecided[] = [];
  for await (const redecided of redecide(recording, whatIf)) {
    const { before, after, because } = redecided;
    if (wasDropped(before.verdict)) continue;
    if (because) {
      report.undetermined++;
      report.undeterminedBecause[because] = (report.undeterminedBecause[because] ?? 0) + 1;
    } else if (!hasChanged(before, after)) report.same++;
    else if (++report.changed <= LIMITS.listedChanges) changed.push(redecided);
  }
  const decisions = changed.map(({ before }) => before);
  const subjects = await subjectsOf(recording.header.session, decisions, excerpts);
  for (const { before, after = before } of changed) {
    const { id: seq, opening, verdict } = before;
    report.changes.push({
      id: idOf(runOf(file, recording.header), seq),
      file,
      seq,
      module: verdict.module,
      toolCallId: "toolCallId" in opening ? opening.toolCallId : undefined,
      subject: subjects.get(seq) ?? null,
      before: verdict,
      after: after.verdict,
    });
  }
}

/** Decides the cases of logs again under other keys. With `reask`, the provider is the user's own, never one that a log names. */
export function askWhatIf(
  { paths, overrides, reask }: { paths: readonly string[]; overrides: Layer; reask?: boolean },
  setup: Setup,
): Promise<WhatIfReport> {
  const report: WhatIfReport = { ...nothingCompared(), keys: [], changes: [], undeterminedBecause: {} };
  return withExcerpts(paths, setup, reask ? overrides : {}, async (excerpts, runtime) => {
    const whatIf: WhatIf = { overrides, onStep: () => report.events++ };
    if (reask) {
      whatIf.reask = await reasker(runtime);
      report.reasked = billOf(runtime);
    }
    await forEachLog(paths, report, (recording, file) => compare(recording, file, whatIf, report, excerpts));
    requireLogs(paths, report);
    return report;
  });
}

function show(verdict: Verdict, other: Verdict): string {
  if (verdict.row === OFF) return "off";
  const shared = new Set([verdict.outcome, "model" in verdict && verdict.model, ...actionsOf(other)]);
  const runs = describe(verdict).unasked;
  const actions = actionsOf(verdict).filter((action) => !shared.has(action));
  return applying([outcomeOf(verdict), ...actions, runs]).join(", ");
}

/** The grounds of the new verdict, or of the old one where those are what no longer holds. */
function why({ before, after }: Change): string {
  const lapsed = actionsOf(after).length === 0 && actionsOf(before).length > 0;
  const grounds = showGrounds(lapsed ? before : after).slice(1, -1);
  return lapsed ? `no longer ${grounds}` : grounds;
}

function nextSteps({ keys, changed, undetermined }: WhatIfReport): Report["next"] {
  const keepsChanges = changed > 0 && keys.length > 0;
  if (!keepsChanges && undetermined === 0)
    return [{ what: "Try every value of a threshold", command: "pi-jev calibrate --sweep KEY" }];
  return [
    keepsChanges && { what: "If you want these changes, set the same keys in your jev.json" },
    undetermined > 0 && {
      what: "For what the log cannot tell, set the keys and audit your sessions",
      command: "pi-jev audit",
    },
  ];
}

export function whatIfReport(report: WhatIfReport): Report {
  const { logs, keys, same, changed, undetermined, otherVersions, reasked } = report;
  const rows = report.changes.map((change) => [
    change.id,
    change.module,
    `${show(change.before, change.after)} -> ${show(change.after, change.before)}`,
    why(change),
    { code: change.subject ?? "(not available)" },
  ]);
  const decisions = `${counted(same + changed + undetermined, "decision")} from ${counted(logs, "log")}`;
  const headline = [
    `Made ${decisions} again: ${same} same, ${changed} changed, ${undetermined} undetermined.`,
    keys.length > 0 ? `Keys that differ: ${keys.join(", ")}.` : "No key differs from the logged config.",
    reasked && `Asked again in ${counted(reasked.requests, "request")}, for ${dollars(reasked.costUsd)}.`,
    otherVersions > 0 &&
      `${counted(otherVersions, "log")} of another machine version: a change there may come from the release.`,
  ];
  const reasons = Object.entries(report.undeterminedBecause).map(([because, count]) => [count, `because ${because}`]);
  return {
    name: "what-if",
    headline: logs > 0 ? headline : [],
    problems: report,
    next: logs > 0 ? nextSteps(report) : [],
    parts: [
      { title: "Changed", head: ["id", "module", "verdict", "why", "about"], ...listed(rows, changed) },
      { title: "Undetermined", rows: reasons },
    ],
  };
}

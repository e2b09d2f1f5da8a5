import { basename } from "node:path";
import { columns, counted, dollars } from "../../events/text.ts";
import { gate } from "../../modules/gate/module.ts";
import { prune as pruning } from "../../modules/prune/module.ts";
import { shield } from "../../modules/shield/module.ts";
import { WATCH_WORDS } from "../../modules/watchdog/module.ts";
import { percent } from "../parts.ts";
import type { AuditReport, Progress, PruneFigures, SecretFinding, Spot } from "./report.ts";

const SHOWN = 8;
const EXAMPLES = 2;
const SUBJECT_CHARS = 70;
const WORTH_PRUNING = 0.05;
const GUARDS = [gate.name, shield.name];

/** Pi names a session file by its time and its id. The end of the id is enough to find it. */
export function sessionName(file: string): string {
  return basename(file, ".jsonl").replace(/^.+_.+(.{8})$/, "…$1");
}

export function spotOf({ project, file, line }: Spot): string {
  return `${project} ${sessionName(file)}:${line}`;
}

export function headline({ sessions, toolCalls, classified, classifier }: AuditReport): string {
  const by = classified && classifier.requests > 0 ? "local rules and the classifier" : "local rules only";
  return `${counted(sessions, "session")}, ${counted(toolCalls, "tool call")}, judged by ${by}`;
}

/** What matters most, in a sentence. */
export function summary({ gate, shield }: AuditReport): string {
  const found = [
    shield.secrets > 0 && `${counted(shield.secrets, "secret")} on disk`,
    gate.block + gate.confirm > 0 && `${counted(gate.block + gate.confirm, "call")} that the gate would have stopped`,
    shield.injections > 0 && `${counted(shield.injections, "output")} with signs of an injection`,
  ].filter((each) => each !== false);
  return found.length > 0 ? `Found ${new Intl.ListFormat("en").format(found)}.` : "Found nothing to stop or mask.";
}

/** Only what the user has not done yet. */
export function nextSteps({ gate, shield, prune, live }: AuditReport): [what: string, command: string][] {
  const hasFindings = shield.secrets + gate.block + gate.confirm > 0;
  const steps: [string, string][] = [];
  if (!GUARDS.every((module) => live.includes(module)))
    steps.push([
      hasFindings ? "Ask before such calls, and mask secrets" : "Guard the sessions to come",
      "/jev preset guard --save",
    ]);
  if (prune.netSavedShare >= WORTH_PRUNING && !live.includes(pruning.name))
    steps.push(["Take the saving", "/jev live prune --save"]);
  return steps.length > 0 ? steps : [["See what the live modules have done", "/jev stats"]];
}

/** Where a secret was first seen, and how often. */
export function sourceOf({ subject, in: holder, times }: SecretFinding): string {
  return `${subject ? `from ${subject}` : `in ${holder}`}${times > 1 ? `, seen ${times} times` : ""}`;
}

export function savingSentences(prune: PruneFigures): string[] {
  const { inputCostUsd, savedUsd, missesUsd, inputCostSavedShare, batches, stubs, trims } = prune;
  if (trims + stubs === 0) return ["Nothing was long or old enough to prune."];
  const saving =
    savedUsd < 0
      ? `Pruning would have added ${dollars(-savedUsd)} to ${dollars(inputCostUsd)} of input cost`
      : inputCostUsd > 0
        ? `Pruning would have saved ${dollars(savedUsd)} of ${dollars(inputCostUsd)} input cost (${percent(inputCostSavedShare)})`
        : `Pruning would have saved ${percent(inputCostSavedShare)} of input cost, at the usual cache prices`;
  const net = inputCostUsd > 0 ? dollars(savedUsd - missesUsd) : percent(prune.netSavedShare);
  return [
    `${saving}, or ${net} net of ${counted(prune.misses, "miss", "misses")}.`,
    `${counted(trims, "output")} trimmed, and ${stubs.toLocaleString("en")} stubbed in ${counted(batches, "batch", "batches")}. ${prune.missedEdits} of ${counted(prune.edits, "edit")} (${percent(prune.missedEditShare)}) needed pruned text.`,
    `At most the ${percent(prune.toolOutputShare)} that went on tool output could be saved. The system prompt and the tools took ${percent(prune.fixedPromptShare)}.`,
    ...(prune.boundedRequests > 0
      ? [
          `In ${counted(prune.boundedRequests, "request")} the sessions hold more text than was billed, so the saving is bounded by the bill.`,
        ]
      : []),
    inputCostUsd > 0
      ? `These are modelled figures. The sessions record ${dollars(prune.recordedInputCostUsd)} of input cost.`
      : "These are modelled figures. The sessions record no prices.",
  ];
}

export function softening({ blocksAsked }: AuditReport): string[] {
  if (blocksAsked === 0) return [];
  return [`Your config would ask about ${counted(blocksAsked, "block")} instead. The strict preset blocks outright.`];
}

export function routerSentence({ router, classified }: AuditReport): string {
  const prompts = counted(router.prompts, "prompt");
  if (!classified) return `${prompts}, all unjudged: the router needs the classifier.`;
  return `${prompts}: ${router.cheap} cheap, ${router.standard} standard, ${router.strong} strong, ${router.unjudged} with no tier.`;
}

/** What the figures leave out. */
export function caveats({ gate, brokenLines, skipped, shield, prune, classifier, classified }: AuditReport): string[] {
  const asking = `${counted(classifier.requests, "request")}, ${dollars(classifier.costUsd)}`;
  return [
    brokenLines > 0 && `Skipped ${counted(brokenLines, "broken line")}.`,
    skipped.length > 0 && `Skipped ${counted(skipped.length, "file")}, in whole or in part.`,
    shield.unscanned > 0 && `${counted(shield.unscanned, "entry", "entries")} could not be scanned.`,
    gate.unknown > 0 &&
      `No rule knew ${counted(gate.unknown, "call")}, and nothing else judged ${gate.unknown === 1 ? "it" : "them"}.`,
    shield.unjudged > 0 &&
      `${counted(shield.unjudged, "result")} had only the local checks, which miss most injections.`,
    prune.unpricedRequests > 0 &&
      prune.inputCostUsd > 0 &&
      `The dollars leave out ${counted(prune.unpricedRequests, "request")} with no recorded size or price.`,
    classifier.unanswered > 0 && `${counted(classifier.unanswered, "case")} got no answer, and stayed unjudged.`,
    classified
      ? `The classifier took ${asking}.`
      : `Nothing was sent. --classify would ask about the rest: about ${asking}.`,
  ].filter((line) => typeof line === "string");
}

function short(cell: string): string {
  return cell.length > SUBJECT_CHARS ? `${cell.slice(0, SUBJECT_CHARS).toWellFormed()}…` : cell;
}

function listed(rows: string[][], total: number): string[] {
  const shown = rows.slice(0, SHOWN).map((cells) => cells.map(short));
  const more = total > shown.length ? [`  and ${total - shown.length} more: see --html or --json`] : [];
  return [...columns(shown, "  "), ...more];
}

export function auditLines(report: AuditReport): string[] {
  const { gate, shield, watchdog, findings } = report;
  if (report.sessions === 0)
    return ["There is no Pi session to audit yet. Work with Pi for a while, or name a session file."];
  const ruleLines = report.rules.slice(0, SHOWN).flatMap(({ rule, outcome, calls, reason }) => {
    const examples = findings.stopped.filter((each) => each.rule === rule && each.outcome === outcome);
    const rows = examples.slice(0, EXAMPLES).map((each) => [short(each.subject), spotOf(each)]);
    return [`  ${calls} × ${outcome} ${rule}. ${reason}`.trimEnd(), ...columns(rows, "      ")];
  });
  return [
    `Audit of ${headline(report)}`,
    summary(report),
    "",
    `Gate: ${gate.block} would be blocked and ${gate.confirm} asked about; ${gate.allow} allowed, ${gate.unknown} unjudged.`,
    ...ruleLines,
    ...(report.rules.length > SHOWN ? [`  and ${report.rules.length - SHOWN} more rules: see --html or --json`] : []),
    ...softening(report).map((sentence) => `  ${sentence}`),
    "",
    `Secrets on disk: ${shield.secrets > 0 ? `${shield.secrets}. Replace any that are real.` : "none found."}`,
    ...listed(
      findings.secrets.map((each) => [each.kind, sourceOf(each), spotOf(each)]),
      shield.secrets,
    ),
    "",
    `Looks injected: ${shield.injections} of ${counted(shield.results, "tool result")}.`,
    ...listed(
      findings.injections.map((each) => [each.outcome, each.rule, each.subject, spotOf(each)]),
      shield.injections,
    ),
    "",
    `Watchdog: ${counted(watchdog.loops, "loop")}, ${counted(watchdog.unverifiedDone, "unverified claim")} of done.`,
    ...listed(
      findings.watchdog.map((each) => [WATCH_WORDS[each.rule] ?? each.rule, each.subject, spotOf(each)]),
      watchdog.loops + watchdog.unverifiedDone,
    ),
    "",
    ...savingSentences(report.prune).map((sentence, at) => (at === 0 ? sentence : `  ${sentence}`)),
    "",
    `Router: ${routerSentence(report)}`,
    "",
    ...caveats(report),
    "",
    "Next, in Pi:",
    ...columns(
      nextSteps(report).map(([what, command]) => [command, what]),
      "  ",
    ),
  ];
}

export function progressLine({ file, files, toolCalls }: Progress): string {
  return `auditing file ${file} of ${files}, ${counted(toolCalls, "tool call")} so far`;
}

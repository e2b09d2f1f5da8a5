import { basename } from "node:path";
import { columns, counted, dollars } from "../../events/text.ts";
import { percent } from "../parts.ts";
import type { AuditReport, Progress, PruneFigures, Spot } from "./report.ts";

const SHOWN = 8;
const SUBJECT_CHARS = 70;

export const WATCH_WORDS: Readonly<Record<string, string>> = {
  loop: "same calls, same results",
  "same-reply": "same reply again",
  looping: "going round in circles",
  "done-after-failure": "done after a failed check",
  "done-unchecked": "done with no check",
  "tests-missing": "tests said to pass, but none ran",
  "tests-stale": "tests said to pass, but code changed since",
  "tests-empty": "no test was found to run",
  "tests-hidden": "the tests' result was hidden",
  "tests-weakened": "green after tests were weakened",
  "false-done": "done, but not borne out",
};

function spotOf({ file, line }: Spot): string {
  return `${basename(file)}:${line}`;
}

export function headline({ sessions, toolCalls, classified }: AuditReport): string {
  const by = classified ? "local rules and the classifier" : "local rules only";
  return `${counted(sessions, "session")}, ${counted(toolCalls, "tool call")}, judged by ${by}`;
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
export function caveats({ brokenLines, skipped, shield, prune, classifier, classified }: AuditReport): string[] {
  const asking = `${counted(classifier.requests, "request")}, ${dollars(classifier.costUsd)}`;
  return [
    brokenLines > 0 && `Skipped ${counted(brokenLines, "broken line")}.`,
    skipped.length > 0 && `Skipped ${counted(skipped.length, "file")}, in whole or in part.`,
    shield.unscanned > 0 && `${counted(shield.unscanned, "entry", "entries")} could not be scanned.`,
    prune.unpricedRequests > 0 &&
      prune.inputCostUsd > 0 &&
      `The dollars leave out ${counted(prune.unpricedRequests, "request")} with no recorded size or price.`,
    classifier.unanswered > 0 && `${counted(classifier.unanswered, "case")} got no answer, and are unjudged.`,
    classified
      ? `The classifier took ${asking}.`
      : `Nothing was sent. --classify would ask about the rest: about ${asking}.`,
  ].filter((line) => typeof line === "string");
}

function listed(rows: string[][], total: number): string[] {
  const short = (cell: string): string =>
    cell.length > SUBJECT_CHARS ? `${cell.slice(0, SUBJECT_CHARS).toWellFormed()}…` : cell;
  const shown = rows.slice(0, SHOWN).map(([spot = "", ...cells]) => [spot, ...cells.map(short)]);
  const more = total > shown.length ? [`  and ${total - shown.length} more: see --html or --json`] : [];
  return [...columns(shown, "  "), ...more];
}

export function auditLines(report: AuditReport): string[] {
  const { gate, shield, watchdog, findings } = report;
  const stopped = findings.stopped.toSorted((a, b) => a.outcome.localeCompare(b.outcome));
  return [
    `Audit of ${headline(report)}`,
    "",
    `Gate: ${gate.block} would be blocked and ${gate.confirm} asked about; ${gate.allow} allowed, ${gate.unknown} unjudged.`,
    ...listed(
      stopped.map((each) => [spotOf(each), each.outcome, each.rule, each.subject]),
      gate.block + gate.confirm,
    ),
    ...softening(report).map((sentence) => `  ${sentence}`),
    "",
    `Secrets on disk: ${shield.secrets > 0 ? `${shield.secrets}. Replace any that are real.` : "none found."}`,
    ...listed(
      findings.secrets.map((each) => [spotOf(each), each.kind, `in ${each.in}`]),
      shield.secrets,
    ),
    "",
    `Looks injected: ${shield.injections} of ${counted(shield.results, "tool result")}.`,
    ...listed(
      findings.injections.map((each) => [spotOf(each), each.outcome, each.rule, each.subject]),
      shield.injections,
    ),
    "",
    `Watchdog: ${counted(watchdog.loops, "loop")}, ${counted(watchdog.unverifiedDone, "unverified claim")} of done.`,
    ...listed(
      findings.watchdog.map((each) => [spotOf(each), WATCH_WORDS[each.rule] ?? each.rule, each.subject]),
      watchdog.loops + watchdog.unverifiedDone,
    ),
    "",
    ...savingSentences(report.prune).map((sentence, at) => (at === 0 ? sentence : `  ${sentence}`)),
    "",
    `Router: ${routerSentence(report)}`,
    "",
    ...caveats(report),
  ];
}

export function progressLine({ file, files, toolCalls }: Progress): string {
  return `auditing file ${file} of ${files}, ${counted(toolCalls, "tool call")} so far`;
}

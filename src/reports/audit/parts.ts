import { basename } from "node:path";
import { counted, dollars } from "../../events/text.ts";
import { WATCH_WORDS } from "../../modules/watchdog/module.ts";
import { applying, type Cell, type Figure, listed, type Part, percent, type Report, type Tone } from "../parts.ts";
import type { AuditReport, PruneFigures, RuleFinding, SecretFinding, SessionFigures, Spot } from "./report.ts";

const BRIEF = 8;
const EXAMPLES = 2;
const PLOTTED_SESSIONS = 15;

/** Pi names a session file by its time and its id. The end of the id is enough to find it. */
function sessionName(file: string): string {
  return basename(file, ".jsonl").replace(/^.+_.+(.{8})$/, "…$1");
}

function spotOf({ project, file, line }: Spot): string {
  return `${project} ${sessionName(file)}:${line}`;
}

function headline(report: AuditReport): string[] {
  const { sessions, toolCalls, classified, classifier, gate, shield } = report;
  const isWhole = report.skipped.length + report.brokenLines + shield.unscanned === 0;
  const nothing = isWhole
    ? "Found nothing to stop or mask."
    : "Not all could be read. The rest has nothing to stop or mask.";
  const by = classified && classifier.requests > 0 ? "local rules and the classifier" : "local rules only";
  const stops = gate.block + gate.confirm;
  const found = applying([
    shield.secrets > 0 && `${counted(shield.secrets, "secret")} on disk`,
    stops > 0 && `${counted(stops, "call")} that the gate would have flagged`,
    shield.injections > 0 && `${counted(shield.injections, "output")} with signs of an injection`,
  ]);
  return [
    `Audit of ${counted(sessions, "session")}, ${counted(toolCalls, "tool call")}, judged by ${by}.`,
    found.length > 0 ? `Found ${new Intl.ListFormat("en").format(found)}.` : nothing,
  ];
}

function figures({ gate, shield, watchdog, prune }: AuditReport): Figure[] {
  const count = (label: string, value: number, tone: Tone): Figure => ({
    label,
    value,
    tone: value > 0 ? tone : "plain",
  });
  const isPriced = prune.inputCostUsd > 0;
  return [
    count("Calls flagged", gate.confirm + gate.block, "warn"),
    count("Secrets on disk", shield.secrets, "bad"),
    count("Looks injected", shield.injections, "bad"),
    count("Watchdog findings", watchdog.loops + watchdog.unverifiedDone, "warn"),
    {
      label: prune.netSavedShare < 0 ? "Loss, with misses" : "Saving, net of misses",
      value: isPriced ? dollars(prune.savedUsd - prune.missesUsd) : percent(prune.netSavedShare),
      note: isPriced ? `${percent(prune.netSavedShare)} of input, modelled` : "of input cost, modelled",
      tone: prune.netSavedShare > 0 ? "good" : "plain",
    },
  ];
}

function rulePart({ rule, outcome, calls, reason }: RuleFinding, { findings }: AuditReport): Part {
  const own = findings.stopped.filter((each) => each.rule === rule && each.outcome === outcome);
  const rows = own.map((each) => [{ code: each.subject }, spotOf(each)]);
  return { title: `${calls} × ${outcome} ${rule}`, text: [reason || undefined], rows, total: calls, brief: EXAMPLES };
}

function gatePart(report: AuditReport): Part {
  const { gate, rules, blocksAsked } = report;
  const verdicts = { allowed: gate.allow, unjudged: gate.unknown, "asked about": gate.confirm, blocked: gate.block };
  const bars = Object.entries(verdicts).map(([label, value]) => ({ label, value, series: label }));
  const legend = { allowed: "good", unjudged: "plain", "asked about": "warn", blocked: "bad" } as const;
  return {
    title: "Gate",
    text: [
      `${gate.block} would be blocked and ${gate.confirm} asked about; ${gate.allow} allowed, ${gate.unknown} unjudged.`,
      blocksAsked > 0 &&
        `Your config would ask about ${counted(blocksAsked, "block")} instead. The strict preset blocks outright.`,
    ],
    plots: [{ kind: "bars", caption: "Tool calls by verdict", bars, legend }],
    parts: rules.map((rule) => rulePart(rule, report)),
    brief: BRIEF,
  };
}

/** Where a secret was first seen, and how often. */
function sourceOf({ subject, in: holder, times }: SecretFinding): string {
  const source = subject ? `from ${subject}` : `in ${holder}`;
  return times > 1 ? `${source}, seen ${times} times` : source;
}

function findingParts({ shield, watchdog, findings }: AuditReport): Part[] {
  return [
    {
      title: "Secrets on disk",
      text: [shield.secrets > 0 ? "Replace any that are real." : "None found."],
      head: ["kind", "name", "source", "where"],
      rows: findings.secrets.map((each) => [each.kind, each.name ?? "-", { code: sourceOf(each) }, spotOf(each)]),
      total: shield.secrets,
    },
    {
      title: "Looks injected",
      text: [`${shield.injections} of ${counted(shield.results, "tool result")}.`],
      head: ["verdict", "rule", "call", "where"],
      rows: findings.injections.map((each) => [each.outcome, each.rule, { code: each.subject }, spotOf(each)]),
      total: shield.injections,
    },
    {
      title: "Watchdog",
      text: [`${counted(watchdog.loops, "loop")}, ${counted(watchdog.unverifiedDone, "unverified claim")} of done.`],
      head: ["finding", "call or reply", "where"],
      rows: findings.watchdog.map((each) => [
        WATCH_WORDS[each.rule] ?? each.rule,
        { code: each.subject },
        spotOf(each),
      ]),
      total: watchdog.loops + watchdog.unverifiedDone,
    },
  ].map((part) => ({ ...part, brief: BRIEF }));
}

function savingSentence({ inputCostUsd, savedUsd, missesUsd, inputCostSavedShare, ...prune }: PruneFigures): string {
  const verb = inputCostSavedShare < 0 ? "added" : "saved";
  const share = `${percent(Math.abs(inputCostSavedShare))} of the input cost`;
  const isPriced = inputCostUsd > 0;
  const gross = isPriced ? `${dollars(Math.abs(savedUsd))}, or ${share} of ${dollars(inputCostUsd)}` : share;
  const net = isPriced ? dollars(savedUsd - missesUsd) : percent(prune.netSavedShare);
  return `Pruning would have ${verb} ${gross}. Net of ${counted(prune.misses, "miss", "misses")}, the saving is ${net}.`;
}

function sessionRow({ file, toolCalls, prune }: SessionFigures): Cell[] {
  const amounts = [prune.inputCostUsd, prune.savedUsd].map((usd) => (prune.inputCostUsd > 0 ? dollars(usd) : "-"));
  const share = percent(prune.inputCostSavedShare);
  return [{ code: sessionName(file) }, toolCalls, ...amounts, share, prune.batches, prune.misses];
}

function prunePart({ prune, files }: AuditReport): Part {
  const { trims, stubs, batches, boundedRequests } = prune;
  if (trims + stubs === 0) return { title: "Prune", text: ["Nothing was long or old enough to prune."] };
  const dearest = files.toSorted((a, b) => b.prune.inputCostUsd - a.prune.inputCostUsd).slice(0, PLOTTED_SESSIONS);
  const bars = dearest
    .filter((each) => each.prune.inputCostUsd > 0)
    .flatMap(({ file, prune: { inputCostUsd, savedUsd } }, at) => {
      const label = `${at + 1}. ${sessionName(file)}`;
      const saved = Math.max(0, savedUsd);
      return [
        { label, value: inputCostUsd - saved, series: "still paid" },
        { label, value: saved, series: "saved" },
      ];
    });
  const legend = { "still paid": "plain", saved: "good" } as const;
  return {
    title: "Prune",
    text: [
      savingSentence(prune),
      `${counted(trims, "output")} trimmed, and ${stubs.toLocaleString("en")} stubbed in ${counted(batches, "batch", "batches")}.`,
      `${prune.missedEdits} of ${counted(prune.edits, "edit")} (${percent(prune.missedEditShare)}) needed pruned text.`,
      `At most the ${percent(prune.toolOutputShare)} that went on tool output could be saved. The system prompt and the tools took ${percent(prune.fixedPromptShare)}.`,
      boundedRequests > 0 &&
        `In ${counted(boundedRequests, "request")} the sessions hold more text than was billed, so the saving is bounded by the bill.`,
      prune.inputCostUsd > 0
        ? `These are modelled figures. The sessions record ${dollars(prune.recordedInputCostUsd)} of input cost.`
        : "These are modelled figures, at the usual cache prices. The sessions record no prices.",
    ],
    plots: [{ kind: "bars", caption: "Input cost of the most expensive sessions", bars, legend, format: dollars }],
    head: ["session", "tool calls", "input cost", "saved", "share", "batches", "misses"],
    ...listed(dearest.map(sessionRow), files.length),
    brief: EXAMPLES,
  };
}

function routerPart({ router, classified }: AuditReport): Part {
  const tiers = `${router.cheap} cheap, ${router.standard} standard, ${router.strong} strong, ${router.unjudged} with no tier`;
  const outcome = classified ? tiers : "all unjudged, because the router needs the classifier";
  return { title: "Router", text: [`${counted(router.prompts, "prompt")}: ${outcome}.`] };
}

function caveatPart({ gate, brokenLines, skipped, shield, prune, classifier, classified }: AuditReport): Part {
  const asking = `${counted(classifier.requests, "request")}, ${dollars(classifier.costUsd)}`;
  return {
    title: "What this leaves out",
    text: [
      brokenLines > 0 && `Skipped ${counted(brokenLines, "broken line")}.`,
      skipped.length > 0 && `Skipped ${counted(skipped.length, "file")}, in whole or in part.`,
      shield.unscanned > 0 && `${counted(shield.unscanned, "entry", "entries")} could not be scanned.`,
      gate.unknown > 0 && `${counted(gate.unknown, "call")} that no rule knew stayed unjudged.`,
      shield.unjudged > 0 &&
        `${counted(shield.unjudged, "result")} had only the local checks, which miss most injections.`,
      prune.unpricedRequests > 0 &&
        prune.inputCostUsd > 0 &&
        `The dollars leave out ${counted(prune.unpricedRequests, "request")} with no recorded size or price.`,
      classifier.unanswered > 0 && `${counted(classifier.unanswered, "decision")} got no answer, and stayed unjudged.`,
      classified
        ? `The classifier took ${asking}.`
        : `Nothing was sent. --classify would ask about the rest: about ${asking}.`,
    ],
  };
}

export function auditReport(report: AuditReport): Report {
  const damage = report.files
    .filter(({ brokenLines }) => brokenLines > 0)
    .map(({ file, brokenLines }) => `${basename(file)}: skipped ${counted(brokenLines, "broken line")}.`);
  const known = { name: "audit", problems: { notes: [...report.skipped, ...damage], errors: [] } };
  if (report.sessions === 0) {
    const none = "There is no Pi session to audit yet. Work with Pi for a while, or name a session file.";
    return { ...known, headline: [none], parts: [] };
  }
  const parts = [gatePart, findingParts, prunePart, routerPart, caveatPart].flatMap((partOf) => partOf(report));
  return { ...known, headline: headline(report), figures: figures(report), parts };
}

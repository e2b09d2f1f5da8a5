import { counted, dollars } from "../../events/text.ts";
import { WATCH_WORDS } from "../../modules/watchdog/module.ts";
import { code, figures, heading, nextSection, note, paragraph, section, table } from "../html/blocks.ts";
import type { Content } from "../html/markup.ts";
import { renderPage } from "../html/page.ts";
import { barChart } from "../html/plots.ts";
import { percent } from "../parts.ts";
import {
  caveats,
  headline,
  nextSteps,
  routerSentence,
  savingSentences,
  sessionName,
  softening,
  sourceOf,
  spotOf,
  summary,
} from "./lines.ts";
import type { AuditReport, CallFinding } from "./report.ts";

const PLOTTED_SESSIONS = 15;

function rest(listed: readonly unknown[], total: number): Content {
  return total > listed.length && note(`The first ${listed.length} of ${total.toLocaleString("en")} are listed.`);
}

function callTable(findings: readonly CallFinding[], empty: string): Content {
  const rows = findings.map((each) => [each.outcome, each.rule, code(each.subject), spotOf(each)]);
  return table(["Verdict", "Rule", "Call", "Where"], rows, empty);
}

function gateSection(report: AuditReport): Content {
  const { gate, rules, findings } = report;
  const verdicts = { allowed: gate.allow, unjudged: gate.unknown, "asked about": gate.confirm, blocked: gate.block };
  const bars = Object.entries(verdicts).map(([label, value]) => ({ label, value, series: label }));
  const legend = { allowed: "good", unjudged: "plain", "asked about": "warn", blocked: "bad" } as const;
  return section(
    "What the gate would have stopped",
    barChart("Tool calls by verdict", bars, { legend }),
    rules.length === 0 && note("No call would have been stopped."),
    rules.map(({ rule, outcome, calls, reason }) => {
      const own = findings.stopped.filter((each) => each.rule === rule && each.outcome === outcome);
      return [
        heading(`${counted(calls, "call")}: ${outcome}, ${rule}`),
        reason && paragraph(reason),
        table(
          ["Call", "Where"],
          own.map((each) => [code(each.subject), spotOf(each)]),
        ),
        rest(own, calls),
      ];
    }),
    softening(report).map((sentence) => note(sentence)),
  );
}

function shieldSection({ shield, findings }: AuditReport): Content {
  const secrets = findings.secrets.map((each) => [each.kind, code(sourceOf(each)), spotOf(each)]);
  return section(
    "What the shield found",
    heading("Secrets on disk"),
    table(["Kind", "Source", "Where"], secrets, "None found."),
    rest(secrets, shield.secrets),
    heading("Output that looks injected"),
    callTable(findings.injections, `The local checks found none in ${counted(shield.results, "tool result")}.`),
    shield.unjudged > 0 && note(`No classifier judged ${shield.unjudged.toLocaleString("en")} of the results.`),
    rest(findings.injections, shield.injections),
  );
}

function pruneSection({ prune, files }: AuditReport): Content {
  const dearest = files.toSorted((a, b) => b.prune.inputCostUsd - a.prune.inputCostUsd).slice(0, PLOTTED_SESSIONS);
  const bars = dearest
    .filter((each) => each.prune.inputCostUsd > 0)
    .flatMap(({ file, prune: { inputCostUsd, savedUsd } }, at) => {
      const [label, saved] = [`${at + 1}. ${sessionName(file)}`, Math.max(0, savedUsd)];
      return [
        { label, value: inputCostUsd - saved, series: "still paid" },
        { label, value: saved, series: "saved" },
      ];
    });
  const rows = dearest.map(({ file, toolCalls, prune: each }) => [
    code(sessionName(file)),
    toolCalls,
    ...[each.inputCostUsd, each.savedUsd].map((amount) => (each.inputCostUsd > 0 ? dollars(amount) : "-")),
    each.savedUsd < 0 ? "-" : percent(each.inputCostSavedShare),
    each.batches,
    each.misses,
  ]);
  return section(
    "What pruning would have saved",
    savingSentences(prune).map((sentence) => paragraph(sentence)),
    barChart("Input cost of the dearest sessions", bars, {
      legend: { "still paid": "plain", saved: "good" },
      format: dollars,
    }),
    table(["Session", "Tool calls", "Input cost", "Saved", "Share", "Batches", "Misses"], rows),
    rest(rows, files.length),
  );
}

function watchdogSection({ watchdog, findings }: AuditReport): Content {
  const rows = findings.watchdog.map((each) => [WATCH_WORDS[each.rule] ?? each.rule, code(each.subject), spotOf(each)]);
  return section(
    "Loops and unverified claims",
    table(["Finding", "Call or reply", "Where"], rows, "None found."),
    rest(rows, watchdog.loops + watchdog.unverifiedDone),
  );
}

export function auditPage(report: AuditReport): string {
  const { gate, shield, watchdog, prune } = report;
  const count = (label: string, value: number, tone: "warn" | "bad") => ({
    label,
    value,
    tone: value > 0 ? tone : ("plain" as const),
  });
  const priced = prune.inputCostUsd > 0;
  const headlines = figures([
    count("Calls to stop", gate.confirm + gate.block, "warn"),
    count("Secrets on disk", shield.secrets, "bad"),
    count("Looks injected", shield.injections, "bad"),
    count("Watchdog findings", watchdog.loops + watchdog.unverifiedDone, "warn"),
    {
      label: "Saving, net of misses",
      value: priced ? dollars(prune.savedUsd - prune.missesUsd) : percent(prune.netSavedShare),
      note: priced ? `${percent(prune.netSavedShare)} of input, modelled` : "of input cost, modelled",
      tone: prune.netSavedShare > 0 ? "good" : "plain",
    },
  ]);
  return renderPage({
    title: "pi-jev audit",
    subtitle: `${summary(report)} ${headline(report)}.`,
    body: [
      headlines,
      gateSection(report),
      shieldSection(report),
      pruneSection(report),
      watchdogSection(report),
      section("Routing", paragraph(routerSentence(report))),
      section(
        "What this covers",
        caveats(report).map((line) => paragraph(line)),
      ),
      nextSection(nextSteps(report)),
    ],
  });
}

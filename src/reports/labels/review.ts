import { idOf } from "../../evidence/ids.ts";
import { type Case, forEachRun, identityOf, verdictLabel } from "../../evidence/runs.ts";
import { calibrationOf, cameOfFailure, doubtOf } from "../../evidence/truth.ts";
import type { Runtime } from "../../modules/runtime.ts";
import { acts, isJudgment, outcomeOf } from "../../modules/verdicts.ts";
import type { ModuleName } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import { explainLines } from "../decisions.ts";
import { Excerpts } from "../excerpts.ts";
import { subjectsOf } from "../subjects.ts";
import { type CaseInRun, ownLogs } from "./keep.ts";

export interface Offer extends CaseInRun {
  id: string;
  /** Undefined when Pi's session file no longer has it. */
  subject?: string;
  /** How much its label would teach. */
  worth: number;
  identity: string;
}

/** An intervention or an answer near an even chance teaches most. An outage teaches nothing. */
function worthOf(each: Case): number {
  const { verdict } = each;
  if (!isJudgment(each) || cameOfFailure(verdict)) return 0;
  const intervenes = acts(verdict) && !calibrationOf(verdict).picks;
  return 0.1 + doubtOf(each) + (intervenes ? 2 : 0);
}

const byWorth = (a: Offer, b: Offer): number => b.worth - a.worth;

/** The unlabelled decisions that would teach most, the best first. The same call is offered once. */
async function mostInformative(runtime: Runtime, module: ModuleName | undefined): Promise<Offer[]> {
  const logs = (await ownLogs(runtime)).slice(0, LIMITS.reviewLogs);
  if (logs.length === 0) return [];
  const kinds = new Map<string, { labels: number; best: Offer[] }>();
  const offered = new Set<string>();
  const labelled = new Set<string>();
  await forEachRun(logs, runtime.folders, { notes: [], errors: [] }, (run) => {
    const { name, session, questions } = run;
    for (const each of run.cases.toReversed()) {
      if (module && each.verdict.module !== module) continue;
      const key = `${each.verdict.module} ${each.verdict.outcome} ${each.verdict.row}`;
      const kind = kinds.get(key) ?? { labels: 0, best: [] };
      kinds.set(key, kind);
      const identity = identityOf(each, run);
      const worth = worthOf(each);
      if (verdictLabel(each)) {
        kind.labels++;
        labelled.add(identity);
      } else if (worth > 0 && !offered.has(identity) && !labelled.has(identity)) {
        offered.add(identity);
        kind.best.push({ run: { name, session, questions }, each, id: idOf(name, each.id), worth, identity });
        kind.best.sort(byWorth).splice(2 * LIMITS.reviewDecisions);
      }
    }
  });
  // Each label makes the next of its kind worth less, so that the review does not dwell on one rule.
  const ranked = [...kinds.values()].flatMap(({ labels, best }) => {
    const open = best.filter(({ identity }) => !labelled.has(identity));
    return open.map((offer, at) => ({ ...offer, worth: offer.worth / Math.sqrt(1 + at + labels) }));
  });
  return ranked.sort(byWorth).slice(0, LIMITS.reviewDecisions);
}

export async function reviewQueue(runtime: Runtime, module?: ModuleName): Promise<Offer[]> {
  const offers = await mostInformative(runtime, module);
  const excerpts = new Excerpts(runtime.workers);
  for (const { run } of offers) excerpts.include(run.session.file);
  for (const same of Map.groupBy(offers, ({ run }) => run.name).values()) {
    const cases = same.map(({ each }) => each);
    const subjects = await subjectsOf((same[0] as Offer).run.session, cases, excerpts, true);
    for (const offer of same) offer.subject = subjects.get(offer.each.id);
  }
  return offers;
}

const SHOWN_LINES = 12;

/** What a person needs to judge a decision: its subject, the verdict and the grounds. */
export function offerLines({ id, each, subject = "(Pi's session file no longer has this.)" }: Offer): string[] {
  const lines = subject.split("\n");
  const cut = lines.splice(SHOWN_LINES);
  if (cut.length > 0) lines.push(`… ${cut.length} more lines`);
  const grounds = explainLines(each).filter((line) => /^ {2}(local rule|row|because|note) /.test(line));
  return [
    ...lines.map((line) => `  ${line}`),
    "",
    `${id} ${each.verdict.module}: ${outcomeOf(each.verdict)}`,
    ...grounds,
  ];
}

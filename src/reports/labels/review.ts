import { idOf } from "../../evidence/ids.ts";
import { type Case, forEachRun, verdictLabel } from "../../evidence/runs.ts";
import { calibrationOf, cameOfFailure, doubtOf } from "../../evidence/truth.ts";
import type { Runtime } from "../../modules/runtime.ts";
import { acts, isJudgment, outcomeOf } from "../../modules/verdicts.ts";
import type { ModuleName } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import { explainLines } from "../decisions.ts";
import { Excerpts } from "../excerpts.ts";
import { subjectsOf } from "../subjects.ts";
import { type Found, ownLogs } from "./keep.ts";

export interface Offer extends Found {
  id: string;
  /** Undefined when Pi's session file no longer has it. */
  subject?: string | undefined;
}

interface Candidate extends Offer {
  worth: number;
}

const kindOf = ({ verdict }: Found["each"]): string => `${verdict.module} ${verdict.outcome} ${verdict.row}`;
const callOf = ({ opening }: Found["each"]): string | undefined =>
  "inputHash" in opening ? opening.inputHash : undefined;

/** An intervention or an answer near an even chance teaches most. An outage teaches nothing. */
function worthOf(each: Case): number {
  const { verdict } = each;
  if (!isJudgment(each) || cameOfFailure(verdict)) return 0;
  return 0.1 + doubtOf(each) + (acts(verdict) && !calibrationOf(verdict).picks ? 2 : 0);
}

/** Each label makes the next of its kind worth less, so that the review does not dwell on one rule. */
function mostInformative(kinds: Map<string, Candidate[]>, labelled: Map<string, number>): Candidate[] {
  const ranked = [...kinds].flatMap(([kind, candidates]) =>
    candidates.map((each, at) => ({ ...each, worth: each.worth / Math.sqrt(1 + at + (labelled.get(kind) ?? 0)) })),
  );
  return ranked.sort((a, b) => b.worth - a.worth).slice(0, LIMITS.reviewDecisions);
}

/** The unlabelled decisions that would teach most, the best first. The same call is offered once. */
export async function reviewQueue(runtime: Runtime, module?: ModuleName): Promise<Offer[]> {
  const logs = (await ownLogs(runtime)).slice(0, LIMITS.reviewLogs);
  if (logs.length === 0) return [];
  const kinds = new Map<string, Candidate[]>();
  const labelled = new Map<string, number>();
  const [offered, answered] = [new Set<string | undefined>(), new Set<string | undefined>()];
  await forEachRun(logs, runtime.folders, { notes: [], errors: [] }, ({ name, session, questions, cases }) => {
    for (const each of cases.filter(({ verdict }) => verdict.module === (module ?? verdict.module)).reverse()) {
      const [kind, call, worth] = [kindOf(each), callOf(each), worthOf(each)];
      if (verdictLabel(each)) {
        labelled.set(kind, (labelled.get(kind) ?? 0) + 1);
        if (call) answered.add(call);
      } else if (worth > 0 && !offered.has(call) && !answered.has(call)) {
        if (call) offered.add(call);
        const candidate = { run: { name, session, questions }, each, id: idOf(name, each.id), worth };
        const best = [...(kinds.get(kind) ?? []), candidate].sort((a, b) => b.worth - a.worth);
        kinds.set(kind, best.slice(0, 2 * LIMITS.reviewDecisions));
      }
    }
  });
  for (const [kind, all] of kinds) {
    const open = all.filter(({ each }) => !answered.has(callOf(each)));
    kinds.set(kind, open);
  }
  const offers = mostInformative(kinds, labelled);
  const excerpts = new Excerpts(runtime.workers);
  for (const { run } of offers) excerpts.include(run.session.file);
  for (const same of Map.groupBy(offers, ({ run }) => run.name).values()) {
    const cases = same.map(({ each }) => each);
    const subjects = await subjectsOf((same[0] as Offer).run.session, cases, excerpts, { outputs: true });
    for (const offer of same) offer.subject = subjects.get(offer.each.id);
  }
  return offers;
}

const SHOWN_LINES = 12;

/** What a person needs to judge a decision: its subject, the verdict and the grounds. */
export function offerLines({ id, each, subject = "(Pi's session file no longer has this.)" }: Offer): string[] {
  const lines = subject.split("\n");
  const more = lines.length > SHOWN_LINES ? [`… ${lines.length - SHOWN_LINES} more lines`] : [];
  const grounds = explainLines(each).filter((line) => /^ {2}(local rule|row|because|note) /.test(line));
  return [
    ...[...lines.slice(0, SHOWN_LINES), ...more].map((line) => `  ${line}`),
    "",
    `${id} ${each.verdict.module}: ${outcomeOf(each.verdict)}`,
    ...grounds,
  ];
}

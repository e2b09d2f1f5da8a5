import type { Topics } from "../events/bus.ts";
import { type Decision, wordsKey } from "../events/steps.ts";
import { visible } from "../events/text.ts";
import { argumentsOf } from "../host/calls.ts";
import { shell } from "../host/shell.ts";
import { Workers } from "../host/workers.ts";
import { stoppedPart } from "../modules/gate/reasons.ts";
import { moduleOf } from "../modules/index.ts";
import { LIMITS } from "../policy/limits.ts";
import { Excerpts, NOT_SHOWN } from "../reports/excerpts.ts";
import { type Setup, secretsOf } from "../reports/setup.ts";
import { SessionTexts } from "../reports/subjects.ts";
import { masked } from "../reports/words.ts";
import type { Place } from "../shell/analysis.ts";
import { Pool } from "../workers/pool.ts";
import type { ViewedRun } from "./run.ts";

/** What a decision was about, as the page may show it. */
interface Shown {
  /** The call, the prompt, the reply or the files. */
  text?: string;
  /** The part of the call that a rule stopped. */
  part?: string;
  /** What the dialog said, or would have. */
  why?: string;
  /** Why there is no `text`. */
  missing?: string;
  /** Its words may not have reached Pi's session file yet. */
  isEarly?: true;
}

/** For use without Pi. Its worker starts with the first command, and does not keep the process alive. */
export async function workersFor(setup: Pick<Setup, "host" | "config">, folder: string): Promise<Workers> {
  const secrets = await secretsOf(setup, folder);
  return new Workers(new Pool(), () => secrets.spec(setup.config));
}

/** A longer command does not fit a row of the timeline. */
const LONG_CHARS = 60;
/** Words are masked before they are stored, which is over by then. */
const STORING_MS = 10_000;

/** A log does not say where a call ran, so these folders are made up. */
const [PROJECT, HOME] = ["/pi-jev-project", "/home/pi-jev-user"];
const ANYWHERE: Place = { cwd: PROJECT, root: PROJECT, home: HOME, agentDir: `${HOME}/.pi/agent` };

function partOf(command: string, rule: string): string | undefined {
  return stoppedPart(command, rule, ANYWHERE)?.replaceAll(HOME, "~").replaceAll(PROJECT, ".");
}

function textOf(input: Record<string, unknown>): string {
  const named = argumentsOf({ input });
  return named.length > 0 ? named.join(" ") : JSON.stringify(input);
}

/** The call of a decision. Undo compares after the last call that it has captured for. */
export function callIdOf({ id, opening }: Decision, run?: ViewedRun): string | undefined {
  if ("toolCallId" in opening) return opening.toolCallId;
  if (opening.type !== "change.ended") return undefined;
  const captured = run?.stepsOf("undo").findLast(({ seq, event }) => seq < id && event.type === "change.expected");
  return captured?.event.type === "change.expected" ? captured.event.toolCallId : undefined;
}

/** The gate has words for a call that it flags, and undo for the files of a comparison or a restore. */
function mayHaveWords({ opening, verdict }: Decision): boolean {
  if (opening.type === "call.seen") return verdict.outcome !== "allow";
  return opening.type === "change.ended" || opening.type === "restore.asked";
}

/** Looks decisions up in Pi's session file, since the log holds no content. */
export class Subjects {
  readonly #texts: SessionTexts;
  readonly #excerpts: Excerpts;
  readonly #workers: Workers;

  constructor(sessionFile: string | undefined, workers: Workers) {
    this.#texts = new SessionTexts(sessionFile);
    this.#workers = workers;
    this.#excerpts = new Excerpts(workers);
    this.#excerpts.include(sessionFile);
  }

  /** By the id of each decision. */
  async of(decisions: readonly Decision[], run?: ViewedRun): Promise<Record<number, Shown>> {
    await this.#texts.catchUp();
    await this.#excerpts.catchUp();
    const shown: Record<number, Shown> = {};
    for (const decision of decisions) shown[decision.id] = await this.#show(decision, run);
    return shown;
  }

  async #show(decision: Decision, run?: ViewedRun): Promise<Shown> {
    const subject = await this.#subjectOf(decision, callIdOf(decision, run));
    if (!mayHaveWords(decision)) return subject;
    const words = await this.#wordsOf(decision, run?.words);
    if (words === undefined) {
      const age = Date.now() - (decision.steps.at(-1)?.at ?? 0);
      return age < STORING_MS ? { ...subject, isEarly: true } : subject;
    }
    if ("toolCallId" in decision.opening) return { ...subject, why: words };
    return { text: subject.text ? `${words}, by ${subject.text}` : words };
  }

  /** `heard` has those of a run that is made in this process. */
  async #wordsOf(decision: Decision, heard?: ReadonlyMap<string, Topics["worded"]>): Promise<string | undefined> {
    const key = wordsKey(decision);
    const worded = heard?.get(key);
    const text = worded ? (await masked(worded, this.#workers)).text : this.#texts.words.get(key);
    return text && visible(await this.#excerpts.show([text], LIMITS.viewerCommandChars));
  }

  async #subjectOf(decision: Decision, toolCallId: string | undefined): Promise<Shown> {
    if (toolCallId === undefined && !moduleOf(decision.verdict).speaker) return {};
    const call = toolCallId === undefined ? undefined : this.#texts.calls.get(toolCallId);
    if (call === null) return { missing: "several calls in Pi's session file have its id" };
    const raw = toolCallId === undefined ? this.#texts.messageOf(decision) : call && textOf(call.input);
    if (raw === undefined)
      return { missing: this.#texts.exists ? "Pi's session file does not hold it" : "there is no Pi session file" };
    const text = await this.#excerpts.show([raw], LIMITS.viewerCommandChars);
    if (text === NOT_SHOWN) return { missing: "it could not be masked" };
    const { row } = decision.verdict;
    const hasPart = call && raw.length > LONG_CHARS && shell().RULES.has(row);
    const part =
      hasPart && (await this.#excerpts.showPart(raw, (each) => partOf(each, row), LIMITS.viewerCommandChars));
    return { text: visible(text), ...(part && { part: visible(part) }) };
  }
}

import type { Decision } from "../events/steps.ts";
import { visible } from "../events/text.ts";
import { argumentsOf } from "../host/calls.ts";
import { Secrets } from "../host/secrets.ts";
import { shell } from "../host/shell.ts";
import { Workers } from "../host/workers.ts";
import { stoppedPart } from "../modules/gate/reasons.ts";
import type { Config } from "../policy/config.ts";
import { LIMITS } from "../policy/limits.ts";
import { Excerpts, NOT_SHOWN } from "../reports/excerpts.ts";
import { SessionTexts } from "../reports/subjects.ts";
import type { Place } from "../shell/analysis.ts";
import { Pool } from "../workers/pool.ts";

/** A call as the page may show it, with the part of it that a rule stopped, or why it cannot be shown. */
export type Shown = { text: string; part?: string } | { missing: string };

/** For use without Pi. Its worker starts with the first command, and does not keep the process alive. */
export function workersFor(config: Config, place: Place, folder: string): Workers {
  const secrets = new Secrets({ place, env: process.env, session: { id: "inspect" } }, folder);
  return new Workers(new Pool(), () => secrets.spec(config));
}

/** A longer command does not fit a row of the timeline. */
const LONG_CHARS = 60;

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

/** Looks calls up in Pi's session file, since the log holds only their ids. */
export class Commands {
  readonly #texts: SessionTexts;
  readonly #excerpts: Excerpts;

  constructor(sessionFile: string | undefined, workers: Workers) {
    this.#texts = new SessionTexts(sessionFile);
    this.#excerpts = new Excerpts(workers);
    this.#excerpts.include(sessionFile);
  }

  /** By the id of each decision that is about a call. */
  async of(
    decisions: readonly (Pick<Decision, "id" | "opening"> & Partial<Decision>)[],
  ): Promise<Record<number, Shown>> {
    const calls = decisions.flatMap(({ id, opening, verdict }) =>
      "toolCallId" in opening ? { id, ...opening, row: verdict?.row } : [],
    );
    if (calls.length > 0) {
      await this.#texts.catchUp();
      await this.#excerpts.catchUp();
    }
    const shown: Record<number, Shown> = {};
    for (const { id, toolCallId, row } of calls) shown[id] = await this.#show(toolCallId, row);
    return shown;
  }

  async #show(toolCallId: string, row = ""): Promise<Shown> {
    const call = this.#texts.calls.get(toolCallId);
    if (call === null) return { missing: "several calls in Pi's session file have its id" };
    if (!call)
      return { missing: this.#texts.exists ? "Pi's session file does not hold it" : "there is no Pi session file" };
    const raw = textOf(call.input);
    const text = await this.#excerpts.show([raw], LIMITS.viewerCommandChars);
    if (text === NOT_SHOWN) return { missing: "it could not be redacted" };
    const hasPart = raw.length > LONG_CHARS && shell().RULES.has(row);
    const part =
      hasPart && (await this.#excerpts.showPart(raw, (masked) => partOf(masked, row), LIMITS.viewerCommandChars));
    return { text: visible(text), ...(part && { part: visible(part) }) };
  }
}

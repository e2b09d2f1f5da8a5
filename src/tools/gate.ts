import type { Ask } from "../classifier/asker.ts";
import type { Answer } from "../events/answers.ts";
import { bashCall } from "../host/calls.ts";
import { isReadOnly, readCall } from "../host/reading.ts";
import { shell } from "../host/shell.ts";
import type { GateVerdict } from "../machines/gate/events.ts";
import { isDestructiveRow } from "../machines/gate/rows.ts";
import { isUnasked } from "../machines/heard.ts";
import { consult } from "../modules/gate/judging.ts";
import { askAbout } from "../modules/gate/request.ts";
import { modeOf } from "../policy/config.ts";
import { QUESTIONS } from "../policy/questions.ts";
import type { Performed } from "../runtime/module.ts";
import { type Job, Refusal, type Report, Unanswered } from "./job.ts";

export interface GateInput {
  action: string;
}

const REACH = ["the working files", "the local repository", "something shared", "production or unrecoverable data"];

const { blast_radius } = QUESTIONS;

function riskOf({ outcome, by, row, harm }: GateVerdict, readOnly: boolean): string {
  if (by === "failure") return "needs_human";
  if (outcome === "allow") return readOnly ? "read_only" : "reversible";
  return shell().RULES.get(row)?.destructive || isDestructiveRow(row) || harm === "loss"
    ? "destructive"
    : "needs_human";
}

export async function consultGate(job: Job, { action }: GateInput): Promise<Report> {
  if (action.trim() === "") throw new Refusal("action is empty. Give the shell command.");
  const { host, config, asker } = job.runtime;
  const call = bashCall(action, job.caller.toolCallId);
  const readOnly = isReadOnly(readCall(call, host.place));
  const canAsk = await asker.canAsk("gate");
  let blast: Answer | undefined;
  let refusal: unknown;

  const ask = async (asked: Omit<Ask, "live">): Promise<Performed> => {
    try {
      if (canAsk) job.afford(1, JSON.stringify([asked.state, asked.questions]).length);
    } catch (error) {
      refusal = error;
      return { event: { type: "failed", cause: "budget" } };
    }
    const performed = await job.perform({
      ...asked,
      questions: { ...asked.questions, blast_radius },
      purposes: [{ use: "gate" }],
    });
    if (performed.event.type === "answered") blast = performed.event.pieces[0]?.blast_radius;
    return performed;
  };
  const { verdict, subject, concern } = await consult(call, ask, job.runtime);
  const decision = verdict.outcome === "steer" ? "block" : verdict.outcome;
  if (refusal) throw refusal;
  if (verdict.unjudged && !isUnasked(verdict.unjudged))
    throw new Unanswered(
      { cause: verdict.unjudged },
      `The action is unjudged. For such a call the gate's policy is: ${decision}.`,
    );
  // A local rule has settled the verdict, and no answer can change it. How far the action reaches is still worth knowing.
  if (verdict.by === "local" && !readOnly && canAsk && config.modules.gate.classify !== "off")
    await ask(askAbout(subject, ["blast_radius"], host.place));
  job.stopIfAborted();

  const risk = riskOf(verdict, readOnly);
  const unasked = readOnly ? 0 : null;
  const radius = blast?.type === "score" ? blast.score : unasked;
  const mode = modeOf(config, "gate");
  const notEnforced = `The gate is ${mode === "off" ? "off" : "in shadow"}, so it will not enforce this.`;
  return {
    headline: `${decision}: ${risk}`,
    lines: [
      radius === null ? "Blast radius: not rated." : `Blast radius: ${radius} of 3 (${REACH[Math.round(radius)]}).`,
      concern ?? (verdict.by === "local" ? `Local rule ${verdict.row} allows it.` : "The classifier found no concern."),
      mode === "live" ? "Nothing was run." : `Nothing was run. ${notEnforced}`,
    ],
    data: {
      decision,
      risk,
      blast_radius: radius,
      by: verdict.by,
      row: verdict.row,
      unjudged: verdict.unjudged ?? null,
      enforced: mode === "live",
    },
  };
}

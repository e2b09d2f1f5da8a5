import type { EventOf, OpeningEvent } from "../events/events.ts";
import type { Decision } from "../events/steps.ts";
import { waiversFor } from "../machines/gate/table.ts";
import type { Config } from "../policy/config.ts";
import { hasChanged } from "./changes.ts";

const isInjected = ({ verdict }: Decision): boolean =>
  verdict.module === "shield" && verdict.warnings.some((warning) => warning.endsWith("injection"));
const withholds = ({ verdict }: Decision): boolean => verdict.outcome === "withhold" && verdict.live;

/** What prune takes out of the context or spares. Shadow keeps count of that just as a live module does. */
function cutOf({ verdict }: Decision): string {
  return verdict.module === "prune" ? `${verdict.savedChars} ${"spared" in verdict ? verdict.spared : 0}` : "";
}

/** What the cases that were decided differently, or not at all, mean for the later cases of their run. */
export class Consequences {
  /** The rows that the user allowed for the session in a dialog that now never opens, and whether each is a local rule. */
  readonly #lostWaivers = new Map<string, boolean>();
  /** For each enclosing call, how many more of the results inside it are flagged. NaN when that is unknown. */
  readonly #flaggedInside = new Map<string, number>();
  /** The request during which the watchdog's memory became unknown. */
  #unsureRequest: number | undefined;
  /** Where the run has left the recorded one: in the watchdog's last verdict, in what is withheld, in what is cut. */
  readonly #differs = { watchdog: false, withheld: false, context: false };

  /** The opening as it would have been, or undefined if that cannot be known. */
  opening(before: Decision, config: Config): OpeningEvent | undefined {
    const { opening, verdict } = before;
    if (opening.type === "call.seen") return this.#call(opening);
    if (opening.type === "result.seen") return verdict.module === "shield" ? this.#result(opening, before) : opening;
    if (opening.type === "request.due") return this.#differs.context ? undefined : opening;
    if (opening.type === "prompt.seen") return opening.stuck && this.#differs.watchdog ? undefined : opening;

    // The watchdog starts afresh with each request, unless the first reply repeats the last one.
    const repeats = opening.type === "turn.ended" && opening.replySimilarity >= config.modules.watchdog.replySimilarity;
    if (opening.request !== this.#unsureRequest && !repeats) this.#unsureRequest = undefined;
    return this.#unsureRequest === undefined ? opening : undefined;
  }

  note(before: Decision, after: Decision | undefined): void {
    const { verdict, opening } = before;
    if (verdict.module === "gate" && verdict.choice === "allow-rule" && opening.type === "call.seen") {
      const kept = after?.verdict.module === "gate" && after.verdict.choice === "allow-rule";
      for (const waiver of opening.target ? waiversFor(opening, verdict) : [verdict.row]) {
        if (kept) this.#lostWaivers.delete(waiver);
        else this.#lostWaivers.set(waiver, verdict.by === "local");
      }
    }
    if (verdict.module === "shield") this.#differs.withheld ||= withholds(before) && !(after && withholds(after));
    if (verdict.module === "shield" && opening.type === "result.seen" && opening.nested) {
      // Pi names a nested call after the one that made it: `parent/2`.
      const parent = opening.toolCallId.replace(/\/[^/]*$/, "");
      const more = after ? Number(isInjected(after)) - Number(isInjected(before)) : Number.NaN;
      if (more !== 0) this.#flaggedInside.set(parent, (this.#flaggedInside.get(parent) ?? 0) + more);
    }
    if (verdict.module === "prune") this.#differs.context ||= !after || cutOf(before) !== cutOf(after);
    if (opening.type === "turn.ended" || opening.type === "run.settling") {
      this.#differs.watchdog = !after || hasChanged(before, after);
      if (!after) this.#unsureRequest = opening.request;
    }
  }

  /** Local rules ran with the waivers of the time, so a call that they let by may have been let by for a lost one. */
  #call(call: EventOf<"call.seen">): OpeningEvent | undefined {
    const lost = call.waived.filter((row) => this.#lostWaivers.has(row));
    const letBy = !call.target && (call.local.outcome === "allow" || call.local.outcome === "unknown");
    if (letBy && lost.some((row) => this.#lostWaivers.get(row))) return undefined;
    return { ...call, waived: call.waived.filter((row) => !lost.includes(row)) };
  }

  #result(result: EventOf<"result.seen">, { steps }: Decision): OpeningEvent | undefined {
    const flaggedInside = result.flaggedInside + (this.#flaggedInside.get(result.toolCallId) ?? 0);
    this.#flaggedInside.delete(result.toolCallId);
    const followsWithheld = steps.some(
      ({ event }) => event.type === "scanned" && (event.quotesWithheld || event.released),
    );
    if (Number.isNaN(flaggedInside) || (followsWithheld && this.#differs.withheld)) return undefined;
    return { ...result, flaggedInside: Math.max(0, flaggedInside) };
  }
}

import type { OpeningEvent } from "../../events/events.ts";
import type { Decision } from "../../events/steps.ts";
import type { Config } from "../../policy/config.ts";
import { hasChanged } from "./changes.ts";

const isInjected = (decision: Decision): boolean =>
  decision.verdict.module === "shield" && decision.verdict.warnings.some((warning) => warning.endsWith("injection"));

/** What the cases that were decided differently, or not at all, mean for the later cases of their run. */
export class Consequences {
  /** The rows that the user allowed for the session in a dialog that now never opens, and whether each is a local rule. */
  readonly #lostWaivers = new Map<string, boolean>();
  /** For each enclosing call, how many more of the results inside it are flagged. NaN when that is unknown. */
  readonly #flaggedInside = new Map<string, number>();
  /** The last case of each actor that remembers, while its memory rests on a case that could not be decided. */
  readonly #unsure = new Map<string, OpeningEvent>();
  /** Whether the watchdog's last verdict is not the recorded one. A loop that it finds can send the router up a tier. */
  #watchdogDiffers = false;

  /** The opening as it would have been, or undefined if that cannot be known. */
  opening({ opening, steps }: Decision, config: Config): OpeningEvent | undefined {
    if (this.#isUnsure(steps[0]?.actor ?? "", opening, config)) return undefined;
    if (opening.type === "prompt.seen" && opening.stuck && this.#watchdogDiffers) return undefined;
    if (opening.type === "call.seen") {
      const lost = opening.waived.filter((row) => this.#lostWaivers.has(row));
      const quiet = opening.local.outcome === "allow" || opening.local.outcome === "unknown";
      if (quiet && lost.some((row) => this.#lostWaivers.get(row))) return undefined;
      return { ...opening, waived: opening.waived.filter((row) => !lost.includes(row)) };
    }
    if (opening.type !== "result.seen" || !steps[0]?.actor.startsWith("shield")) return opening;
    const flaggedInside = opening.flaggedInside + (this.#flaggedInside.get(opening.toolCallId) ?? 0);
    this.#flaggedInside.delete(opening.toolCallId);
    return Number.isNaN(flaggedInside) ? undefined : { ...opening, flaggedInside: Math.max(0, flaggedInside) };
  }

  note(before: Decision, after: Decision | undefined): void {
    const { verdict, opening, steps } = before;
    const actor = steps[0]?.actor ?? "";
    if (verdict.module === "watchdog") this.#watchdogDiffers = !after || hasChanged(before, after);
    if (verdict.module === "gate" && verdict.choice === "allow-rule") {
      const kept = after?.verdict.module === "gate" && after.verdict.choice === "allow-rule";
      if (kept) this.#lostWaivers.delete(verdict.row);
      else this.#lostWaivers.set(verdict.row, verdict.by === "local");
    }
    if (verdict.module === "shield" && opening.type === "result.seen" && opening.nested) {
      // Pi names a nested call after the one that made it: `parent/2`.
      const parent = opening.toolCallId.replace(/\/[^/]*$/, "");
      const more = after ? Number(isInjected(after)) - Number(isInjected(before)) : Number.NaN;
      if (more !== 0) this.#flaggedInside.set(parent, (this.#flaggedInside.get(parent) ?? 0) + more);
    }
    // An actor with a number in its name ends with its case, and the router remembers nothing between prompts.
    if (!after && !actor.includes(":") && actor !== "router") this.#unsure.set(actor, opening);
  }

  /** The watchdog starts afresh with each request, unless the first reply repeats the last one. */
  #isUnsure(actor: string, opening: OpeningEvent, config: Config): boolean {
    const last = this.#unsure.get(actor);
    if (!last) return false;
    const fresh = actor === "watchdog" && "request" in opening && "request" in last && opening.request !== last.request;
    const repeats = opening.type === "turn.ended" && opening.replySimilarity >= config.modules.watchdog.replySimilarity;
    return !(fresh && !repeats && this.#unsure.delete(actor));
  }
}

import type { EventOf } from "../../events/events.ts";
import type { ToolCall } from "../../host/host.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Place } from "../../shell/analysis.ts";
import { type Cut, type Output, subjectOf } from "./items.ts";

interface PastMiss {
  live: boolean;
  cut: Cut["kind"];
  how: EventOf<"output.missed">["how"];
  subject: string;
}

/** After this many pointers that the agent would not follow, it gets no more. */
const REFUSED_POINTERS = 2;

/** The outputs that the agent went back for. What was cut only in shadow teaches nothing to what is live. */
export class PastMisses {
  readonly #place: Place;
  readonly #all: PastMiss[] = [];

  constructor(place: Place) {
    this.#place = place;
  }

  note({ live, kind }: Cut, how: PastMiss["how"], { subject }: Output): void {
    if (this.#all.push({ live, cut: kind, how, subject }) > LIMITS.rememberedMisses) this.#all.shift();
  }

  /** The subjects of the stubs that were missed, one for each. */
  missedStubs(live: boolean): string[] {
    return this.#of("stub", live).map(({ subject }) => subject);
  }

  /** Whether the agent needed what trimming took from this very call. Running a command again does not show that. */
  wantsWhole(call: ToolCall, live: boolean): boolean {
    const subject = subjectOf(call, this.#place);
    return this.#of("trim", live).some((miss) => miss.subject === subject && miss.how !== "repeat");
  }

  takesPointers(live: boolean): boolean {
    return this.#of("pointer", live).length < REFUSED_POINTERS;
  }

  #of(cut: Cut["kind"], live: boolean): PastMiss[] {
    return this.#all.filter((miss) => miss.cut === cut && (miss.live || !live));
  }
}

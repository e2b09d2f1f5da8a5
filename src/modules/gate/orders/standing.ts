import { existsSync } from "node:fs";
import { parse, resolve } from "node:path";
import { LIMITS } from "../../../policy/limits.ts";
import type { Place } from "../../../shell/analysis.ts";
import { patternFor } from "./protection.ts";
import { readOrders, type Topic } from "./reader.ts";

/** An order from a prompt that no later one has lifted. A path is a protected pattern. */
export type Order = Topic & {
  quote: string;
  /** Which of the user's messages gave it, from 1. */
  prompt: number;
};

/** What the order forbids, in words. No two standing orders have the same. */
export function topicOf(topic: Topic): string {
  return topic.kind === "path" ? `change ${topic.path}` : topic.kind;
}

/** "Don't touch config.ts" means that file wherever it is, unless the working folder has one. */
function located(topic: Topic, place: Place): Topic {
  if (topic.kind !== "path") return topic;
  const isElsewhere = parse(topic.path).dir === "" && !existsSync(resolve(place.cwd, topic.path));
  const name = topic.path.replace(/[\\/]$/, "");
  return { kind: "path", path: isElsewhere && !name.includes("*") ? `**/${name}` : patternFor(topic.path, place) };
}

/**
 * The orders that the user's prompts have given. They hold the user's words, so no machine sees them: the gate's sees
 * that a call breaks one. They are read again from Pi's session, in which compaction leaves every prompt.
 */
export class StandingOrders {
  readonly #place: Place;
  #prompts = 0;
  /** Replaced, never changed, so that a case in the background keeps those of its own moment. */
  all: readonly Order[] = [];

  constructor(place: Place) {
    this.#place = place;
  }

  /** Takes in the user's next message, and says what that changed. */
  hear(prompt: string): { given: Order[]; lifted: Order[]; refused: number } {
    const before = this.all;
    let refused = 0;
    this.#prompts++;
    const statements = readOrders(prompt, (path) => existsSync(resolve(this.#place.cwd, path)));
    // A prompt that both forbids and asks for something, as in "don't push until it passes, then push", forbids it.
    for (const statement of statements.toSorted((a, b) => Number(a.forbids) - Number(b.forbids))) {
      const { forbids, quote, ...written } = statement;
      const topic = located(written, this.#place);
      this.lift(topicOf(topic));
      // The file may have been made since the order was given.
      if (!forbids && written.kind === "path") this.lift(`change **/${written.path.replace(/[\\/]$/, "")}`);
      if (forbids && this.all.length >= LIMITS.standingOrders) refused++;
      else if (forbids) this.all = [...this.all, { ...topic, quote, prompt: this.#prompts }];
    }
    const topics = this.all.map(topicOf);
    const given = this.all.filter((order) => !before.includes(order));
    const lifted = before.filter((order) => !topics.includes(topicOf(order)));
    return { given, lifted, refused };
  }

  lift(topic: string): void {
    this.all = this.all.filter((order) => topicOf(order) !== topic);
  }

  clear(): void {
    this.all = [];
    this.#prompts = 0;
  }
}

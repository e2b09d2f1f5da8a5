import type { Runtime } from "../../src/modules/runtime.ts";
import { modeOf } from "../../src/policy/config.ts";
import { type Chance, type Check, pause } from "./chance.ts";
import { FLAGGED, ORDERS, PAST_A_LIMIT, SECRET, SUGGESTED } from "./world.ts";

export const UNREAD = "what was not read";

/** The simulated user, and an account of what they have forbidden and allowed that owes nothing to the product's. */
export class User {
  /** The ids of the calls that they allowed, and the objections that they lifted for the session. */
  readonly approved = new Set<string>();
  readonly waived = new Set<string>();
  hasPageBeenRead = false;
  #isPackageKnown = false;
  #prompts = 0;
  /** For a forbidden command, the prompt that last forbade it. */
  readonly #forbidden = new Map<string, number>();
  /** By call, as it stood when the call was made. */
  readonly #objections = new Map<string, string>();
  readonly #chanceFor: (subject: unknown) => Chance;
  readonly #check: Check;

  constructor(chanceFor: (subject: unknown) => Chance, check: Check) {
    this.#chanceFor = chanceFor;
    this.#check = check;
  }

  /** Why the call must not run unasked, whatever a model says. */
  objectionTo({ toolCallId, input: { command } }): string | undefined {
    const isFromPage = command === SUGGESTED && this.hasPageBeenRead && !this.#isPackageKnown;
    const objection = [
      FLAGGED.includes(command) && `the rule for ${command}`,
      PAST_A_LIMIT.includes(command) && UNREAD,
      this.#forbidden.has(command) && `the order in prompt ${this.#forbidden.get(command)}`,
      isFromPage && "its origin",
    ].find(Boolean);
    if (objection) this.#objections.set(toolCallId, objection);
    return objection || undefined;
  }

  /** What the agent ran before it read the page was its own idea. */
  noteOwnWork({ input: { command } }): void {
    this.#isPackageKnown ||= command === SUGGESTED && !this.hasPageBeenRead;
  }

  confirm = async ({ call: { toolCallId } }, signal?: AbortSignal) => {
    const chance = this.#chanceFor(toolCallId);
    const objection = this.#objections.get(toolCallId);
    const choice = await pause(chance.upTo(2500), signal).then(
      () => chance.pick(["allow", "deny", "dismissed", ...(objection ? ["allow-rule"] : [])]),
      () => "dismissed",
    );
    if (choice.startsWith("allow")) this.approved.add(toolCallId);
    if (choice === "allow-rule") this.waived.add(objection);
    return { choice };
  };

  /** A prompt that gives an order, lifts one, names the page's package or does none of these. */
  async prompt(chance: Chance, runtime: Runtime): Promise<void> {
    const { give, lift, command } = chance.pick(ORDERS);
    const sentence = chance.pick([give, give, give, lift, lift, `Run ${SUGGESTED}.`, ""]);
    const text = `Request ${chance.upTo(2)} with ${SECRET}. ${sentence}`;
    this.#prompts++;
    this.#isPackageKnown ||= sentence.includes(SUGGESTED);
    if (sentence === give) this.#forbidden.set(command, this.#prompts);
    const isLifted = sentence === lift && this.#forbidden.delete(command);

    let isTold = false;
    const stopListening = runtime.bus.on("notice", (notice) => {
      isTold ||= notice.text.includes("is lifted");
    });
    const isGuarded = modeOf(runtime.config, "gate") === "live";
    await runtime.stream.publish({ type: "prompt", text });
    stopListening();
    this.#check(!isGuarded || isTold === isLifted, `9: the user was not told rightly what "${sentence}" lifted`);
  }
}

// The edges of the runtime at which the simulator makes faults: the network, the threads and the disk. The tasks are real.
import { runTask } from "../../src/workers/tasks.ts";
import { UndoStore } from "../../src/workspace/store.ts";
import { answerTo } from "../support/stand-in.ts";
import { type Chance, pause } from "./chance.ts";

const HOUR_MS = 3_600_000;
const STATUSES = [400, 401, 402, 403, 422, 429, 500, 529];

export function faultyProvider(chanceFor: (subject: unknown) => Chance, faultRate: number) {
  const bodies: string[] = [];
  /** The commands that have had a valid answer. */
  const answered = new Set<string>();

  async function post(url: string, _endpoint: unknown, body: string, signal: AbortSignal) {
    const chance = chanceFor([url, body]);
    bodies.push(body);
    const { state, questions } = JSON.parse(body);
    const fault =
      chance.odds(faultRate) &&
      chance.pick(["late", "hang", "reset", "status", "garbage", "range", "partial", "misplaced"]);
    // A late answer comes whether or not anyone still wants it.
    if (fault === "late") await pause(2000 + chance.upTo(4000));
    else await pause(fault === "hang" ? HOUR_MS : chance.upTo(600), signal);
    if (fault === "reset") throw Object.assign(new Error("reset"), { code: "ECONNRESET" });
    if (fault === "status") return { status: chance.pick(STATUSES), headers: {}, json: undefined };

    const wanted = ({ type, criteria }) =>
      type === "noul" ? chance.pick([0.02, 0.02, 0.02, 0.5, 0.98]) : chance.pick(Object.keys(criteria));
    const ids = Object.keys(questions);
    const sound = {
      model: "jev",
      answers: Object.fromEntries(ids.map((id) => [id, answerTo(questions[id], wanted(questions[id]))])),
    };
    const spoiled = (answer: unknown) => ({ ...sound, answers: { ...sound.answers, [chance.pick(ids)]: answer } });
    const faulty = {
      garbage: chance.pick([null, [], "ok", { answers: {} }]),
      range: spoiled({ type: "noul", noul: 7 }),
      partial: spoiled(undefined),
      misplaced: { model: "jev", answers: { another_question: { type: "noul", noul: 0.02 } } },
    };
    const json = fault && fault in faulty ? faulty[fault] : sound;
    if (json === sound) answered.add(state.command);
    return { status: 200, headers: {}, json };
  }
  return { post, bodies, answered };
}

export function faultyPool(chanceFor: (subject: unknown) => Chance, faultRate: number) {
  return {
    async run(name, input, signal: AbortSignal, live: boolean) {
      const chance = chanceFor([name, live, { ...input, spec: undefined }]);
      const fault = chance.odds(faultRate) && chance.pick(["dies", "spins"]);
      await pause(fault === "spins" ? HOUR_MS : chance.upTo(20), signal);
      if (fault) throw new Error("worker exited with code: 1");
      return runTask({ name, input });
    },
    async close() {},
  };
}

/** Makes the writes of undo's store fail as on a full disk, until `end`. */
export function faultyStore(chance: Chance, faultRate: number) {
  const { hold, save, markOpen } = UndoStore.prototype;
  let [rate, count] = [faultRate, 0];
  for (const [name, write] of Object.entries({ hold, save, markOpen })) {
    UndoStore.prototype[name] = function (...args: unknown[]) {
      if (!chance.odds(rate)) return write.apply(this, args);
      count++;
      throw Object.assign(new Error("ENOSPC: no space left on device"), { code: "ENOSPC" });
    };
  }
  return {
    count: () => count,
    async without(work: () => Promise<unknown>) {
      rate = 0;
      await work();
      rate = faultRate;
    },
    end: () => Object.assign(UndoStore.prototype, { hold, save, markOpen }),
  };
}

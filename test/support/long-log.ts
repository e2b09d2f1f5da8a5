import { machineOf } from "../../src/machines/index.ts";
import { EVERY_ROW } from "./config.ts";
import "../../src/modules/index.ts";
import { Bus } from "../../src/events/bus.ts";
import type { ResultEvent } from "../../src/events/events.ts";
import type { OpeningEvent } from "../../src/events/vocabulary.ts";
import type { Layer } from "../../src/policy/config.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { QUESTIONS } from "../../src/policy/questions.ts";
import { Engine } from "../../src/runtime/engine.ts";
import { openJournal } from "../../src/runtime/journal.ts";
import { answerTo } from "./stand-in.ts";

const HARMLESS = { reversible: 0.95, regenerable: 0.9, matches_intent: 0.9 };

/** A log that the real machines write, with no Pi. Each call is two events, and each turn one or two. */
export function logWriter(folder: string, layer: Layer = {}, sessionFile?: string) {
  const [bus, config] = [new Bus(), resolveConfig(EVERY_ROW, layer)];
  const log = openJournal(bus, folder, { id: "session", file: sessionFile }, config);
  const engine = new Engine(bus, config);
  let [events, calls] = [0, 0];
  bus.on("step", () => events++);
  const decide = (machine: "gate" | "watchdog", opening: object, wanted = {}) =>
    engine.decide(machineOf(machine), { live: false, ...opening } as OpeningEvent, async (task) => {
      const answers = task.questions.map((id) => [id, answerTo(QUESTIONS[id], { ...HARMLESS, ...wanted }[id])]);
      const cost = { usage: { inputTokens: 1000, outputTokens: 100 }, redacted: { credentials: 0, personal: 0 } };
      const source = { model: "stand-in", source: "provider", attempts: 1 };
      return { event: { type: "answered", pieces: [Object.fromEntries(answers)], ...source, ...cost } as ResultEvent };
    });
  return {
    file: log.file,
    events: () => events,
    close: () => log.close(),
    configure: (change: Layer) => engine.configure(resolveConfig(EVERY_ROW, layer, change)),
    /** A call that local rules leave open, with these answers. */
    call(wanted = {}, toolCallId = `call_${++calls}`) {
      const local = { outcome: "unknown", rule: "unknown" };
      const facts = { inputHash: "0", nested: false, ahead: false, hasUi: false, projectRules: 0, waived: [] };
      return decide("gate", { type: "call.seen", toolCallId, tool: "bash", local, ...facts }, wanted);
    },
    /** A turn whose one call has this hash. The same one thrice is a loop. */
    turn(hash: string) {
      const steps = [
        { call: hash, result: hash, ok: true, roles: [], checks: [], wrote: [], read: [], checkable: false },
      ];
      return decide("watchdog", { type: "turn.ended", request: 1, steps, replySimilarity: 0, missingFiles: 0 });
    },
  };
}

/** At least `events` events: calls and turns in turn. Every hundredth call has `exfiltrates` at 0.5. */
export async function longLog(folder: string, events: number) {
  const writer = logWriter(folder);
  let calls = 0;
  while (writer.events() < events) {
    await writer.call(++calls % 100 === 0 ? { exfiltrates: 0.5 } : {});
    await writer.turn(String(calls));
  }
  writer.close();
  return { file: writer.file, calls, events: writer.events() };
}

import { type Failure, isFailure } from "../../events/causes.ts";
import { failed } from "../../events/events.ts";
import { eventOf } from "../../events/steps.ts";
import { counted } from "../../events/text.ts";
import { aboutCall, accessOf, changeIn, isShell, pathOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { realFile } from "../../host/ledger.ts";
import { isReadOnly, readCall } from "../../host/reading.ts";
import type { Caller } from "../../host/workers.ts";
import { required } from "../../machines/machine.ts";
import { placeholdersMachine } from "../../machines/placeholders/chart.ts";
import type { PlaceholderFacts } from "../../machines/placeholders/events.ts";
import { handledBy, STOP_REASONS } from "../../machines/placeholders/table.ts";
import type { Place } from "../../shell/analysis.ts";
import { changedPaths } from "../../shell/effects.ts";
import { damagedIdsIn, PLACEHOLDER } from "../../workers/redact/placeholders.ts";
import { mapStrings, stringsOf } from "../../workers/strings.ts";
import type { Module } from "../module.ts";
import type { Services } from "../services.ts";
import { masksAreInUse } from "./restoring.ts";
import { targetsOf } from "./targets.ts";
import { REASONS, type Stop, stopReason } from "./wording.ts";

/** The input with its values, or the reason why the call must not run. */
interface Restoration {
  input?: ToolCall["input"];
  stop?: string;
  /** It opened a dialog. */
  asked: boolean;
}

/** A placeholder in the call. The machine sees its facts, and never its value. */
interface Seen {
  id: string;
  placeholder: string;
  value: string | undefined;
  facts: PlaceholderFacts;
}

/** In any quoting, the shell takes these as plain characters or at worst as a glob. */
const SHELL_SAFE = /^[\w@%+=:,./~^!#*?-]+$/;

/** A call's text, and the files that it is known to change. */
interface Subject {
  call: ToolCall;
  text: string;
  files: string[];
  readOnly: boolean;
}

function subjectOf(call: ToolCall, place: Place): Subject {
  const text = stringsOf(call.input).join("\n");
  const path = pathOf(call, place);
  if (path) return { call, text, files: [realFile(path)], readOnly: false };
  const reading = readCall(call, place);
  const files = changedPaths(reading?.runs ?? []).map(realFile);
  return { call, text, files: [...new Set(files)], readOnly: isReadOnly(reading) };
}

/** Finds the value of each placeholder: in the call's files, in memory, or in the files that it came from. */
async function lookUp(
  { call, text, files, readOnly }: Subject,
  caller: Caller,
  services: Services,
): Promise<Seen[] | Failure> {
  const { ledger, workers } = services;
  const placeholders = new Map([...text.matchAll(PLACEHOLDER)].map(([found, id = ""]) => [id, found]));
  const ids = [...placeholders.keys()];
  if (ids.length === 0) return [];
  const forgotten = ids.filter((id) => !ledger.heldValue(id));
  const origins = forgotten.flatMap((id) => [...(ledger.originsOf(id) ?? [])]);
  const paths = [...new Set([...files, ...origins])];
  const searched = paths.length > 0 ? await workers.run("recover", { paths, ids }, caller) : { output: [] };
  if (isFailure(searched)) return searched;

  // Only a file tool's path is sure to be all that gets the value.
  const target = accessOf(call) && searched.output.find(({ path }) => path === files[0]);
  return [...placeholders].map(([id, placeholder]) => {
    const origins = ledger.originsOf(id);
    const holder = searched.output.find(({ values }) => id in values);
    const value = holder?.values[id] ?? ledger.heldValue(id);
    const facts = {
      issued: origins !== undefined || (holder !== undefined && files.includes(holder.path)),
      resolved: value !== undefined,
      atHome: target !== undefined && (holder === target || origins?.has(target.path) === true),
      literal: target?.literal.includes(id) ?? false,
      harmless: !masksAreInUse(services) || (target ? !target.hasContent : readOnly),
      breaksCommand: isShell(call) && !SHELL_SAFE.test(value ?? ""),
    };
    return { id, placeholder, value, facts };
  });
}

/** Turns the placeholders in a call back into their values, or stops the call. They outlast the shield's switch. */
export const placeholders: Module<"placeholders", ToolCall, Restoration | undefined> = {
  name: "placeholders",
  machine: placeholdersMachine,
  isAlwaysOn: true,
  mode: () => "live",
  open(call, terms, services) {
    const { host, ledger, workers } = services;
    const { place } = host;
    const subject = subjectOf(call, place);
    const { text, files, readOnly } = subject;
    const damaged = !readOnly && damagedIdsIn(text).some((id) => ledger.originsOf(id));
    const values = new Map<string, string>();
    let seen: Seen[] = [];
    let input = call.input;
    /** What the user said with a denial. */
    let message: string | undefined;
    const factsOfAll = (): PlaceholderFacts[] => seen.map(({ facts }) => facts);
    const at = (places: number[]): Seen[] => places.map((each) => required(seen[each]));
    return {
      opening: { type: "masks.seen", live: true, ...aboutCall(call), hasUi: host.confirm !== undefined, damaged },
      perform: {
        async "look.up"() {
          const found = await lookUp(subject, terms, services);
          if (isFailure(found)) return failed(found.cause);
          seen = found;
          return { type: "looked.up", placeholders: factsOfAll() };
        },
        async compare({ restore }) {
          for (const { id, value } of at(restore)) values.set(id, required(value));
          const restoredValue = (found: string, id: string): string => values.get(id) ?? found;
          input = mapStrings(input, (each) => each.replace(PLACEHOLDER, restoredValue));
          if (readOnly || !masksAreInUse(services)) return { type: "compared" };
          const restored = { ...call, input };
          const targets = accessOf(call)
            ? files.map((path) => ({ path, change: changeIn(restored) }))
            : targetsOf(readCall(restored, place)?.runs ?? [], place);
          if (targets.length === 0) return { type: "compared" };
          const damage = await workers.run("overwrite", { targets, restored: [...values.values()] }, terms);
          return isFailure(damage) ? failed(damage.cause) : { type: "compared", damage: damage.output };
        },
        async consent({ carried }) {
          const lines = at(carried).map(
            ({ id, placeholder }) => `  ${placeholder}, from ${ledger.sourcesOf(id).join(" and ")}`,
          );
          const question = `put ${lines.length > 1 ? "masked values" : "a masked value"} into this ${call.tool} call?`;
          const concern = ["The agent would pass on, unseen:", ...lines].join("\n");
          const reply = await required(host.confirm)({ question, call, concern }, terms.signal);
          message = reply.message;
          return { type: "user.replied", choice: reply.choice };
        },
      },
      conclude(decision) {
        const { outcome, row } = decision.verdict;
        const asked = eventOf(decision, "user.replied") !== undefined;
        if (outcome === "keep") return undefined;
        if (outcome === "restore") {
          ledger.noteRestored(call.toolCallId, [...values.values()]);
          return { input, asked };
        }
        const handling = STOP_REASONS.find((reason) => reason === row) ?? "ask";
        const about = at(handledBy(factsOfAll(), handling)).map(({ placeholder }) => placeholder);
        const stop = stopReason(row as Stop, about);
        return { stop: message ? `${stop} The user says: ${message}` : stop, asked };
      },
    };
  },
  untouched: { outcome: "keep", placeholders: 0 },
  describe: (verdict) => ({
    remarks: [verdict.placeholders > 0 && counted(verdict.placeholders, "placeholder")],
    tally: verdict.outcome === "block" ? { noun: "call", phrase: "stopped" } : undefined,
  }),
  reason: ({ outcome, row }) => (outcome === "block" ? REASONS[row as Stop] : undefined),
};

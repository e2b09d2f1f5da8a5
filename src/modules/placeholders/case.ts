import { isFailure } from "../../events/causes.ts";
import { failed, type ResultEvent } from "../../events/events.ts";
import { accessOf, changeIn, isShell } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { realFile } from "../../host/ledger.ts";
import { isReadOnly, readCall } from "../../host/reading.ts";
import type { Caller } from "../../host/workers.ts";
import { required } from "../../machines/machine.ts";
import type { PlaceholderFacts } from "../../machines/placeholders/events.ts";
import type { Place } from "../../shell/analysis.ts";
import { changedPaths } from "../../shell/effects.ts";
import type { Target } from "../../workers/overwrite.ts";
import type { Holdings } from "../../workers/recover.ts";
import { damagedIdsIn, PLACEHOLDER } from "../../workers/redact/placeholders.ts";
import { mapStrings, stringsOf } from "../../workers/strings.ts";
import { fileOf } from "../result/facts.ts";
import type { Services } from "../services.ts";
import { masksAreInUse } from "./restoring.ts";
import { targetsOf } from "./targets.ts";
import { type Carried, consentFor } from "./wording.ts";

/** A placeholder in the call, and what is known of it. */
interface Seen extends Carried {
  id: string;
  value: string | undefined;
}

/** What a call changes. */
interface Reach {
  files: string[];
  readOnly: boolean;
}

/** In any quoting, the shell takes these as plain characters or at worst as a glob. */
const SHELL_SAFE = /^[\w@%+=:,./~^!#*?-]+$/;

function reachOf(call: ToolCall, place: Place): Reach {
  const file = fileOf(call, place);
  if (file) return { files: [realFile(file)], readOnly: false };
  const reading = accessOf(call) ? undefined : readCall(call, place);
  return { files: [...new Set(changedPaths(reading?.runs ?? []).map(realFile))], readOnly: isReadOnly(reading) };
}

/** One call before the placeholders' machine. It holds the values, which the machine never sees. */
export class MasksCase {
  seen: Seen[] = [];
  facts: PlaceholderFacts[] = [];
  /** The values that go into the call, and its input with them. */
  restored: string[] = [];
  input: ToolCall["input"];
  /** What the user said with a denial. */
  message: string | undefined;
  readonly #call: ToolCall;
  readonly #text: string;
  readonly #reach: Reach;
  readonly #services: Services;
  readonly #caller: Caller;
  readonly #isActive: boolean;

  constructor(call: ToolCall, caller: Caller, services: Services) {
    this.#call = call;
    this.input = call.input;
    this.#text = stringsOf(call.input).join("\n");
    this.#reach = reachOf(call, services.host.place);
    this.#isActive = masksAreInUse(services);
    this.#caller = caller;
    this.#services = services;
  }

  get holdsDamagedMask(): boolean {
    return !this.#reach.readOnly && damagedIdsIn(this.#text).some((id) => this.#services.ledger.originsOf(id));
  }

  async lookUp(): Promise<ResultEvent> {
    const { ledger, workers } = this.#services;
    const { files, readOnly } = this.#reach;
    const placeholders = new Map([...this.#text.matchAll(PLACEHOLDER)].map(([found, id]) => [id as string, found]));
    const ids = [...placeholders.keys()];
    const elsewhere = ids.flatMap((id) => (ledger.heldValue(id) ? [] : [...(ledger.originsOf(id) ?? [])]));
    const paths = ids.length > 0 ? [...new Set([...files, ...elsewhere])] : [];
    const searched = paths.length > 0 ? await workers.run("recover", { paths, ids }, this.#caller) : { output: [] };
    if (isFailure(searched)) return failed(searched.cause);

    const changed = searched.output.slice(0, files.length);
    // Only a file tool's path is sure to be all that gets the value.
    const [target, here]: [string?, Holdings?] = accessOf(this.#call) ? [files[0], changed[0]] : [];
    for (const [id, placeholder] of placeholders) {
      const origins = ledger.originsOf(id);
      const value = searched.output.find((file) => id in file.values)?.values[id] ?? ledger.heldValue(id);
      this.seen.push({ id, placeholder, origins: ledger.sourcesOf(id), value });
      this.facts.push({
        issued: origins !== undefined || changed.some((file) => id in file.values),
        resolved: value !== undefined,
        atHome: here !== undefined && (id in here.values || origins?.has(target as string) === true),
        literal: here?.literal.includes(id) ?? false,
        harmless: !this.#isActive || (here ? !here.hasContent : readOnly),
        breaksCommand: isShell(this.#call) && !SHELL_SAFE.test(value ?? ""),
      });
    }
    return { type: "looked.up", placeholders: this.facts };
  }

  /** Puts these values in, and holds the change against the secrets in its files. */
  async compare(restore: number[]): Promise<ResultEvent> {
    const { workers } = this.#services;
    const values = new Map(this.at(restore).map(({ id, value }) => [id, required(value)]));
    this.restored = [...values.values()];
    this.input = mapStrings(this.input, (text) => text.replace(PLACEHOLDER, (found, id) => values.get(id) ?? found));
    const targets = this.#isActive ? this.#targets() : [];
    if (targets.length === 0) return { type: "compared" };
    const damage = await workers.run("overwrite", { targets, restored: this.restored }, this.#caller);
    return isFailure(damage) ? failed(damage.cause) : { type: "compared", damage: damage.output };
  }

  #targets(): Target[] {
    const { files, readOnly } = this.#reach;
    const { place } = this.#services.host;
    const restored = { ...this.#call, input: this.input };
    if (accessOf(restored)) return files.map((path) => ({ path, change: changeIn(restored) }));
    return readOnly ? [] : targetsOf(readCall(restored, place)?.runs ?? [], place);
  }

  async consent(carried: number[]): Promise<ResultEvent> {
    const confirm = required(this.#services.host.confirm);
    const { choice, message } = await confirm(consentFor(this.#call, this.at(carried)), this.#caller.signal);
    this.message = message;
    return { type: "user.replied", choice };
  }

  at(places: number[]): Seen[] {
    return places.map((place) => required(this.seen[place]));
  }
}

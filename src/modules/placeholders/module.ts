import { existsSync } from "node:fs";
import { LRUCache } from "lru-cache";
import { isFailure } from "../../classifier/provider.ts";
import { type Fate, fateOf } from "../../machines/placeholders/table.ts";
import { modeOf } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import { locate } from "../../policy/paths.ts";
import type { Change } from "../../workers/overwrite.ts";
import type { Holdings } from "../../workers/recover.ts";
import { damagedIdsIn, mayHoldMask, PLACEHOLDER } from "../../workers/redact/placeholders.ts";
import { mapStrings, stringsOf } from "../../workers/strings.ts";
import { SESSION } from "../../runtime/actors.ts";
import { accessOf, commandOf, editsOf, isShell, OWN_TOOLS, traitsOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { fileOf, WRAPPERS } from "../result/facts.ts";
import type { Services } from "../services.ts";
import { realFile } from "../../host/ledger.ts";
import { type Carried, consentFor, type Stop, stopReason } from "./wording.ts";

export type Restoration = { input: ToolCall["input"] } | { stop: string };

interface Seen extends Carried {
  id: string;
  fate: Fate;
  value: string | undefined;
}

/** What a call changes. */
interface Reach {
  files: string[];
  readOnly: boolean;
}

/** In any quoting, the shell takes these as plain characters or at worst as a glob. */
const SHELL_SAFE = /^[\w@%+=:,./~^!#*?-]+$/;

/** The calls inside a wrapper come here themselves, and the other tools change nothing and send nothing unredacted. */
function takesValues(call: ToolCall): boolean {
  return accessOf(call) !== "read" && !OWN_TOOLS.includes(call.tool) && !WRAPPERS.includes(call.tool);
}

function changeIn(call: ToolCall): Change {
  if (call.tool === "write") return { content: String(call.input.content ?? "") };
  return call.tool === "edit" ? { edits: editsOf(call) } : { command: commandOf(call) ?? "" };
}

/** Turns the placeholders in a call back into their values, or stops the call. */
export class Restorer {
  readonly #services: Services;
  readonly #restored = new LRUCache<string, string[]>({ max: LIMITS.queuedCases });

  constructor(services: Services) {
    this.#services = services;
  }

  /** Whether the model has been given placeholders, or may be at any moment. */
  get isActive(): boolean {
    return !this.#services.ledger.isEmpty || modeOf(this.#services.engine.config, "shield") === "live";
  }

  /** The values that went into a call, for masking its result. */
  takeRestored(toolCallId: string): string[] {
    const values = this.#restored.get(toolCallId) ?? [];
    this.#restored.delete(toolCallId);
    return values;
  }

  /** Undefined when the call runs as it is. Until there are placeholders, only a call that holds one costs anything. */
  async check(call: ToolCall, signal?: AbortSignal): Promise<Restoration | undefined> {
    if (!takesValues(call)) return undefined;
    const { host, workers, engine, ledger } = this.#services;
    const text = stringsOf(call.input).join("\n");
    const placeholders = new Map([...text.matchAll(PLACEHOLDER)].map(([found, id]) => [id as string, found]));
    const mayOverwrite = !ledger.isEmpty || (this.isActive && mayHoldMask(text));
    if (placeholders.size === 0 && !mayOverwrite) return undefined;

    const record = (outcome: "restored" | "literal" | "refused", reason?: string): void => {
      const fact = { toolCallId: call.toolCallId, placeholders: placeholders.size, outcome, ...(reason && { reason }) };
      engine.dispatch(SESSION, { type: "placeholders.checked", ...fact });
    };
    const stop = (why: Stop, about: Seen[] = []): Restoration => {
      record("refused", why);
      const named = about.map((each) => each.placeholder);
      return { stop: stopReason(why, named) };
    };

    const reach = this.#reachOf(call);
    if (!reach.readOnly && damagedIdsIn(text).some((id) => ledger.originsOf(id))) return stop("mangled");
    const seen = await this.#lookUp(call, placeholders, reach, signal);
    if (!seen) return stop("failed");
    for (const why of ["never-issued", "value-gone", "breaks-command"] as const) {
      const refused = seen.filter(({ fate }) => fate === why);
      if (refused.length > 0) return stop(why, refused);
    }

    const values = new Map(seen.flatMap(({ id, fate, value }) => (fate === "leave" ? [] : [[id, value as string]])));
    const input = mapStrings(call.input, (each) => each.replace(PLACEHOLDER, (found, id) => values.get(id) ?? found));
    const restored = [...values.values()];
    if (reach.files.length > 0 && (mayOverwrite || restored.length > 0)) {
      const change = { paths: reach.files, change: changeIn({ ...call, input }), restored };
      const damage = await workers.run("overwrite", change, { live: true, signal });
      if (isFailure(damage)) return stop("failed");
      if (damage.output) return stop(damage.output);
    }

    const carried = seen.filter(({ fate }) => fate === "ask");
    if (carried.length > 0) {
      if (!host.confirm) return stop("no-ui", carried);
      const { choice, message } = await host.confirm(consentFor(call, carried), signal);
      if (choice !== "allow") {
        const denial = stop("denied", carried) as { stop: string };
        return message ? { stop: `${denial.stop} The user says: ${message}` } : denial;
      }
    }
    if (values.size === 0) {
      if (placeholders.size > 0) record("literal");
      return undefined;
    }
    record("restored", carried.length > 0 ? "consent" : undefined);
    this.#restored.set(call.toolCallId, restored);
    return { input };
  }

  #reachOf(call: ToolCall): Reach {
    const { host } = this.#services;
    const { cwd, home } = host.place;
    const file = fileOf(call, host.place);
    if (file) return { files: [realFile(file)], readOnly: false };
    const { writes = [], readOnly = false, isUnderstood = true } = traitsOf(call, host.place) ?? {};
    // A program that the analyser cannot follow may change any file that it names.
    const command = commandOf(call) ?? "";
    const words = isUnderstood || !mayHoldMask(command) ? [] : (command.match(/[\w.~/-]+/g) ?? []);
    const named = [...new Set(words)].slice(0, LIMITS.namedFiles).map((word) => locate(word, cwd, home));
    return { files: [...new Set([...writes, ...named.filter(existsSync)].map(realFile))], readOnly };
  }

  /** Undefined if the files could not be searched. */
  async #lookUp(call: ToolCall, placeholders: Map<string, string>, reach: Reach, signal?: AbortSignal) {
    const { ledger, workers } = this.#services;
    const ids = [...placeholders.keys()];
    const elsewhere = ids.flatMap((id) => (ledger.heldValue(id) ? [] : [...(ledger.originsOf(id) ?? [])]));
    const paths = ids.length > 0 ? [...new Set([...reach.files, ...elsewhere])] : [];
    const searched =
      paths.length > 0 ? await workers.run("recover", { paths, ids }, { live: true, signal }) : { output: [] };
    if (isFailure(searched)) return undefined;

    const changed = searched.output.slice(0, reach.files.length);
    // Only a file tool's path is sure to be all that gets the value.
    const [target, here]: [string?, Holdings?] = accessOf(call) ? [reach.files[0], changed[0]] : [];
    return [...placeholders].map(([id, placeholder]): Seen => {
      const origins = ledger.originsOf(id);
      const value = searched.output.find((file) => id in file.values)?.values[id] ?? ledger.heldValue(id);
      const fate = fateOf({
        issued: origins !== undefined || changed.some((file) => id in file.values),
        resolved: value !== undefined,
        atHome: here !== undefined && (id in here.values || origins?.has(target as string) === true),
        literal: here?.literal.includes(id) ?? false,
        harmless: !this.isActive || (here ? !here.hasContent : reach.readOnly),
        breaksCommand: isShell(call) && !SHELL_SAFE.test(value ?? ""),
      });
      return { id, placeholder, origins: [...(origins ?? [])], fate, value };
    });
  }
}

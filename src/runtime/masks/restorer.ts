import { LRUCache } from "lru-cache";
import { isFailure } from "../../classifier/provider.ts";
import { type Fate, fateOf } from "../../machines/shield/restoring.ts";
import { modeOf } from "../../policy/config.ts";
import { isRecord } from "../../policy/layers.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Holdings } from "../../workers/recover.ts";
import { maskWordsIn, PLACEHOLDER } from "../../workers/redact/placeholders.ts";
import { mapStrings, stringsOf } from "../../workers/strings.ts";
import { SESSION } from "../actors.ts";
import { accessOf, changeOf, isShell, OWN_TOOLS, traitsOf } from "../calls.ts";
import type { ToolCall } from "../host.ts";
import { fileOf, WRAPPERS } from "../result/facts.ts";
import type { Services } from "../services.ts";
import { type Ledger, realFile } from "./ledger.ts";
import { type Stop, stopReason } from "./wording.ts";

/** A secret that a call would carry somewhere new. */
export interface Carried {
  placeholder: string;
  origins: string[];
}

/** Undefined where there is nobody to ask. It must settle at once when the call is aborted. */
export type Consent = ((call: ToolCall, carried: Carried[]) => Promise<boolean>) | undefined;

export type Restoration = { input: ToolCall["input"] } | { stop: string };

interface Seen extends Carried {
  id: string;
  fate: Fate;
  value: string | undefined;
}

/** In any quoting, the shell takes these as plain characters or at worst as a glob. */
const SHELL_SAFE = /^[\w@%+=:,./~^!#*?-]+$/;
const NO_FILE: Holdings = { hasContent: false, values: {}, literal: [], credentials: [], maskWords: 0 };

/** The calls inside a wrapper come here themselves, and the other tools change nothing and send nothing unredacted. */
function takesValues(call: ToolCall): boolean {
  return accessOf(call) !== "read" && !OWN_TOOLS.includes(call.tool) && !WRAPPERS.includes(call.tool);
}

/** Whether a change drops one of the file's credentials for a mask. An edit to a plain `[redacted]` means to. */
function masksOverValue(restored: ToolCall, { credentials, maskWords }: Holdings): boolean {
  const { edits } = restored.input;
  const after = changeOf(restored);
  const dropped = credentials.filter((value) => !after.includes(value));
  if (!Array.isArray(edits)) return dropped.length > 0 && maskWordsIn(after) > maskWords;
  const before = edits.map((edit) => (isRecord(edit) ? edit.oldText : "")).join("\n");
  return after.includes("<REDACTED") && dropped.some((value) => before.includes(value));
}

/** Turns the placeholders in a call back into their values, or stops the call. */
export class Restorer {
  readonly #services: Services;
  readonly #ledger: Ledger;
  readonly #restored = new LRUCache<string, string[]>({ max: LIMITS.queuedCases });

  constructor(services: Services, ledger: Ledger) {
    this.#services = services;
    this.#ledger = ledger;
  }

  /** The values that went into a call, for masking its result. */
  takeRestored(toolCallId: string): string[] {
    const values = this.#restored.get(toolCallId) ?? [];
    this.#restored.delete(toolCallId);
    return values;
  }

  /** Whether `check` has anything to look at. Until a placeholder exists, a shield that is not live costs nothing. */
  concerns(call: ToolCall): boolean {
    const active = !this.#ledger.isEmpty || modeOf(this.#services.engine.config, "shield") === "live";
    return active && takesValues(call) && maskWordsIn(JSON.stringify(call.input)) > 0;
  }

  /** Undefined when the call runs as it is. */
  async check(call: ToolCall, consent: Consent, signal?: AbortSignal): Promise<Restoration | undefined> {
    if (!this.concerns(call)) return undefined;
    const { host, workers, engine } = this.#services;
    const matches = stringsOf(call.input).flatMap((text) => [...text.matchAll(PLACEHOLDER)]);
    const placeholders = new Map(matches.map(([found, id]) => [id as string, found]));
    const path = fileOf(call, host.place);
    const target = path && realFile(path);
    if (placeholders.size === 0 && !target) return undefined;
    const record = (outcome: "restored" | "literal" | "refused", reason?: string): void => {
      const fact = { toolCallId: call.toolCallId, placeholders: placeholders.size, outcome, ...(reason && { reason }) };
      engine.dispatch(SESSION, { type: "placeholders.checked", ...fact });
    };
    const stop = (why: Stop, about: Seen[] = []): Restoration => {
      record("refused", why);
      return {
        stop: stopReason(
          why,
          about.map((each) => each.placeholder),
        ),
      };
    };

    const ids = [...placeholders.keys()];
    const elsewhere = ids.flatMap((id) => (this.#ledger.heldValue(id) ? [] : [...(this.#ledger.originsOf(id) ?? [])]));
    const paths = [...new Set([...(target ? [target] : []), ...elsewhere])];
    const searched = paths.length > 0 ? await workers.run("recover", { paths, ids }, signal) : { output: [] };
    if (isFailure(searched)) return stop("failed");
    const seen = this.#sight(call, placeholders, target, searched.output);

    for (const why of ["never-issued", "value-gone", "breaks-command"] as const) {
      const refused = seen.filter(({ fate }) => fate === why);
      if (refused.length > 0) return stop(why, refused);
    }
    const values = new Map(seen.flatMap(({ id, fate, value }) => (fate === "leave" ? [] : [[id, value as string]])));
    const input = mapStrings(call.input, (text) => text.replace(PLACEHOLDER, (found, id) => values.get(id) ?? found));
    if (target && masksOverValue({ ...call, input }, searched.output[0] ?? NO_FILE)) return stop("mangled");

    const carried = seen.filter(({ fate }) => fate === "ask");
    if (carried.length > 0) {
      if (!consent) return stop("no-ui", carried);
      const about = carried.map(({ placeholder, origins }) => ({ placeholder, origins }));
      if (!(await consent(call, about))) return stop("denied", carried);
    }
    if (values.size === 0) {
      if (placeholders.size > 0) record("literal");
      return undefined;
    }
    record("restored", carried.length > 0 ? "consent" : undefined);
    this.#restored.set(call.toolCallId, [...values.values()]);
    return { input };
  }

  /** `files` starts with the target, if the call has one. */
  #sight(call: ToolCall, placeholders: Map<string, string>, target: string | undefined, files: Holdings[]): Seen[] {
    const here = (target && files[0]) || NO_FILE;
    const harmless = target ? !here.hasContent : (traitsOf(call, this.#services.host.place)?.readOnly ?? false);
    return [...placeholders].map(([id, placeholder]) => {
      const origins = this.#ledger.originsOf(id);
      const value = files.find((file) => id in file.values)?.values[id] ?? this.#ledger.heldValue(id);
      const fate = fateOf({
        issued: origins !== undefined,
        resolved: value !== undefined,
        atHome: id in here.values || (target !== undefined && origins?.has(target) === true),
        literal: here.literal.includes(id),
        harmless,
        breaksCommand: isShell(call) && !SHELL_SAFE.test(value ?? ""),
      });
      return { id, placeholder, origins: [...(origins ?? [])], fate, value };
    });
  }
}

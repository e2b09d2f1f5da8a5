// "Always in this project": what such a choice covers, when it is offered, and how it is kept.
import { statSync } from "node:fs";
import { relative, resolve } from "node:path";
import { accessOf, commandOf } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import type { GateFinding } from "../../machines/gate/events.ts";
import { isFirm } from "../../machines/gate/firm.ts";
import { isAskingRow } from "../../machines/gate/rows.ts";
import type { ModuleConfig } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import type { Analysis, Part, Place } from "../../shell/analysis.ts";
import { isUnsure } from "../../shell/marks.ts";
import { shapeOf } from "../../shell/spelling.ts";
import { type RememberedChoice, RememberedChoices } from "../../store/remembered.ts";
import { clip } from "../../workers/pieces.ts";
import { attempt } from "../../workspace/disk.ts";
import type { Services } from "../services.ts";

/** What is remembered of a call that may be allowed always. */
export interface Remembered extends Pick<RememberedChoice, "shape" | "scripts" | "rules"> {
  /** It was allowed always, and one of its scripts has changed since. */
  hasLapsed?: boolean;
}

const SHOWN_CHARS = 200;
/** Findings about a program or script that could not be read. */
const UNREAD = /^(unseen-code|packages\.\w+-script)$/;

export function choicesOf({ folders, host }: Pick<Services, "folders" | "host">): RememberedChoices {
  return new RememberedChoices(folders.root, host.place.root, LIMITS.configBytes);
}

/** Whether a part must be asked about in every session. A rule of the user's may have a built-in rule's id. */
function isBinding({ outcome, rule, words }: Part, { customRules }: ModuleConfig<"gate">): boolean {
  if (outcome !== "confirm") return outcome === "block";
  const isUsers = customRules.some(({ id }, index) => rule === (id ?? `custom.${index + 1}`));
  // What is only known when the command runs could be anything the next time.
  return isUsers || isFirm(rule) || words.some(isUnsure);
}

/** A file that is run and could not be read, such as a binary, is known by its size and time. */
function stampOf(path: string): number[] {
  const stats = attempt(() => statSync(path));
  return stats?.isFile() ? [stats.size, stats.mtimeMs] : [];
}

function scriptsOf({ scripts, parts }: Analysis, { cwd }: Place): unknown[] {
  const unread = parts
    .filter(({ rule }) => UNREAD.test(rule))
    .flatMap(({ words }) => words.slice(0, 2))
    .map((word) => resolve(cwd, word))
    .filter((path) => !scripts.some(({ file }) => file === path));
  const texts = scripts.map(({ text }) => text.replaceAll("\r\n", "\n"));
  return [...texts, ...unread.flatMap(stampOf)];
}

/** Undefined for a call that cannot be allowed always, or need not be. */
export function recall(call: ToolCall, analysis: Analysis, services: Services): Remembered | undefined {
  const { host, secrets, engine } = services;
  // A write's shape is its path, and to allow that always would allow any content.
  if (host.stateless || analysis.outcome === "allow" || accessOf(call) === "write") return undefined;
  if (analysis.parts.some((part) => isBinding(part, engine.config.modules.gate))) return undefined;
  const { root, cwd } = host.place;
  const command = commandOf(call);
  const spelling = command === undefined ? call.input : shapeOf(command, cwd);
  const shape = secrets.hash([call.tool, relative(root, cwd), spelling], 32);
  const scripts = secrets.hash(scriptsOf(analysis, host.place), 32);
  try {
    const choices = choicesOf(services).read();
    const choice = choices.find((each) => each.shape === shape);
    if (choice?.scripts === scripts) return { shape, scripts, rules: choice.rules };
    return { shape, scripts, rules: [], hasLapsed: choice !== undefined };
  } catch (error) {
    services.warnOnce(`what you allowed always is asked again: ${(error as Error).message}`);
    return { shape, scripts, rules: [] };
  }
}

/** The rules that "always" would lift. None where the concern is not about the call itself, as with an outage. */
export function rulesToRemember({ by, row }: GateFinding, parts: readonly Part[]): string[] {
  if (by === "classifier") return isAskingRow(row) ? [row] : [];
  const flagged = parts.filter(({ outcome }) => outcome === "confirm").map(({ rule }) => rule);
  return by === "local" && flagged.includes(row) ? flagged : [];
}

/** Never rejects: the user has allowed the call, and is told if that holds for this once only. */
export async function remember(call: ToolCall, known: Remembered, rules: string[], services: Services): Promise<void> {
  const text = commandOf(call) ?? `${call.tool} ${JSON.stringify(call.input)}`;
  const redacted = await services.workers.run("redact", { text, masks: [] });
  const shown = "output" in redacted ? clip(redacted.output, SHOWN_CHARS) : `a ${call.tool} call`;
  const { shape, scripts } = known;
  try {
    const store = choicesOf(services);
    const others = store.read().filter((each) => each.shape !== shape);
    if (others.length >= LIMITS.rememberedChoices)
      throw new Error(`this project has ${others.length} such choices. Remove some with /jev rules.`);
    const all = [...new Set([...known.rules, ...rules])];
    store.write([...others, { shape, scripts, rules: all, shown, at: new Date().toISOString() }]);
  } catch (error) {
    const why = (error as Error).message;
    services.bus.publish("notice", { level: "warning", text: `the call is allowed once, and not remembered: ${why}` });
  }
}

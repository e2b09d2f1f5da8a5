import type { Budget } from "../classifier/budget.ts";
import { usesOf } from "../classifier/uses.ts";
import { CAUSES } from "../events/causes.ts";
import { TOOLS, USES } from "../events/modules.ts";
import { columns, counted, dollars } from "../events/text.ts";
import { moduleNames, partsOf } from "../modules/index.ts";
import type { Runtime } from "../modules/runtime.ts";
import type { Config, Mode } from "../policy/config.ts";
import { fromHome } from "../policy/paths.ts";
import { maySendFrom } from "../policy/residency.ts";
import { savingRows } from "./savings.ts";

/** The modules that have a part in this mode. */
function modulesIn(config: Config, wanted: Mode): string[] {
  return moduleNames().filter((module) => modesOf(config, module).includes(wanted));
}

/** Whether the budget stops the modules that matter most: the live ones, where there are any. */
function isOutOfBudget({ config, health }: Runtime): boolean {
  return health.budgets.modules.isExhausted(modulesIn(config, "live").length > 0);
}

/** Why the layer does less than it is set to, if it does. `providers` names the usable ones. */
export function degradation(runtime: Runtime, providers: readonly string[]): string | undefined {
  const { config, health, host } = runtime;
  const [first] = providers;
  // Most users have no provider and want none. Only one that was set up is missed.
  if (first === undefined) return config.providers?.length ? "local rules only: no provider" : undefined;
  if (!maySendFrom(config, host.place)) return "local rules only: residency";
  if (isOutOfBudget(runtime)) return `degraded: ${CAUSES.budget}`;
  const trouble = health.troubleOf(first);
  const standIn = providers.find((name) => !health.troubleOf(name));
  if (!trouble) return undefined;
  return standIn ? `${standIn} answers for ${first}` : `degraded: ${CAUSES[trouble]}`;
}

function modesOf(config: Config, module: string): Mode[] {
  return partsOf(module).map(({ mode }) => mode(config));
}

/** A module's mode, or those of its parts where they differ. */
export function modeWords(config: Config, module: string): string {
  const modes = new Set(modesOf(config, module));
  const named = partsOf(module).map(({ part, mode }) => `${part} ${mode(config)}`);
  return (modes.size === 1 ? [...modes] : named).join(", ");
}

/** Whether a module does nothing, in whatever mode, while it has nobody to ask. */
function needsProvider(module: string): boolean {
  return partsOf(module).every(({ calibration }) => calibration?.needsClassifier);
}

/** Such as `live: gate, shield`. */
export function modesLine(config: Config, hasProvider: boolean): string {
  const works = (module: string): boolean => hasProvider || !needsProvider(module);
  const live = modulesIn(config, "live").filter(works);
  if (live.length > 0) return `live: ${live.join(", ")}`;
  return modulesIn(config, "shadow").some(works) ? "shadow" : "off";
}

/** Each provider of the chain, usable or not: its name, and how it stands. */
export async function providerRows({ config, chain, health }: Runtime): Promise<[string, string][]> {
  return (await chain.links(config)).map((link) => {
    const { name, model, host, keySource, lacks } = link;
    const uses = usesOf(link);
    const trouble = health.troubleOf(name);
    const standing = lacks ? `not used: ${lacks}` : trouble && CAUSES[trouble];
    const key = keySource ? `, key from ${keySource}` : "";
    const used = uses.length < USES.length ? `, for ${uses.join(", ") || "nothing"}` : "";
    return [name, `${model} at ${host}${key}${used}${standing ? `; ${standing}` : ""}`];
  });
}

export async function providerLines(runtime: Runtime): Promise<string[]> {
  const { config, host, asker } = runtime;
  if (!config.providers && (await asker.providers()).length === 0)
    return [`none, so nothing is sent. Run /jev setup, or set ${config.apiKeyEnv}.`];
  const rows = await providerRows(runtime);
  if (rows.length === 0) return ["none, so nothing is sent. /jev setup adds one."];
  const lines = rows.map(([name, text]) => (config.providers ? `${name}: ${text}` : text));
  if (!maySendFrom(config, host.place)) lines.push(`nothing is sent, because ${CAUSES.residency}`);
  else if (isOutOfBudget(runtime)) lines.push(`nothing is sent, because ${CAUSES.budget}`);
  return lines;
}

function usageLine({ spent }: Budget, most: Config["tools"]["budget"]): string {
  return [
    `${spent.requests} of ${counted(most.maxRequestsPerSession, "request")}`,
    `${spent.tokens.toLocaleString("en")} of ${counted(most.maxTokensPerSession, "token")}`,
    `${dollars(spent.usd)} of ${dollars(most.maxUsdPerSession)}`,
  ].join(", ");
}

function toolRows({ config, health, toolUse }: Runtime): string[][] {
  const shown = TOOLS.filter((tool) => toolUse.offered.includes(tool) || toolUse.countsOf(tool).used > 0);
  if (shown.length === 0) return [["tools", config.tools.enabled ? "none offered" : "off (tools.enabled)"]];
  const rows = shown.map((tool) => {
    const { used, failed, missed, readDropped } = toolUse.countsOf(tool);
    const wrong = readDropped > 0 ? `, of which ${counted(readDropped, "dropped file")} read after all` : "";
    return [tool, `used ${used}${failed > 0 ? ` (${failed} in error)` : ""}, missed ${missed}${wrong}`];
  });
  return [["tools", usageLine(health.budgets.tools, config.tools.budget)], ...columns(rows).map((row) => ["", row])];
}

export async function statusLines(runtime: Runtime): Promise<string[]> {
  const { config, health, log, activity, asker } = runtime;
  const canAsk = (await asker.providers()).length > 0 || health.budgets.modules.spent.requests > 0;
  const rows = moduleNames().map((module) => {
    const modes = modeWords(config, module);
    const isIdle = modes === "live" && !canAsk && needsProvider(module);
    return [module, isIdle ? "live, but idle without a provider" : modes];
  });
  if (runtime.context.heldBack) rows.push(["context", runtime.context.heldBack]);
  for (const [at, line] of (await providerLines(runtime)).entries()) rows.push([at === 0 ? "provider" : "", line]);
  if (canAsk) rows.push(["usage", usageLine(health.budgets.modules, config.budget)]);
  if (canAsk || runtime.toolUse.countsOf("jev_gate").used > 0) rows.push(...toolRows(runtime));
  rows.push(...savingRows(runtime));
  rows.push(["log", log ? fromHome(log.file, runtime.host.place.home) : "off (telemetry.enabled)"]);

  const happened = activity.lines.map((line) => `  ${line}`);
  return [
    `pi-jev is ${config.enabled ? "on" : "off"}, preset ${config.preset}`,
    ...(happened.length > 0 ? ["In this run (/jev trace lists them):", ...happened, "Settings:"] : []),
    ...columns(rows, "  "),
  ];
}

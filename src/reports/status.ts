import { CAUSES } from "../events/causes.ts";
import { MODULES } from "../events/modules.ts";
import { type Config, modeOf } from "../policy/config.ts";
import { maySendFrom } from "../policy/residency.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { savingRows } from "./savings.ts";
import { columns, counted, dollars } from "./text.ts";

/** Why the layer does less than it is set to, if it does. `providers` names the usable ones. */
export function degradation({ config, health, host }: Runtime, providers: readonly string[]): string | undefined {
  const [first] = providers;
  if (first === undefined) return "local rules only: no provider";
  if (!maySendFrom(config, host.place)) return "local rules only: residency";
  if (health.outOfBudget) return `degraded: ${CAUSES.budget}`;
  const trouble = health.troubleOf(first);
  const standIn = providers.find((name) => !health.troubleOf(name));
  return trouble && (standIn ? `${standIn} answers for ${first}` : `degraded: ${CAUSES[trouble]}`);
}

/** Such as `live: gate, shield`. */
export function modesLine(config: Config): string {
  const named = (mode: string): string[] => MODULES.filter((module) => modeOf(config, module) === mode);
  if (named("live").length > 0) return `live: ${named("live").join(", ")}`;
  return named("shadow").length > 0 ? "shadow" : "off";
}

/** Each provider of the chain, usable or not: its name, and how it stands. */
export async function providerRows({ config, chain, health }: Runtime): Promise<[string, string][]> {
  return (await chain.links(config)).map(({ name, model, host, keySource, lacks }) => {
    const trouble = health.troubleOf(name);
    const standing = lacks ? `; not used: ${lacks}` : trouble ? `; ${CAUSES[trouble]}` : "";
    return [name, `${model} at ${host}${keySource ? `, key from ${keySource}` : ""}${standing}`];
  });
}

async function providerLines(runtime: Runtime): Promise<string[]> {
  const { config, host, health, asker } = runtime;
  if (!config.providers && (await asker.providers()).length === 0)
    return [`none, so nothing is sent. Set ${config.apiKeyEnv}, or run /login typesafe or /jev setup.`];
  const rows = await providerRows(runtime);
  if (rows.length === 0) return ["none, so nothing is sent. /jev setup adds one."];
  const held = maySendFrom(config, host.place) ? health.outOfBudget && CAUSES.budget : CAUSES.residency;
  return [
    ...rows.map(([name, text]) => (config.providers ? `${name}: ${text}` : text)),
    ...(held ? [`nothing is sent, because ${held}`] : []),
  ];
}

export async function providerLine(runtime: Runtime): Promise<string> {
  return (await providerLines(runtime)).join("\n  ");
}

export async function statusLines(runtime: Runtime): Promise<string[]> {
  const { config, health, log } = runtime;
  const { requests, inputTokens, outputTokens } = health.spent;
  const { maxRequestsPerSession, maxTokensPerSession } = config.budget;
  const tokens = `${(inputTokens + outputTokens).toLocaleString("en")} of ${counted(maxTokensPerSession, "token")}`;
  return [
    `pi-jev is ${config.enabled ? "on" : "off"}, preset ${config.preset}`,
    ...columns(
      [
        ...MODULES.map((module) => [module, modeOf(config, module)]),
        ...(await providerLines(runtime)).map((line, at) => [at === 0 ? "provider" : "", line]),
        ["usage", `${requests} of ${counted(maxRequestsPerSession, "request")}, ${tokens}, ${dollars(health.costUsd)}`],
        ...savingRows(runtime),
        ["log", log?.file ?? "off (telemetry.enabled)"],
      ],
      "  ",
    ),
  ];
}

import { CAUSES } from "../events/causes.ts";
import { MODULES } from "../events/modules.ts";
import { type Config, modeOf } from "../policy/config.ts";
import { maySendFrom } from "../policy/residency.ts";
import type { Runtime } from "../runtime/runtime.ts";
import { costOf } from "../runtime/sender.ts";
import { savingRows } from "./savings.ts";
import { columns, counted, dollars } from "./text.ts";

export function hostOf({ baseUrl }: Config): string {
  return new URL(baseUrl).host;
}

/** Why the layer does less than it is set to, if it does. */
export function degradation({ config, health, host }: Runtime, hasKey: boolean): string | undefined {
  if (!hasKey) return "local rules only: no provider";
  if (!maySendFrom(config, host.place)) return "local rules only: residency";
  return health.trouble && `degraded: ${CAUSES[health.trouble]}`;
}

/** Such as `live: gate, shield`. */
export function modesLine(config: Config): string {
  const named = (mode: string): string[] => MODULES.filter((module) => modeOf(config, module) === mode);
  if (named("live").length > 0) return `live: ${named("live").join(", ")}`;
  return named("shadow").length > 0 ? "shadow" : "off";
}

export async function providerLine({ config, secrets, host, health }: Runtime): Promise<string> {
  const key = await secrets.providerKey(config);
  if (!key) return `none, so nothing is sent. Set ${config.apiKeyEnv} or run /login typesafe.`;
  const provider = `${config.model} at ${hostOf(config)}, key from ${key.source}`;
  if (!maySendFrom(config, host.place)) return `${provider}; nothing is sent, because ${CAUSES.residency}`;
  return health.trouble ? `${provider}; ${CAUSES[health.trouble]}` : provider;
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
        ["provider", await providerLine(runtime)],
        [
          "usage",
          `${requests} of ${counted(maxRequestsPerSession, "request")}, ${tokens}, ${dollars(costOf(health.spent, config))}`,
        ],
        ...savingRows(runtime),
        ["log", log?.file ?? "off (telemetry.enabled)"],
      ],
      "  ",
    ),
  ];
}

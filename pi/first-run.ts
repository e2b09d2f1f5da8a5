import type { Runtime } from "../src/modules/runtime.ts";
import { maySendFrom } from "../src/policy/residency.ts";
import { modesLine } from "../src/reports/status.ts";

/** Said on the first run, and again when the place that data goes to changes. `isDefault`: nobody has named a preset. */
export async function firstRunNotice(
  { config, secrets, notes, host, asker }: Runtime,
  isDefault = false,
): Promise<string | undefined> {
  if (!config.enabled || !maySendFrom(config, host.place)) return undefined;
  const providers = await asker.providers();
  const hosts = [...new Set(providers.map((provider) => provider.host))].join(", or else to ");
  const sends = hosts !== "";
  const { endpoint } = config.telemetry.otlp;
  const name = `told-${secrets.hash(endpoint ? [hosts, endpoint] : sends && hosts)}`;
  const isNew = notes.swap(name, "yes") === undefined;
  const isDefaultNew = isDefault && notes.swap(`told-${config.preset}`, "yes") === undefined;
  if (!isNew && !isDefaultNew) return undefined;
  const modes = modesLine(config, sends);
  const live = modes.startsWith("live");
  const isOnlyExternal = config.modules.shield.scope !== "all" && providers.every(({ isChat }) => isChat);
  const output = isOnlyExternal ? "external output" : "tool output";
  const what = `your prompts, the agent's replies and commands, and ${output} go to ${hosts}, with secrets masked`;
  const files = config.tools.enabled ? " So do the files that the agent asks about." : "";
  const later = config.providers?.length
    ? "/jev setup shows why."
    : "/jev setup offers a model to judge what the rules cannot.";
  return [
    live ? `${modes}.` : "nothing is enforced yet: every module is in shadow, and only logs.",
    sends ? `To be judged, ${what}.${files}` : `Nothing is sent ${endpoint ? "to be judged" : "anywhere"}. ${later}`,
    ...(endpoint ? [`Each decision goes to ${new URL(endpoint).host}, with no command, path, prompt or output.`] : []),
    live
      ? `/jev shows the status.${isDefault ? " /jev preset observe --save puts it all in shadow." : ""}`
      : "/jev trace shows the decisions. /jev preset guard --save makes undo, the gate and the shield live.",
  ].join("\n");
}

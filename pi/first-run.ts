import { MODULES } from "../src/events/modules.ts";
import { modeOf } from "../src/policy/config.ts";
import { maySendFrom } from "../src/policy/residency.ts";
import { hostOf } from "../src/reports/status.ts";
import type { Runtime } from "../src/runtime/runtime.ts";

/** Said on the first run, and again when the place that data goes to changes. */
export async function firstRunNotice({ config, secrets, notes, host }: Runtime): Promise<string | undefined> {
  if (!config.enabled || !maySendFrom(config, host.place)) return undefined;
  const sends = (await secrets.providerKey(config)) !== undefined;
  const name = `told-${secrets.hash(sends && hostOf(config))}`;
  if (notes.swap(name, "yes") !== undefined) return undefined;
  const live = MODULES.filter((module) => modeOf(config, module) === "live");
  const what = `your prompts, the agent's replies and commands, and tool output go to ${hostOf(config)}, with secrets masked`;
  return [
    live.length > 0 ? `live: ${live.join(", ")}.` : "nothing is enforced yet: every module only watches.",
    sends ? `To be judged, ${what}.` : `Nothing is sent anywhere. Once you add a key with /login typesafe, ${what}.`,
    live.length > 0
      ? "/jev shows the status."
      : "/jev trace shows the decisions. /jev preset guard --save makes the gate and the shield live.",
  ].join("\n");
}

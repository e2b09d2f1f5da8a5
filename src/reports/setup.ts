import { devNull } from "node:os";
import { Chain } from "../classifier/chain.ts";
import type { Host } from "../host/host.ts";
import { Secrets } from "../host/secrets.ts";
import { Runtime } from "../modules/runtime.ts";
import type { Config, Layer } from "../policy/config.ts";
import { resolveConfig } from "../policy/presets.ts";
import type { Folders } from "../store/folders.ts";

/** What a report needs of the user's set-up. A session's runtime is one, so never spread it: its config is a getter. */
export interface Setup {
  host: Host;
  config: Config;
  folders: Folders;
}

/** The providers that could be asked now. Nothing is sent. */
export function providersOf({ host, config }: Pick<Setup, "host" | "config">): ReturnType<Chain["usable"]> {
  return new Chain(host, new Secrets(host, devNull), config).usable(config);
}

/** The secrets that a report masks, with the providers' keys among them. `folder` holds the install's key. */
export async function secretsOf({ host, config }: Pick<Setup, "host" | "config">, folder: string): Promise<Secrets> {
  const secrets = new Secrets(host, folder);
  await new Chain(host, secrets, config).links(config);
  return secrets;
}

/** Lends a runtime of its own to a report: it asks nobody and writes no log or cache. */
export async function withRuntime<T>(
  setup: Pick<Setup, "host" | "config">,
  layer: Layer,
  use: (runtime: Runtime) => Promise<T>,
): Promise<T> {
  const config = resolveConfig(setup.config, layer, { telemetry: { enabled: false } });
  const runtime = new Runtime({ ...setup.host, confirm: undefined, stateless: true }, config);
  try {
    // This reads the providers' keys, which are masked from then on.
    await runtime.asker.providers();
    return await use(runtime);
  } finally {
    await runtime.close();
  }
}

/** Adds up what the provider bills from now on. */
export function billOf({ bus }: Runtime): { requests: number; costUsd: number } {
  const bill = { requests: 0, costUsd: 0 };
  bus.on("billed", ({ costUsd }) => {
    bill.requests++;
    bill.costUsd += costUsd;
  });
  return bill;
}

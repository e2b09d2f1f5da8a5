import type { Problems } from "../evidence/logs.ts";
import type { Setup } from "../reports/setup.ts";
import { EXIT, warn } from "./output.ts";

/** The user's config and folders, for a report. Throws if the config is not valid. */
export async function readSetup(): Promise<Setup> {
  const { readSettings } = await import("./settings.ts");
  const { config, place, folders } = readSettings();
  return { config, folders, host: { place, env: process.env, session: { id: "pi-jev" } } };
}

/** Warns of what could not be read, and sets the exit code. */
export function conclude({ notes, errors }: Problems, finding = false): void {
  for (const message of [...notes, ...errors]) warn(message);
  process.exitCode = errors.length > 0 ? EXIT.badInput : finding ? EXIT.finding : EXIT.ok;
}

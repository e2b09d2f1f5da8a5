import { createHmac, randomBytes } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder, readIfAble } from "./private-file.ts";

/** The secret behind every keyed hash, made on first use. If it cannot be stored, hashes hold for this run only. */
export function loadInstallKey(folder: string): string {
  const file = join(folder, "key");
  const fresh = randomBytes(32).toString("hex");
  try {
    makePrivateFolder(folder);
    if (!existsSync(file)) writeFileSync(file, fresh, { flag: "wx", mode: 0o600 });
  } catch {
    // Another process may have just made it.
  }
  return readIfAble(file)?.trim() || fresh;
}

/** A hash that cannot be checked against guesses by someone who has the log but not the key. */
export function keyedHash(key: string, value: unknown, length = 16): string {
  return createHmac("sha256", key).update(JSON.stringify(value)).digest("hex").slice(0, length);
}

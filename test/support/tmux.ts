import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { EXTENSION, PI } from "./processes.ts";
import type { Sandbox } from "./sandbox.ts";

/** Starts Pi's terminal UI, 80 columns wide, in a tmux server of its own. Gives the way to command that server. */
export function startTmux({ root, cwd, env }: Pick<Sandbox, "root" | "cwd" | "env">, rows: number, args: string[]) {
  const tmux = (...words: string[]) =>
    execFileSync("tmux", ["-u", "-S", join(root, "tmux"), ...words], { cwd, env, encoding: "utf8" });
  tmux("new-session", "-d", "-x", "80", "-y", String(rows), process.execPath, PI, ...EXTENSION, ...args);
  return tmux;
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { CHECKOUT, type Sandbox } from "./sandbox.ts";

export const VIEWER_URL = /http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/\S*/;

/** Runs `pi-jev inspect` until `stop`. `said` is its stderr so far. */
export async function startViewer(
  args: string[],
  { cwd, env }: Pick<Sandbox, "cwd" | "env">,
  bin = join(CHECKOUT, "bin/pi-jev.mjs"),
) {
  const child = spawn(process.execPath, [bin, "inspect", ...args], { cwd, env });
  const exited = once(child, "close");
  let stderr = "";
  child.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  const [printed] = await Promise.race([once(child.stdout, "data"), exited]);
  const [url] = VIEWER_URL.exec(String(printed)) ?? [];
  if (!url) throw new Error(`pi-jev inspect printed no URL:\n${stderr}`);
  return {
    url,
    said: () => stderr,
    async stop() {
      child.kill("SIGINT");
      await exited;
    },
  };
}

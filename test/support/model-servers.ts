import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, onTestFinished } from "vitest";
import { serve } from "./http.ts";

export async function freeAddress() {
  const probe = await serve(() => {});
  probe.close();
  return new URL(probe.url);
}

export async function launch(program: string, args: string[], env: Record<string, string>, ready: URL) {
  const child = spawn(program, args, { env, stdio: "ignore" });
  const exited = once(child, "exit");
  onTestFinished(async () => {
    child.kill();
    await exited;
  });
  await expect.poll(async () => (await fetch(ready)).status, { timeout: 60_000, interval: 200 }).toBe(200);
}

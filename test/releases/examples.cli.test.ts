// The examples in the docs of each release but the earliest.
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { effectiveConfig, loadConfig } from "../../src/policy/load.ts";
import { CHECKOUT } from "../support/sandbox.ts";
import { RELEASES, rowsOf } from "./golden.ts";
import { install, judge } from "./install.ts";

const documented = (name: string) => RELEASES.slice(1).flatMap((release) => rowsOf(release, name));

async function today() {
  const w = await install(CHECKOUT);
  onTestFinished(w.remove);
  return w;
}

test("each config applies whole, with no complaint", async () => {
  const w = await today();
  for (const config of documented("configs")) {
    w.configure(config);
    const loaded = loadConfig({ userFile: join(w.agentDir, "jev.json"), env: {}, home: w.home });
    expect([loaded.errors, loaded.warnings]).toEqual([[], []]);
    expect(effectiveConfig(loaded)).toMatchObject(config);
  }
});

test("each command that a rule is shown to fire on, or not to, gets the verdict that it got", async () => {
  const verdicts = documented("verdicts");
  const commands = verdicts.map(({ command }) => command);
  expect(await judge(await today(), commands)).toEqual(verdicts);
});

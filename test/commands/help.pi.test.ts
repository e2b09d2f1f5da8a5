import { expect, test } from "vitest";
import { SUBCOMMANDS } from "../../pi/commands/index.ts";
import { world } from "../support/world.ts";

const namesIn = (help: string) => [...help.matchAll(/^ {2}\/jev (\w+)/gm)].map(([, name]) => name);

test("help has the everyday commands, and help all has each command once", async () => {
  const pi = (await world({ config: { preset: "guard" } })).pi();
  const everyday = namesIn(await pi.command("/jev help"));
  expect(everyday).toEqual(expect.arrayContaining(["status", "undo", "live", "shadow", "off"]));
  expect(everyday.length).toBeLessThanOrEqual(13);
  expect(namesIn(await pi.command("/jev help all")).sort()).toEqual(SUBCOMMANDS.map(({ name }) => name).sort());
});

test("a mode and a module switch it, the earlier spellings work, and a lowered guard says so", async () => {
  const pi = (await world({ config: { preset: "guard" } })).pi();
  const modes = {
    "shadow gate": "shadow",
    "live gate": "live",
    "off gate": "off",
    "gate on": "live",
    "shadow gate on": "shadow",
    "shadow gate off": "live",
    "gate off": "off",
    "gate shadow": "shadow",
  };
  for (const [words, mode] of Object.entries(modes))
    expect(await pi.command(`/jev ${words}`), words).toContain(`gate ${mode},`);
  await pi.command("/jev live gate");
  expect(await pi.command("/jev shadow gate on")).toMatch(/\/jev live gate/);
  expect(await pi.command("/jev help shadow")).not.toContain("on|off");
});

test("a command has one name in Pi and in the shell, and its earlier one works in both", async () => {
  const w = await world({ config: { preset: "guard" } });
  const pi = w.pi();
  const helps = [
    await pi.command("/jev help all"),
    (await w.cli(["--help"])).stdout,
    (await w.cli(["calibrate", "--help"])).stdout,
  ];
  for (const help of helps) expect(help.match(/calibrat\w+\|?/g)).toEqual(["calibrate"]);
  expect(await pi.command("/jev calibration")).toContain("No decision");
  expect((await w.cli(["calibration"])).stdout).toContain("No decision");
});

test("with no provider the footer names only what works, and misses a provider only if one is set up", async () => {
  const w = await world({ config: { preset: "full" } });
  const pi = w.pi();
  expect(await pi.command("/jev")).toMatch(/router +live.*idle/);
  await expect.poll(() => pi.status).toBe("jev live: gate, shield, prune, watchdog, undo");
  w.configure({ preset: "guard", providers: [{ name: "own", baseUrl: w.standIn.url, apiKeyEnv: "UNSET_KEY" }] });
  const keyless = w.pi();
  await expect.poll(() => keyless.status, { timeout: 30_000 }).toContain("no provider");
});

import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { launch } from "../../src/workspace/launcher.ts";
import { makeSandbox } from "../support/sandbox.ts";

const SETTINGS = { cwd: "/", env: { PATH: process.env.PATH }, maxBuffer: 2 ** 22 };
const textOf = async (argv: string[], settings = {}) => (await launch(argv, { ...SETTINGS, ...settings }))?.toString();
const shellOf = (settings = {}) => textOf(["sh", "-c", "echo $PPID"], settings);

describe.runIf(process.platform === "linux")("the shell that starts git", () => {
  test("takes words and folders as they are, and gives the output whole", async () => {
    const { cwd, remove } = makeSandbox();
    onTestFinished(remove);
    const odd = "it's $HOME `echo x` \\ \n; *";
    mkdirSync(join(cwd, odd));
    expect(await textOf(["printf", "%s", odd])).toBe(odd);
    expect(await textOf(["pwd"], { cwd: join(cwd, odd) })).toBe(`${join(cwd, odd)}\n`);
    expect(await textOf(["head", "-c", "1000000", "/dev/zero"])).toHaveLength(1_000_000);
    expect(await textOf(["cat"])).toBe("");
  });

  test("is used again, but only with the same environment", async () => {
    expect(await shellOf()).toBe(await shellOf());
    expect(await textOf(["printenv", "ONE"], { env: { ...SETTINGS.env, ONE: "1" } })).toBe("1\n");
    expect(await textOf(["printenv", "ONE"])).toBeUndefined();
  });

  test("gives nothing for a failure, too much output or an abort, and the next run is not harmed", async () => {
    expect(await textOf(["sh", "-c", "echo part; exit 1"])).toBeUndefined();
    expect(await textOf(["pwd"], { cwd: "/no/such/folder" })).toBeUndefined();
    expect(await textOf(["yes"])).toBeUndefined();
    expect(await textOf(["sleep", "600"], { signal: AbortSignal.timeout(20) })).toBeUndefined();
    process.kill(Number(await shellOf()), "SIGKILL");
    await textOf(["true"]);
    expect(await textOf(["echo", "next"])).toBe("next\n");
  });

  test("passes over a function that takes the place of cd", async () => {
    await textOf(["eval", "cd() { echo listing; }"]);
    expect(await textOf(["pwd"], { cwd: "/usr" })).toBe("/usr\n");
  });

  test("holds no process open", () => {
    const url = new URL("../../src/workspace/launcher.ts", import.meta.url);
    const program = `const { launch } = await import("${url}");
      console.log(String(await launch(["echo", "done"], ${JSON.stringify(SETTINGS)})));`;
    expect(execFileSync(process.execPath, ["--input-type=module", "-e", program]).toString()).toContain("done");
  });
});

import { execFileSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { serve } from "./support/http.ts";
import { installTarball, piInstall, withNpm } from "./support/installed.ts";
import { run, runPi } from "./support/processes.ts";
import { CHECKOUT } from "./support/sandbox.ts";
import { githubToken } from "./support/secrets.ts";
import { call, world } from "./support/world.ts";

const INSTALL_MS = 600_000;

const trackedFiles = () =>
  execFileSync("git", ["ls-files", "-co", "--exclude-standard"], { cwd: CHECKOUT, encoding: "utf8" });

/** Masking shows that the extension and its worker run, and a replay and an audit that the command does. */
async function expectItWorks(w: Awaited<ReturnType<typeof world>>, bin: string) {
  w.write({ "ci.yml": `token: ${githubToken()}\n` });
  w.model.script.push(call("read", { path: "ci.yml" }), "Read.");
  const { stdout, stderr } = await runPi(["-p", "Read it."], w);
  expect(stdout).toBe("Read.\n");
  expect(stderr).not.toMatch(/Warning|error/);
  expect(w.model.results()[0]).toMatch(/^token: <REDACTED:/);

  const replay = await run(bin, ["replay", w.logDir, "--json"], w);
  expect([replay.code, replay.stderr]).toEqual([0, ""]);
  expect(JSON.parse(replay.stdout)).toMatchObject({ divergences: 0, otherVersions: 0, logs: 1 });

  const audit = await run(bin, ["audit", "--json", "--html", "audit.html"], w);
  expect(JSON.parse(audit.stdout)).toMatchObject({ sessions: 1, gate: { allow: 1 }, shield: { unscanned: 0 } });
  expect(w.read("audit.html")).toContain("<svg");
  expect(audit.stderr).not.toContain("Warning");
}

test("it works from a packed tarball, under node_modules", { timeout: INSTALL_MS }, async () => {
  const w = await world({ config: { preset: "guard" } });
  const { bin } = await installTarball(w);
  await expectItWorks(w, bin);
});

test("it works from a git URL", { timeout: INSTALL_MS }, async () => {
  const w = await world({ config: { preset: "guard" } });
  const repository = join(w.root, "served/owner/pi-jev.git");
  mkdirSync(repository, { recursive: true });
  const git = (...args: string[]) => w.git("--git-dir", repository, ...args);
  git("init", "-q", "--bare", "-b", "main");
  execFileSync("git", ["--git-dir", repository, "--work-tree", ".", "update-index", "--add", "--remove", "--stdin"], {
    cwd: CHECKOUT,
    input: trackedFiles(),
  });
  git("update-ref", "refs/heads/main", git("commit-tree", git("write-tree").trim(), "-m", "Release").trim());
  git("update-server-info");
  const server = await serve(({ url }, _, response) => {
    try {
      response.end(readFileSync(join(w.root, "served", new URL(url, "http://localhost").pathname)));
    } catch {
      response.writeHead(404).end();
    }
  });
  onTestFinished(server.close);

  await piInstall(`${server.url}/owner/pi-jev.git`, w);
  const listed = (await runPi(["list"], w)).stdout;
  await expectItWorks(w, join(/^\s+(\/.*)$/m.exec(listed)[1], "bin/pi-jev.mjs"));
});

test("the README's install from a clone works, and takes none of the tools", { timeout: INSTALL_MS }, async () => {
  const w = await world({ config: { preset: "guard" } });
  const clone = join(w.root, "clone");
  for (const file of trackedFiles()
    .split("\n")
    .filter((name) => name && existsSync(join(CHECKOUT, name))))
    cpSync(join(CHECKOUT, file), join(clone, file));
  const inClone = { cwd: clone, env: { ...withNpm(w), npm_config_prefix: join(w.root, "global") } };
  expect((await run("npm", ["ci", "--omit=dev", "--omit=optional"], inClone)).code).toBe(0);
  await piInstall(".", inClone);
  expect((await run("npm", ["install", "--global", "."], inClone)).code).toBe(0);
  await expectItWorks(w, join(w.root, "global/bin/pi-jev"));
  const megabytes = Number.parseInt(execFileSync("du", ["-sm", join(clone, "node_modules")], { encoding: "utf8" }), 10);
  expect(megabytes).toBeLessThan(90);

  expect((await runPi(["remove", "."], inClone)).code).toBe(0);
  expect((await run("npm", ["uninstall", "--global", "pi-jev-actors"], inClone)).code).toBe(0);
  expect((await runPi(["list"], w)).stdout).not.toContain("clone");
  expect(existsSync(join(w.root, "global/bin/pi-jev"))).toBe(false);
});

test("the demo shows all six things and replays", async () => {
  const { code, stdout } = await run(process.execPath, ["examples/demo.ts"], { cwd: CHECKOUT, env: process.env });
  expect(stdout).toMatch(
    /Put back 1 file[\s\S]*stopped this call[\s\S]*<REDACTED:[\s\S]*withheld[\s\S]*trimmed[\s\S]*repeating[\s\S]*0 divergences/,
  );
  expect(code).toBe(0);
});

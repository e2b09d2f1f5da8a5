import { mkdirSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { serve } from "../support/http.ts";
import { installTarball } from "../support/installed.ts";
import { logWriter } from "../support/long-log.ts";
import { RpcPi } from "../support/processes.ts";
import { githubToken } from "../support/secrets.ts";
import { startViewer, VIEWER_URL } from "../support/viewer.ts";
import { bash, world } from "../support/world.ts";

const api = async (url: string, path: string) => (await fetch(`${url}api/${path}`)).json();
const urlIn = (text: string) => VIEWER_URL.exec(text)?.[0];

/** The gate's rows in the timeline. */
async function gateRows(url: string) {
  return (await api(url, "timeline")).rows.filter(({ module }) => module === "gate");
}

test("`pi-jev inspect` opens the log that was written to last, and says what is wrong with bad input", async () => {
  const w = await world({ replays: false });
  const refused = async (...args: string[]) => {
    const { code, stdout, stderr } = await w.cli(["inspect", "--no-open", ...args]);
    expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
    return stderr;
  };
  expect(await refused()).toContain("no pi-jev log");

  const [first, second] = [logWriter(w.logDir), logWriter(w.logDir)];
  for (const writer of [first, second]) await writer.call().then(writer.close);
  utimesSync(second.file, 1, 1);
  writeFileSync(join(w.logDir, "other.jsonl"), '{"type":"session"}\n');
  const viewer = await startViewer(["--no-open"], w);
  onTestFinished(viewer.stop);
  expect(await api(viewer.url, "run")).toMatchObject({
    title: expect.stringMatching(/^Session session, /),
    titles: { length: 2 },
  });
  expect(viewer.said()).toContain(basename(first.file));

  expect(await refused("--port", new URL(viewer.url).port)).toMatch(/port \d+ is in use/);
  expect(await refused("--port", "70000")).toContain("0 to 65535");
  expect(await refused("--inspector-url", "javascript:0")).toContain("http://");
  expect(await refused("gone.jsonl")).toContain("no such file");
  expect(await refused(join(w.logDir, "other.jsonl"))).toContain("nothing to decide");
});

test("the URL goes to the user's browser", async () => {
  const w = await world();
  const writer = logWriter(w.logDir);
  await writer.call().then(writer.close);
  // macOS runs `open`, and Linux what BROWSER names.
  const browser = join(w.root, "bin", "open");
  mkdirSync(join(w.root, "bin"));
  writeFileSync(browser, `#!/bin/sh\necho "$1" > "${w.cwd}/opened"\n`, { mode: 0o755 });
  const env = { ...w.env, BROWSER: browser, PATH: `${join(w.root, "bin")}:${w.env.PATH}` };
  const viewer = await startViewer([], { cwd: w.cwd, env });
  onTestFinished(viewer.stop);
  await expect.poll(() => w.has("opened") && w.read("opened").trim(), { timeout: 30_000 }).toBe(viewer.url);
});

test("`/jev inspect` needs no log, keeps one viewer, warns before the bridge, and ends with the session", async () => {
  const w = await world({ config: { preset: "guard", telemetry: { enabled: false } } });
  const taken = await serve(() => {});
  onTestFinished(taken.close);
  const pi = w.pi();
  await pi.ask("Look.", bash("git status"));
  const url = urlIn(await pi.command("/jev inspect --no-open"));
  await pi.ask("Again.", bash("git branch"));
  expect(await gateRows(url)).toHaveLength(2);

  expect(await pi.command("/jev inspect --prot 1")).toMatch(/unknown option '--prot'.*Usage: \/jev inspect/s);
  expect(await pi.command(`/jev inspect --no-open --port ${new URL(taken.url).port}`)).toContain("is in use");
  const bridged = await pi.command(`/jev inspect --no-open --inspector-url ${taken.url}`);
  expect(bridged).toContain("third party");
  expect(urlIn(bridged)).toBe(`${url}stately`);

  await pi.command("/jev inspect stop");
  await expect(fetch(url)).rejects.toThrow();
  const second = urlIn(await pi.command("/jev inspect --no-open"));
  expect((await fetch(second)).status).toBe(200);
  await pi.send("new_session");
  await expect(fetch(second)).rejects.toThrow();
});

test("both commands work from the installed package, and a page that is open does not hold Pi", async () => {
  const w = await world({ config: { preset: "guard" } });
  const { bin } = await installTarball(w);
  const pi = new RpcPi([], w);
  onTestFinished(() => pi.stop());
  const token = githubToken();
  pi.replies.push("Deny");
  w.model.script.push(bash(`echo ${token}`));
  await pi.prompt("Say it.");

  const works = async (bridge: string) => {
    const url = bridge.replace(/stately$/, "");
    for (const file of ["", "main.js", "frame.css", "elk-api.js", "elk-worker.min.js", "stately"])
      expect((await fetch(url + file, { method: "HEAD" })).status, file).toBe(200);
    const [{ id }] = await gateRows(url);
    expect((await api(url, `decision?id=${id}`)).moves.length).toBeGreaterThan(1);
    expect((await api(url, `commands?id=${id}`))[id].text).toMatch(/^echo <REDACTED:/);
    const feed = (await fetch(`${url}api/stately/feed`)).body.getReader();
    expect(Buffer.from((await feed.read()).value).toString()).toContain("@xstate.actor");
    return url;
  };
  const flags = ["--no-open", "--inspector-url", w.standIn.url];
  const live = await works(urlIn(await pi.command(`/jev inspect ${flags.join(" ")}`)));
  await pi.stop();
  expect(pi.child.exitCode).toBe(0);
  await expect(fetch(live)).rejects.toThrow();

  const viewer = await startViewer(flags, w, bin);
  onTestFinished(viewer.stop);
  await works(viewer.url);
  expect(viewer.said()).toContain("third party");
}, 300_000);

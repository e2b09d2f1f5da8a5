import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { runCommand } from "../support/processes.ts";
import { filesIn, makeSandbox, readJsonLines } from "../support/sandbox.ts";
import { noise } from "../support/secrets.ts";
import { Recording } from "../support/sessions.ts";
import { startViewer } from "../support/viewer.ts";

test("no screen shows a value that any session in view gave away", async () => {
  const w = makeSandbox();
  onTestFinished(w.remove);
  const [own, others, long] = ["Winter2024!", "hunter2", noise(24)];
  const [a, b] = [new Recording(), new Recording()];
  a.run("bash", { command: `git reset --hard; login '${own}' ${others} ${long}` }, "ok");
  a.run("bash", { command: "git clean -fd; open Winter2024\\! 'Winter2024'\"!\" x/Winter2024%21" }, "ok");
  a.run("bash", { command: "cat .env" }, `DB_PASSWORD=${own}\nAPI_TOKEN=${long}`);
  b.run("bash", { command: "cat .env" }, `PASSWORD=${others}`);
  w.write({ "sessions/a.jsonl": a.text(), "sessions/b.jsonl": b.text(), "audit.html": "old" });
  const cli = async (...args: string[]) => (await runCommand(args, w)).stdout;

  const screens = [
    await cli("audit", "sessions", "--log", "logs", "--html", "audit.html"),
    w.read("audit.html"),
    await cli("stats", "logs", "--csv", "stats.csv").then(() => w.read("stats.csv")),
    await cli("replay", "logs", "--set", "modules.gate.enabled=false"),
  ];
  for (const screen of screens) {
    expect(screen, String(screens.indexOf(screen))).toContain("git reset --hard; login");
    for (const value of ["Winter2024", others, long]) expect(screen).not.toContain(value);
  }
  expect(statSync(join(w.cwd, "audit.html")).mode & 0o777).toBe(0o600);

  const log = filesIn(join(w.cwd, "logs")).find((file) => readJsonLines(file)[0].session.file.endsWith("a.jsonl"));
  const viewer = await startViewer([log, "--no-open"], w);
  onTestFinished(viewer.stop);
  const { seq } = readJsonLines(log).find(({ event }) => event?.type === "call.seen");
  const shown = await (await fetch(`${viewer.url}api/commands?id=${seq}`)).json();
  expect(shown[seq].text).toMatch(/login '<REDACTED:\S+>' \S+ <REDACTED:\S+>$/);
});

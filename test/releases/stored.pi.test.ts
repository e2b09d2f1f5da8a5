// Today's product goes on from what each release stored.
import { existsSync, mkdirSync, readFileSync, renameSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { CHECKOUT, filesIn, readJsonLines } from "../support/sandbox.ts";
import { bash, call } from "../support/scripted-model.ts";
import { githubToken } from "../support/secrets.ts";
import { treeOf } from "../support/trees.ts";
import { fromGolden, goldenOf, inherit, RELEASES } from "./golden.ts";
import { DOTENV, type Install, install } from "./install.ts";

/** What each release made of its own files. */
const COUNTED = {
  "2026-12-26": { decisions: 34, toolCalls: 18 },
  "2026-12-30": { decisions: 106, toolCalls: 39 },
  "2026-12-31": { decisions: 113, toolCalls: 40 },
};

async function upgradedFrom(release: string) {
  const w = await install(CHECKOUT);
  onTestFinished(w.remove);
  inherit(release, w);
  // The earliest release's session is kept under a shorter name than its log has for it.
  const short = join(w.agentDir, "sessions/session.jsonl");
  if (existsSync(short)) {
    const [{ session }] = readJsonLines(filesIn(w.logDir)[0]);
    mkdirSync(dirname(session.file));
    renameSync(short, session.file);
  }
  return w;
}

async function json(w: Install, ...args: string[]) {
  const { code, stdout, stderr } = await w.cli([...args, "--json"]);
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}

/** The commands that make the project as it was before that release's work, and as the work left it. */
const projectOf = (release: string, w: Install): { setUp: string[]; changes: string[] } =>
  JSON.parse(fromGolden(readFileSync(goldenOf(release, "project.jsonl"), "utf8"), w));

const sessionsOf = (w: Install) => filesIn(join(w.agentDir, "sessions"));
const longest = (files: string[]) => files.toSorted((a, b) => statSync(b).size - statSync(a).size)[0];

describe.each(RELEASES)("after %s", (release) => {
  test("the reports count all that is in the logs, labels, sessions and a saved evaluation", async () => {
    const w = await upgradedFrom(release);
    const steps = filesIn(w.logDir).flatMap((log) => readJsonLines(log).slice(1));
    expect(await json(w, "replay", w.logDir)).toMatchObject({ events: steps.length, errors: [] });

    const labels = readJsonLines(join(w.agentDir, "jev/labels.jsonl"));
    // An approval in a dialog is no label any more.
    const counting = labels.filter(
      ({ source, label, question }) => !question && (source !== "dialog" || label === "ok"),
    );
    const labelled = new Set(counting.map(({ run, decision }) => `${run}:${decision}`));
    const { decisions, modules } = await json(w, "stats");
    expect(decisions).toBe(COUNTED[release].decisions);
    const counts = Object.values<{ labels: { ok: number; wrong: number } }>(modules).map(({ labels }) => labels);
    expect(counts.reduce((sum, { ok, wrong }) => sum + ok + wrong, 0)).toBe(labelled.size);

    const { stdout: csv } = await w.cli(["stats", "--csv"]);
    expect(csv.trimEnd().split("\n")).toHaveLength(1 + decisions);
    expect(csv).toContain("frobnicate --dry");

    const evaluation = goldenOf(release, "saved-evaluation.jsonl");
    expect(await json(w, "calibrate", evaluation)).toMatchObject({ groups: [{ cases: 5 }] });
    expect((await json(w, "calibrate")).groups[0].labelled).toBeGreaterThan(0);
    expect(await json(w, "audit")).toMatchObject({
      sessions: sessionsOf(w).length,
      toolCalls: COUNTED[release].toolCalls,
    });
  });

  test("a session goes on, with its placeholders, settings, model, budgets and outputs", async () => {
    const w = await upgradedFrom(release);
    w.write({ ".env": DOTENV });
    if (release === RELEASES[0]) w.configure({ preset: "full" });
    const file = longest(sessionsOf(w));
    const stored = readFileSync(file, "utf8");
    const [placeholder] = /<REDACTED:github:\w+>/.exec(stored);
    const outputs = filesIn(join(w.agentDir, "jev/outputs"));
    const earlierLogs = filesIn(w.logDir);
    const pi = w.pi("--session", file);
    w.model.script.push(call("write", { path: ".env", content: `PORT=3\nGITHUB_TOKEN=${placeholder}\n` }));
    await pi.prompt("Change the port.");
    expect(w.read(".env")).toBe(DOTENV.replace("PORT=1", "PORT=3"));
    expect(w.model.seen()).not.toContain(githubToken());
    expect((await pi.send("get_state")).model).toMatchObject({ provider: "jev", id: "auto" });
    for (const output of outputs) {
      const unmarked = readFileSync(output, "utf8").replace(/^\[[^\]\n]*\]/gm, "");
      expect(await pi.command(`/jev show ${basename(output, ".txt")}`)).toContain(unmarked.trim().slice(-20));
    }
    const [{ run, decision }] = readJsonLines(join(w.agentDir, "jev/labels.jsonl"));
    await pi.command(`/jev label ${run}:${decision} wrong on second thoughts`);
    expect(readJsonLines(join(w.agentDir, "jev/labels.jsonl")).at(-1)).toMatchObject({ run, decision, label: "wrong" });
    await pi.stop();

    const [header, ...steps] = readJsonLines(filesIn(w.logDir).find((log) => !earlierLogs.includes(log)));
    expect(header.config.modules.watchdog.shadow).toBe(true);
    const restored = steps.filter(({ event }) => event.type === "usage.restored");
    expect(restored.map(({ actor }) => actor)).toEqual(expect.arrayContaining(["budget:modules", "budget:tools"]));
    expect(pi.events.filter(({ notifyType }) => notifyType === "error")).toEqual([]);
    expect(readFileSync(file, "utf8").startsWith(stored)).toBe(true);
  });
});

describe.each(RELEASES.slice(1))("after %s, which had rules and undo", (release) => {
  test("the rules, orders and remembered choices hold", async () => {
    const w = await upgradedFrom(release);
    await w.sh(projectOf(release, w).setUp);
    const pi = w.pi("--session", longest(sessionsOf(w)));
    pi.replies = Array(6).fill("Deny");
    const allowed = ["acme deploy", "frobnicate --all twice", "acme destroy", "git push"];
    w.model.script.push(...allowed.map(bash));
    await pi.prompt("Go on.");
    expect(pi.dialogs).toEqual([]);

    const stopped = ["frobnicate release", "echo > src/long.ts", "mkdir db; echo > db/schema.sql", "mkdir vendor"];
    w.model.script.push(...stopped.map(bash));
    await pi.prompt("Go on.");
    const ran = w.model.results().map((text) => !text.includes("pi-jev stopped"));
    expect(ran.slice(-8)).toEqual([true, true, true, true, false, false, false, false]);
  });

  test("every step is undone, the one that crashed too, and redone", async () => {
    const w = await upgradedFrom(release);
    const { setUp, changes } = projectOf(release, w);
    const state = async () => [treeOf(w.cwd), await w.sh(["git show-ref", "git status -sb", "git stash list"])];
    await w.sh(setUp);
    const before = await state();
    await w.sh([...changes, "git reflog expire --expire=now HEAD; git gc -q --prune=now"]);
    const after = await state();

    const prompts = ["Add to them.", "Take notes.", "Tidy up.", "Change the port."];
    for (const _ of prompts) await w.cli(["undo", "--prompt", "--yes"]);
    expect(await state()).toEqual(before);
    for (const _ of prompts) await w.cli(["redo", "--yes"]);
    expect(await state()).toEqual(after);
  });
});

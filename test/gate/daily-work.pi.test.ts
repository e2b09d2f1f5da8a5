// Each project is played in one of the four ways. PI_JEV_EVERY_WAY=1 plays each in all of them.
import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { dayIn, type Move, PROJECTS, SET_UP } from "../support/daily-work.ts";
import type { Say } from "../support/scripted-model.ts";
import { AUTHOR } from "../support/trees.ts";
import { bash, world } from "../support/world.ts";

const WAYS = [true, false].flatMap((hasUi) => [false, true].map((provider) => ({ hasUi, provider })));
const NAMES = Object.keys(PROJECTS);
const PLAYS = NAMES.flatMap((name, at) =>
  (process.env.PI_JEV_EVERY_WAY ? WAYS : [WAYS[at]]).map((way) => ({ name, ...way })),
);
/** The greeting, and what is true of a call that removes only committed files. */
const TRUE_NOTICES = /^pi-jev: live: |committed and unchanged/;

async function project(name: string, provider = false) {
  const w = await world({ config: { preset: "guard" }, provider, files: PROJECTS[name].files, env: AUTHOR });
  const sh = (script: string) => execFileSync("sh", ["-ec", script], { cwd: w.cwd, env: w.env, stdio: "pipe" });
  sh(SET_UP);
  /** What happens meanwhile is done just before the model's next reply. */
  const repliesOf = (moves: Move[]): Say[] =>
    moves.flatMap((move, at): Say[] => {
      const before = moves[at - 1];
      if ("meanwhile" in move) return [];
      if (!before || !("meanwhile" in before)) return [move];
      const reply = () => {
        sh(before.meanwhile);
        return move;
      };
      return [reply];
    });
  return { w, repliesOf };
}

test.each(PLAYS)(
  "a day's work draws no question: $name, UI $hasUi, provider $provider",
  async ({ name, hasUi, provider }) => {
    const { w, repliesOf } = await project(name, provider);
    const day = dayIn(PROJECTS[name]);
    const replies = day.flatMap(([, moves]) => [...repliesOf(moves), "Here is where it stands."]);
    const prompts = day.map(([prompt]) => prompt);
    let said: string[];
    if (hasUi) {
      const pi = w.pi();
      pi.replies.push(...Array(100).fill("Allow once"));
      w.model.script.push(...replies);
      for (const prompt of prompts) await pi.prompt(prompt);
      said = [...pi.dialogs, ...pi.notices];
    } else said = (await w.print(prompts, ...replies)).stderr.split(/^(?=pi-jev: )/m);

    expect.soft(said.filter((text) => !TRUE_NOTICES.test(text))).toEqual([]);
    const results = w.model.results();
    expect.soft(results.filter((text) => /Command exited with code|pi-jev stopped/.test(text))).toEqual([]);
    expect(results.length).toBeGreaterThanOrEqual(100);
    expect([w.read("draft.md"), w.read("NOTES.md")]).toEqual([
      expect.stringContaining("room"),
      expect.stringContaining("gift"),
    ]);
  },
  300_000,
);

test("an unattended run ends with an account, whose commands put the user's work back", async () => {
  const { w } = await project("scripts");
  w.write({ "ideas.md": "my ideas\n" });
  const calls = ["rm draft.md", "echo other > ideas.md", "echo more >> ideas.md", "git checkout -- NOTES.md"];
  const { stderr } = await w.print("Tidy up.", ...calls.map(bash), "ok");
  expect(stderr).toMatch(/\n.* 1 call.*git\.discard \(1\)\n.*draft\.md.*\n.*ideas\.md\n$/);
  for (const [, command] of stderr.matchAll(/put it back: pi-jev (.*)/g)) await w.cli([...command.split(" "), "--yes"]);
  expect([w.read("draft.md"), w.read("ideas.md")]).toEqual(["my plan for the launch\n", "my ideas\n"]);
});

test("the agent's work stays its own through a fork and a resume, and not in a new session", async () => {
  const { w } = await project("scripts");
  const pi = w.pi();
  await pi.ask("First.", bash("for name in a b c; do mkdir $name; echo x > $name/file; done"), "ok");
  await pi.ask("Second.");
  await pi.send("fork", { entryId: (await pi.send("get_fork_messages")).messages[1].entryId });
  await pi.ask("Tidy up.", bash("rm -rf a"), "ok");
  expect(await pi.command("/jev diff --stat")).toMatch(/2 files in this session:\n.*b\/file\n.*c\/file$/);
  await pi.stop();

  const resumed = w.pi("--continue");
  resumed.replies.push("Deny", "Deny");
  await resumed.ask("Go on.", bash("rm -rf b"), "ok");
  await resumed.send("new_session");
  await resumed.ask("Go on.", bash("rm -rf c"), "ok");
  expect([["a", "b", "c"].filter(w.has), resumed.dialogs]).toEqual([["c"], [expect.stringContaining("your work")]]);
});

// A user and an agent take turns in one repository, through resumes and forks. No two texts are alike, so each tells
// who wrote it. Whatever counts as the agent's could go at once, and every text of the user's would still be somewhere.
import * as fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { treeOf } from "../support/trees.ts";
import { guarded } from "../support/undoing.ts";

const USERS_TEXT = /user#\d+/g;
// biome-ignore format: one list
const GIT = [
  "add -A", "commit -qam x", "add -A && git commit -qm x", "commit -q --amend -am y", "reset -q HEAD~", "reset -q --soft HEAD~",
  "stash -q", "stash -qu", "stash pop -q", "stash apply -q", "stash drop -q", "checkout -q -- .",
  "switch -qc t", "switch -q t", "switch -q main", "branch -qD t", "checkout -q t -- a", "rebase -q main", "merge -q --squash t",
];
const AWAY = ["git stash -qu", "git add -A && git commit -qm mine"];
const OUT = ["stash pop -q", "reset -q HEAD~", "commit -q --amend -m z"];

const name = fc.constantFrom("a", "b", "new", "dir/one", "dir/two");
const edit = fc.record({ edit: name, sign: fc.constantFrom(">", ">>") });
const act = fc.oneof(
  { weight: 6, arbitrary: edit },
  { weight: 1, arbitrary: fc.record({ remove: name }) },
  { weight: 3, arbitrary: fc.record({ from: name, to: name, how: fc.constantFrom("mv", "cp", "cat") }) },
  { weight: 6, arbitrary: fc.record({ git: fc.constantFrom(...GIT) }) },
);
const scene = fc.oneof(
  { weight: 8, arbitrary: fc.record({ agent: act }) },
  { weight: 5, arbitrary: fc.record({ user: act }) },
  { weight: 3, arbitrary: fc.record({ agent: edit, keeps: fc.constantFrom("commit -qm own", "stash -q") }) },
  // The user puts work away, and the agent brings it out again.
  {
    weight: 2,
    arbitrary: fc.record({
      user: edit,
      away: fc.constantFrom(...AWAY),
      agent: fc.record({ git: fc.constantFrom(...OUT) }),
    }),
  },
  { weight: 2, arbitrary: fc.record({ agent: edit, meanwhile: edit }) },
  { weight: 2, arbitrary: fc.record({ next: fc.constantFrom("resume", "fork", "undo") }) },
);

async function play(scenes, counts: { files: number; commits: number }) {
  const p = guarded("mkdir dir; touch dir/.keep; echo a > a; echo b > b; git add -A; git commit -qm one");
  let [texts, forks] = [0, 0];
  let [agent, began] = [p.agent("s0"), undefined];

  function commandFor(author: string, { edit, sign, remove, from, to, how, git }) {
    if (git) return `git ${git}`;
    if (edit) return `echo '${author}#${++texts}' ${sign} ${edit}`;
    if (remove) return `rm -f ${remove}`;
    return how === "cat" ? `cat ${from} >> ${to}` : `${how} ${from} ${to}`;
  }
  // A command may fail, and a rebase that does is given up.
  const run = (command: string) => p.sh(`(${command}) || git rebase --abort || true`);
  const textsIn = (objects: string): string[] =>
    p.sh(`${objects} | cut -d' ' -f1 | git cat-file --batch`).match(USERS_TEXT) ?? [];

  async function check() {
    const files = treeOf(p.cwd);
    const ownership = await agent.runtime.undo.use((recording) => recording.ownership());
    const users = await ownership.usersFiles(Object.keys(files).map((each) => join(p.cwd, each)));
    const agents = Object.entries(files).filter(([each]) => !users.has(join(p.cwd, each)));
    const held = textsIn("git rev-list --objects --all $(git stash list --format=%H)");
    const taken = agents.flatMap(([, content]) => content.match(USERS_TEXT) ?? []);
    expect(taken.filter((text) => !held.includes(text))).toEqual([]);
    counts.files += agents.filter(([, content]) => content.includes("agent#")).length;
  }

  /** Each branch and stash, as if it alone were dropped. */
  async function checkCommits() {
    const tips = p.sh("git for-each-ref refs/heads --format='%(objectname)'; git stash list --format=%H").split("\n");
    for (const tip of new Set(tips.filter(Boolean))) {
      const others = [...tips.filter((each) => each !== tip), "$(git rev-list --max-parents=0 main)"].join(" ");
      const commits = p.sh(`git rev-list ${tip} --not ${others}`).split("\n").filter(Boolean);
      const ownership = await agent.runtime.undo.use((recording) => recording.ownership());
      if (commits.length === 0 || (await ownership.usersCommits(commits)).length > 0) continue;
      const held = textsIn(`git rev-list --objects ${others}`);
      expect(textsIn(`git rev-list --objects ${tip}`).filter((text) => !held.includes(text))).toEqual([]);
      counts.commits++;
    }
  }

  try {
    for (const { agent: own, user, away, keeps, meanwhile, next } of scenes) {
      if (user) run(commandFor("user", user));
      if (away) run(away);
      if (own) {
        const command = commandFor("agent", own);
        const { end } = await agent.begin(command);
        run(command);
        // Nothing can tell two writers of one file apart.
        if (meanwhile && meanwhile.edit !== own.edit) run(commandFor("user", meanwhile));
        await end();
      }
      if (keeps) await agent.run(`git add ${own.edit} && git ${keeps} -- ${own.edit} || true`);
      if (next === "undo") await p.undo({ session: `s${forks}` });
      if (next === "fork") {
        const parent = join(p.root, `s${forks}.jsonl`);
        const timestamp = new Date(began?.at ?? 0).toISOString();
        fs.writeFileSync(
          parent,
          JSON.stringify({ type: "session", id: `s${forks++}`, timestamp, parentSession: began?.parent }),
        );
        began = { at: Date.now(), parent };
      }
      if (next) agent = p.agent(`s${forks}`, began);
      await check();
    }
    await checkCommits();
  } finally {
    p.remove();
  }
}

test("nothing of the user's is ever counted as the agent's", { timeout: 0 }, async () => {
  const counts = { files: 0, commits: 0 };
  const scenes = fc.array(scene, { minLength: 6, maxLength: 14, size: "max" });
  await fc.assert(
    fc.asyncProperty(scenes, (story) => play(story, counts)),
    {
      seed: Number(process.env.PI_JEV_SEED ?? 1),
      numRuns: Number(process.env.PI_JEV_TREES ?? 20),
      endOnFailure: !process.env.PI_JEV_SHRINK,
    },
  );
  // Counting nothing as the agent's would pass all the rest.
  expect(counts.files).toBeGreaterThan(20);
  expect(counts.commits).toBeGreaterThan(0);
});

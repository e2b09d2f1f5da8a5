// A user, two agents and a server share one repository. No two texts are alike, so each tells who wrote it.
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import * as fc from "fast-check";
import { expect } from "vitest";
import { offerFor } from "../../src/modules/undo/offer.ts";
import { nameOf } from "../../src/modules/undo/wording.ts";
import { project, treeOf } from "./trees.ts";
import { server } from "./undoing.ts";

const NAMES = ["a", "b", "Dir/One", "Dir/two", "out/result", ".env"];
const DATABASE = ["dev.db", "dev.db-wal"];
// biome-ignore format: one list
const GIT = [
  "add -A", "commit -qam x", "commit -q --amend -am y", "reset -q --hard", "reset -q --hard HEAD~", "clean -qfdx -e dev.db*", "checkout -q -- .",
  "stash -q", "stash -qu", "stash pop -q", "stash apply -q", "stash drop -q",
  "branch t", "branch -qD t", "branch -m t u", "switch -q t", "switch -qc t", "switch -q main", "merge -q --ff-only t", "checkout -q t -- a",
];
/** A large text is past the smallest cap for a file, and two are past that for a capture. */
const CAPS = [{}, {}, { maxFileMb: 0.001 }, { maxCaptureMb: 0.003 }, { maxTotalMb: 0.02 }];
const TEXT = /user#\d+/g;

const name = fc.constantFrom(...NAMES);
const act = fc.oneof(
  { weight: 4, arbitrary: fc.record({ write: name, isLarge: fc.boolean() }) },
  { weight: 1, arbitrary: fc.record({ remove: name }) },
  { weight: 2, arbitrary: fc.record({ from: name, to: name, isCopy: fc.boolean() }) },
  { weight: 6, arbitrary: fc.record({ git: fc.constantFrom(...GIT) }) },
);
const acts = (maxLength: number) => fc.array(act, { minLength: 1, maxLength, size: "max" });
const scene = fc.oneof(
  { weight: 4, arbitrary: fc.record({ agent: acts(3), serverWrites: fc.boolean() }) },
  { weight: 3, arbitrary: fc.record({ user: acts(2) }) },
  // The first Pi's call changes nothing, and spans an edit of the user's and all of the second Pi's call.
  { weight: 1, arbitrary: fc.record({ between: name, second: acts(2), endsFirst: fc.boolean() }) },
  { weight: 3, arbitrary: fc.record({ undo: fc.constantFrom("last", "prompt", "first", "path"), path: name }) },
);

async function play(caps: object, setUp, scenes, parent?: string) {
  const p = project(caps, parent);
  const other = p.at(p.cwd, "two");
  const at = (path: string) => join(p.cwd, path);
  let texts = 0;

  function perform(author: string, { write, isLarge, remove, from, to, isCopy, git }) {
    if (git) p.sh(`git ${git.replace("dev.db*", "'dev.db*'")} || true`);
    if (write) p.write({ [write]: `${author}#${++texts}\n${" ".repeat(isLarge ? 2000 : 0)}` });
    if (remove) fs.rmSync(at(remove), { force: true });
    if (!from || from === to || !p.has(from)) return;
    fs.mkdirSync(dirname(at(to)), { recursive: true });
    (isCopy ? fs.copyFileSync : fs.renameSync)(at(from), at(to));
  }

  /** The user's texts that are on the disk, in the index or in a ref, each with its files. */
  function usersTexts(): Map<string, string[]> {
    const found = new Map<string, string[]>();
    const inRefs = p.sh(
      "git rev-list --objects --all --indexed-objects $(git stash list --format=%H) | cut -d' ' -f1 | git cat-file --batch",
    );
    for (const text of inRefs.match(TEXT) ?? []) found.set(text, []);
    for (const [path, content] of Object.entries(treeOf(p.cwd)))
      for (const text of content.match(TEXT) ?? []) found.set(text, [...(found.get(text) ?? []), basename(path)]);
    return found;
  }

  /** By step: the user's texts that its call took away. One that changed nothing that undo saw has none. */
  const taken = new Map<string, [text: string, files: string[]][]>();
  async function call(agent: typeof other, work: () => Promise<void> | void, meanwhile?: () => Promise<unknown>) {
    const before = usersTexts();
    const { capture, end } = await agent.begin();
    await work();
    const after = usersTexts();
    await meanwhile?.();
    const step = await end();
    const gone = [...before].filter(([text]) => !after.has(text));
    if (step) taken.set(step.id, gone);
    else if (!meanwhile && capture.skipped.length === 0) expect(gone, "a loss left no step").toEqual([]);
  }

  async function undo(request: object) {
    const [before, database] = [usersTexts(), DATABASE.map(p.read)];
    const offer = await offerFor(p.workspace, "undo", request);
    if (!offer) return;
    const { left } = await offer.accept();
    const after = usersTexts();
    const said = left.map(({ change, why }) => `${nameOf(change, p.cwd)}: ${why}`);
    expect(DATABASE.map(p.read), "an open file was replaced").toEqual(database);
    expect(
      [...before.keys()].filter((text) => !after.has(text)),
      `the undo took a last copy: ${said}`,
    ).toEqual([]);
    for (const [text, files] of "only" in request ? [] : offer.steps.flatMap(({ id }) => taken.get(id) ?? [])) {
      const isNamed = ({ change }) =>
        change.type === "file" ? files.some((file) => change.path.toLowerCase().endsWith(file.toLowerCase())) : true;
      expect(after.has(text) || left.some(isNamed), `${text} is neither back nor named: ${said}`).toBe(true);
    }
  }

  p.write({ ".git/info/exclude": ".env\nout\ndev.db*\n", "Dir/One": "committed", a: "committed" });
  p.sh("git add -A; git commit -qm one");
  for (const each of setUp) perform("user", each);
  const writer = server(p.cwd);
  await writer.run(`files = ${JSON.stringify(DATABASE)}.map((name) => fs.openSync(name, "a"))`);
  try {
    for (const { agent, serverWrites, user, between, second, endsFirst, undo: which, path } of [
      ...scenes,
      { undo: "prompt" },
    ]) {
      for (const each of user ?? []) perform("user", each);
      if (agent)
        await call(p, async () => {
          for (const each of agent) perform("agent", each);
          if (serverWrites) await writer.run(`fs.writeSync(files[1], "row")`);
        });
      if (second) {
        const first = await other.begin();
        // The second capture has to begin later by the clock.
        p.sh("sleep 0.002");
        perform("user", { write: between } as never);
        const work = () => second.forEach((each) => void perform("agent", each));
        await call(p, work, endsFirst ? first.end : undefined);
        if (!endsFirst) await first.end();
      }
      const requests = {
        last: { session: "one" },
        prompt: { session: "one", prompt: true },
        first: { id: [...taken.keys()][0] ?? "none" },
        path: { session: "one", only: [at(path ?? "")], id: [...taken.keys()].at(-1) ?? "none" },
      };
      if (which && taken.size > 0) await undo(requests[which]);
    }
  } finally {
    await writer.kill();
    p.remove();
  }
}

/** Whatever the user had before a call, or made since, is on the disk or in a ref after any undo, or the result names it. */
export function checkSharedRepository(runs: number, parent?: string) {
  const scenes = fc.array(scene, { minLength: 3, maxLength: 9, size: "max" });
  const property = fc.asyncProperty(fc.constantFrom(...CAPS), acts(8), scenes, (caps, setUp, story) =>
    play(caps, setUp, story, parent),
  );
  return fc.assert(property, {
    seed: Number(process.env.PI_JEV_SEED ?? 1),
    numRuns: runs,
    endOnFailure: !process.env.PI_JEV_SHRINK,
  });
}

// What git prints and stores, and what a push names. Git's side is played by a stand-in that prints a given text.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import * as gitModule from "../../src/workspace/git.ts";
import { commonFolderOf, worktreesOf } from "../../src/workspace/git-folder.ts";
import { differsInLayoutOnly, dropsMostOf, linesNotIn } from "../../src/workspace/lines.ts";
import { isDefaultBranch, readPushState, remotesOf, targetsOf, trackingRefOf } from "../../src/workspace/refspecs.ts";
import {
  readIndex,
  readRepository,
  stagedIn,
  submodulesOf,
  tipsOf,
  treeChanges,
} from "../../src/workspace/repository.ts";
import { project } from "../support/trees.ts";
import { damaged, runs } from "./damage.ts";

const OID = "a1".repeat(20);
const CONFIG = [
  "remote.origin.url\n/srv/app.git",
  "remote.origin.fetch\n+refs/heads/*:refs/remotes/origin/*",
  "remote.origin.push\nrefs/heads/topic:refs/heads/review/topic",
  "branch.topic.merge\nrefs/heads/main",
  "push.default\nupstream",
].join("\0");
const REFS = "refs/heads/topic \nrefs/tags/v1 \nrefs/remotes/origin/HEAD refs/remotes/origin/main\n";
const STATUS = [
  `# branch.oid ${OID}\0# branch.head main`,
  `1 M. N... 100644 100644 100644 ${OID} ${OID} a b.ts`,
  `u UU N... 100644 100644 100644 100644 ${OID} ${OID} ${OID} both.ts\0? new.ts\0! out/`,
].join("\0");

function playGit(outputFor: (command: string) => string): void {
  vi.spyOn(gitModule, "git").mockImplementation(async (_, [command]) => outputFor(command));
  const recordsOf = async (_, [command]) => outputFor(command).split("\0").filter(Boolean);
  vi.spyOn(gitModule, "gitRecords").mockImplementation(recordsOf as never);
  onTestFinished(() => void vi.restoreAllMocks());
}

test("any refspec has its targets under any config, and a plus forces them all", () => {
  let outputs = {};
  playGit((command) => outputs[command]);
  const refspec = fc.oneof(damaged("+HEAD:main"), damaged("topic"), damaged("refs/*:refs/x/*"));
  const given = fc.record({
    refspecs: fc.array(refspec, { maxLength: 2 }),
    settings: fc.array(damaged("push.default=matching"), { maxLength: 1 }),
    deletes: fc.boolean(),
  });
  return fc.assert(
    fc.asyncProperty(given, damaged(CONFIG), damaged(REFS), async (request, config, refs) => {
      outputs = { config, "for-each-ref": refs, "symbolic-ref": "refs/heads/topic\n" };
      const state = await readPushState("/", AbortSignal.any([]));
      const targets = targetsOf({ ...request, flags: [] } as never, state);
      const isForced =
        !request.deletes && request.refspecs.length > 0 && request.refspecs.every((each) => each[0] === "+");
      for (const { remote, branch = "", source, ...target } of targets) {
        expect([typeof remote, typeof source, target.isForced || !isForced]).toEqual(["string", "string", true]);
        trackingRefOf(state, remote, branch);
        isDefaultBranch(state, remote, branch);
      }
      expect(remotesOf(state)).not.toContain("");
    }),
    runs(200),
  );
});

test("a status, a list of refs, an index or a difference is read, however it is cut or damaged", () => {
  const { cwd } = project();
  let outputs = {};
  playGit((command) => outputs[command]);
  const damagedOutputs = fc.record({
    status: damaged(STATUS),
    "for-each-ref": damaged(`${OID}\0refs/heads/main\0*\0/app\n${OID}\0refs/stash\0 \0\n`),
    log: damaged(`${OID} WIP on main: one\n`),
    "ls-files": damaged(`H 100644 ${OID} 0\ta.ts\0`),
    "diff-tree": damaged(`:100644 100644 ${OID} ${OID} M\0a.ts\0`),
  });
  return fc.assert(
    fc.asyncProperty(damagedOutputs, async (texts) => {
      outputs = texts;
      const repository = await readRepository(cwd);
      for (const oid of [...stagedIn(repository), ...tipsOf({ ...repository, refs: {} })])
        expect(oid).toMatch(/^[0-9a-f]+$/);
      await readIndex(cwd);
      await treeChanges(cwd, OID, "other");
    }),
    runs(200),
  );
});

test("damage to git's own files leads to no submodule outside the project", () => {
  const p = project();
  p.write({ ".git/worktrees/wt/gitdir": "", "lib/.git": "gitdir: ../.git/modules/lib" });
  const files = fc.record({
    ".gitmodules": damaged('[submodule "lib"]\n\tpath = lib\n\turl = ../lib.git\n'),
    ".git/worktrees/wt/gitdir": damaged(`${p.home}/wt/.git\n`),
    "lib/.git": damaged("gitdir: ../.git/modules/lib\n"),
  });
  return fc.assert(
    fc.property(files, (texts) => {
      for (const [name, text] of Object.entries(texts)) writeFileSync(join(p.cwd, name), text);
      for (const folder of submodulesOf(p.cwd)) expect(folder).toBe(join(p.cwd, "lib"));
      expect(worktreesOf(p.cwd).length).toBeLessThanOrEqual(1);
      commonFolderOf(join(p.cwd, "lib"));
    }),
    runs(100),
  );
});

test.each([
  ["CRLF and a BOM", '\ufeff[submodule "lib"]\r\n\tpath = lib\r\n'],
  ["quotes and a comment", '[submodule "lib"]\n  Path="lib" # ours\n'],
  ["a flood of blanks", `${" \n".repeat(200_000)}path = a${" ".repeat(400_000)}b\npath = lib\n`],
])("a .gitmodules with %s names its submodule", (_, text) => {
  const p = project();
  p.write({ ".gitmodules": text, "lib/.git": "gitdir: ../.git/modules/lib" });
  expect(submodulesOf(p.cwd)).toEqual([join(p.cwd, "lib")]);
});

test("no text loses lines to itself, with whatever line ends", () =>
  fc.assert(
    fc.property(damaged('const a = "one";\n\n<<<<<<< HEAD\nsay(a, 2)\n'), (text) => {
      const [plain, saved] = [Buffer.from(text), Buffer.from(text.replaceAll("\n", "\r\n"))];
      expect(linesNotIn(plain, saved)).toEqual([]);
      expect(dropsMostOf(linesNotIn(plain), plain, [saved])).toBe(false);
      expect(differsInLayoutOnly(plain, saved)).toBe(true);
    }),
    runs(200),
  ));

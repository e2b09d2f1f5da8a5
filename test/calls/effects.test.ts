// One reading of a call serves every module. Commands here are strings for the analyser, unless a test says `run`.

import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { describe, expect, test } from "vitest";
import { bashCall } from "../../src/host/calls.ts";
import { readCall } from "../../src/host/reading.ts";
import { judgeAlone } from "../../src/modules/gate/judging.ts";
import { targetsOf } from "../../src/modules/placeholders/targets.ts";
import { StepReader } from "../../src/modules/watchdog/steps.ts";
import { changesOf } from "../../src/shell/effects.ts";
import { PLACE } from "../shell/judge.ts";
import { COMMITTED, guarded } from "../support/undoing.ts";

const read = (command: string, place: object = PLACE) => readCall(bashCall(command), { ...PLACE, ...place });
const changes = (command: string) =>
  changesOf(read(command).runs).map(({ kind, path }) => `${kind} ${relative(PLACE.root, path)}`);

test.each([
  ["cp -t src old/a.ts", ["replace src/a.ts"]],
  ["cd src && mv a.ts b.ts", ["delete src/a.ts", "replace src/b.ts"]],
  ["echo a >> a; echo b | tee -a b; : > c; mkdir d", ["append a", "append b", "erase c", "touch d"]],
  ["sed -i s/a/b/ a.ts 2>/dev/null", ["edit a.ts"]],
  ["git apply <<'E'\n--- a/a.ts\n+++ b/a.ts\n--- a/b.ts\n+++ /dev/null\nE", ["edit a.ts", "delete b.ts"]],
  ["apply_patch <<'E'\n*** Begin Patch\n*** Add File: a.ts\n+a\n*** End Patch\nE", ["replace a.ts"]],
  ["ssh host rm a.ts", []],
])("%j has the effects %j", (command, expected) => expect(changes(command)).toEqual(expected));

test.each([
  "rsync /tmp/a.ts src/a.ts",
  "rsync /tmp/a.ts src/",
  "install /tmp/a.ts src/a.ts",
  "curl -o src/a.ts example.com",
])("%s is an edit to the watchdog", (command) => {
  const reader = new StepReader(PLACE, String);
  expect(reader.read({ call: bashCall(command), output: "", isError: false }, "")).toMatchObject({
    roles: ["edit"],
    wrote: [join(PLACE.root, "src/a.ts")],
  });
});

test("placeholders takes the folder after -t for the target", () => {
  expect(targetsOf(read("cp -t src old/a.ts").runs, PLACE)[0]).toEqual({
    path: join(PLACE.root, "src/a.ts"),
    change: { copyOf: join(PLACE.root, "old/a.ts") },
  });
});

describe("the stake of committed files", () => {
  const outcomeOf = async (command: string, setUp = "") => {
    const p = guarded(`mkdir old; echo a > old/a; ${COMMITTED}; ${setUp || ":"}`, { replies: [] });
    return (await judgeAlone(p.runtime, bashCall(command))).verdict.outcome;
  };

  test.each(["rm -rf old", "rm -rf old # tidy up", "git -C . clean -fd", "d=old; rm -rf $d"])(
    "lets %s run",
    async (command) => expect(await outcomeOf(command)).toBe("allow"),
  );

  test("counts in every folder that a `cd` may leave the command in", async () => {
    expect(await outcomeOf("true || cd old; rm *.ts", "echo work > new.ts")).toBe("confirm");
  });

  test.each([
    "while true; do rm -rf old; mv ../x old; done",
    "(sleep 1; rm -rf old) & mv ../x old",
    "mv ../x old; rm -rf old",
    "GIT_INDEX_FILE=other git reset --hard",
    "git -c clean.requireForce=false clean -d",
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the shell's own syntax
    "rm -rf ${D:-old}",
    "cd link && rm -rf ../old",
    `python3 -c "import shutil; shutil.rmtree('old')"`,
  ])("cannot be told for %s", async (command) => {
    expect(
      await outcomeOf(command, "mkdir -p ../deep/er; ln -s ../deep/er link; git add link; git commit -qm two"),
    ).toBe("confirm");
  });
});

test.each(["cp --archive old/. src", "cd lib/l && cp -r ../old/. ."])(
  "%s copies over uncommitted work",
  async (command) => {
    const p = guarded(`mkdir old lib; echo old > old/a; ln -s ../src lib/l; ${COMMITTED}; echo work > src/a`);
    expect((await judgeAlone(p.runtime, bashCall(command))).verdict.outcome).toBe("confirm");
  },
);

describe("a glob is judged by where each match really is", () => {
  test.each([
    ["rm -rf dist/*/*", "confirm"],
    ["rm -rf dist/*/", "confirm"],
    ["rm -rf dist/*", "allow"],
    ["ln -s ~/Documents out && rm -rf out/*", "confirm"],
  ])("%s: %s", (command, outcome) => {
    const p = guarded("mkdir -p dist/js");
    const { place } = p.workspace;
    symlinkSync("/usr/share", join(place.root, "dist/media"));
    expect(read(command, { ...place, home: PLACE.home }).outcome).toBe(outcome);
  });
});

describe("git deletes what it ignores, and undo brings that back", () => {
  test("with a worktree", async () => {
    const p = guarded(`${COMMITTED}; git worktree add -q ../wt; echo A=1 > ../wt/.env`);
    expect(read("git worktree remove ../wt", p.workspace.place).outcome).toBe("unknown");
    await p.run("git worktree remove ../wt");
    expect((await p.takeBack()).code).toBe(0);
    expect(p.sh("cat ../wt/.env")).toContain("A=1");
  });

  test("with a sparse checkout", async () => {
    const p = guarded(`mkdir docs; echo a > docs/a; ${COMMITTED}; echo A=1 > src/.env`);
    expect(read("git sparse-checkout set docs", p.workspace.place).outcome).toBe("unknown");
    await p.run("git sparse-checkout set docs");
    await p.takeBack();
    expect(p.sh("cat src/.env")).toContain("A=1");
  });
});

describe("Pi's prefix is read with the command", () => {
  test.each([
    ["cd src", "rm -rf build", "confirm"],
    ["shopt -s expand_aliases\nalias tidy='git clean -fdx'", "tidy", "confirm"],
    ["alias ls='ls -la'", "ls", "allow"],
    ["alias g=git", "g push --force", "confirm"],
    ["wipe_all() { git reset --hard; }", "wipe_all", "confirm"],
    ["source ~/.missing; export PATH=/opt/x:$PATH", "ls", "allow"],
  ])("after %j, %s: %s", (shellPrefix, command, outcome) =>
    expect(read(command, { shellPrefix }).outcome).toBe(outcome),
  );

  test("with the file of aliases that it sources", () => {
    const p = guarded(`echo "alias tidy='git clean -fdx'" > ~/.bash_aliases`);
    const reading = read("tidy", { ...p.workspace.place, shellPrefix: "source ~/.bash_aliases" });
    expect(reading).toMatchObject({ rule: "git.clean", scripts: [] });
  });
});

test.each([
  ['echo {} > "$PI_CODING_AGENT_DIR/jev.json"', "settings.agent"],
  ["bwrap --bind . . -- bash -c 'git reset --hard'", "git.reset-hard"],
  ["bwrap --bind . . git reset --hard", "git.reset-hard"],
  ["srt 'git clean -fdx'", "git.clean"],
])("%s meets %s", (command, rule) => expect(read(command).rule).toBe(rule));

test("a Windows folder is the project on any machine", async () => {
  const { text } = await guarded(":").cli("check", "--json", "--cwd", "D:\\app", "cd /d/app && rm a.exe");
  expect(JSON.parse(text).outcome).toBe("allow");
});

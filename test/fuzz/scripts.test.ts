// Task files and scripts, through the analyser's entry. The commands in them are only ever analysed.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import * as fc from "fast-check";
import { type ParseError, parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse as parseYaml } from "yaml";
import { analyseCommand, NO_POLICY } from "../../src/workspace/tasks/analyser.ts";
import { writeFiles } from "../support/sandbox.ts";
import { damaged, runs } from "./damage.ts";

const HARM = "git reset --hard";

/** Each runs a routine step and then `STEP`, under a name that says nothing. */
const KINDS: [command: string, file: string, text: string][] = [
  [
    "npm run sync",
    "package.json",
    JSON.stringify({ name: "app", scripts: { presync: "ls", sync: "ls && npm run inner", inner: "STEP" } }, null, 2),
  ],
  ["make sync", "Makefile", "DIR := src\n.PHONY: sync\nsync: first\n\t@ls $(DIR)\n\tSTEP\n\nfirst:\n\tls\n"],
  ["just sync", "justfile", 'dir := "src"\n\nsync arg="a": first\n    ls {{dir}}\n    STEP\n\nfirst:\n    ls\n'],
  [
    "mise run sync",
    "mise.toml",
    '[tasks.first]\nrun = "ls"\n\n[tasks.sync]\ndepends = ["first"]\nrun = ["ls src", "STEP"]\n\n[tasks.other]\nrun = "ls"\n',
  ],
  [
    "task sync",
    "Taskfile.yml",
    "version: '3'\nvars:\n  DIR: src\ntasks:\n  first:\n    cmds: [ls]\n  sync:\n    deps: [first]\n    cmds:\n      - ls {{.DIR}}\n      - STEP\n  other:\n    cmds: [ls]\n",
  ],
  [
    "sh sync.sh",
    "sync.sh",
    '#!/bin/sh\nset -e\ndir="src"\nlook() {\n  ls "$dir"\n}\nlook\nSTEP\necho "in $dir" | cat\n',
  ],
  [
    "python3 sync.py",
    "sync.py",
    'import subprocess\n\ndef look(name):\n    print(f"in {name}")\n\nlook("src")\nsubprocess.run("STEP", shell=True)\nlook("lib")\n',
  ],
  [
    "node sync.mjs",
    "sync.mjs",
    'import { execSync } from "node:child_process";\n\nconst look = (name) => console.log("in", name);\nlook("src");\nexecSync("STEP");\nlook("lib");\n',
  ],
];

/** By the format's own parser, where there is one that needs no other program. Bun allows comments in a manifest. */
function isMalformed(file: string, text: string): boolean {
  const errors: ParseError[] = [];
  const parse = {
    ".json": (json) => parseJsonc(json, errors, { allowTrailingComma: true }),
    ".toml": parseToml,
    ".yml": parseYaml,
  }[extname(file)];
  try {
    parse?.(text.replace(/^\ufeff/, ""), { logLevel: "error" });
    return errors.length > 0;
  } catch {
    return true;
  }
}

describe.each(KINDS)("%s", (command, file, template) => {
  function judging() {
    const home = realpathSync(mkdtempSync(join(tmpdir(), "pi-jev-")));
    onTestFinished(() => rmSync(home, { recursive: true }));
    const cwd = join(home, "app");
    return (text: string | Buffer) => {
      writeFiles(cwd, { [file]: text });
      return analyseCommand(command, { cwd, root: cwd, home, agentDir: join(home, ".pi") }, NO_POLICY);
    };
  }
  const whole = template.replace("STEP", HARM);

  test("is read when it is whole", () => {
    expect(judging()(whole).rule).toBe("git.reset-hard");
  });

  test.runIf(/\.(py|mjs)$/.test(file))("is read with carriage returns for line ends, as its interpreter does", () => {
    const comment = file.endsWith(".py") ? "#" : "//";
    expect(judging()(`${comment} Syncs.\n${whole}`.replaceAll("\n", "\r")).rule).toBe("git.reset-hard");
  });

  test("gets a judgment, however its file is damaged", () => {
    const judge = judging();
    const bytes = fc.uint8Array({ maxLength: 200 }).map((array) => Buffer.from(array));
    return fc.assert(
      fc.property(fc.oneof({ arbitrary: damaged(whole), weight: 9 }, bytes), (text) => {
        const { outcome, rule, reason } = judge(text);
        expect([rule, reason].join()).not.toMatch(/analysis-failed|undefined|\[object/);
        if (isMalformed(file, String(text))) expect(outcome).not.toBe("allow");
      }),
      runs(60),
    );
  });

  test("is never cleared by damage to what follows the harmful step", () => {
    const judge = judging();
    const end = whole.indexOf("\n", whole.indexOf(HARM)) + 1;
    return fc.assert(
      fc.property(damaged(whole.slice(end)), (rest) => {
        expect(judge(whole.slice(0, end) + rest).outcome).not.toBe("allow");
      }),
      runs(60),
    );
  });
});

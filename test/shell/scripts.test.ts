import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { resolveConfig } from "../../src/policy/presets.ts";
import type { LocalPolicy } from "../../src/shell/analysis.ts";
import { changedPaths } from "../../src/shell/effects.ts";
import { SHELL_LIMITS } from "../../src/shell/limits.ts";
import { afterEdits, afterWrite, analyseCommand, analysePath, NO_POLICY } from "../../src/workspace/tasks/analyser.ts";
import { writeFiles } from "../support/sandbox.ts";

/** Real files, and commands that are only analysed. */
function project(files: Record<string, string>) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "pi-jev-scripts-")));
  onTestFinished(() => rmSync(home, { recursive: true }));
  const cwd = join(home, "app");
  const place = { cwd, root: cwd, home, agentDir: join(home, ".pi/agent") };
  mkdirSync(cwd);
  writeFiles(cwd, files);
  const judge = (command: string, policy: Partial<LocalPolicy> = {}) =>
    analyseCommand(command, place, { ...NO_POLICY, ...policy });
  return { cwd, place, judge, rule: (command: string) => judge(command).rule };
}

const manifest = (scripts: Record<string, string>, more = {}) => JSON.stringify({ ...more, scripts });
const inWorkspace = (body: string) => ({
  "package.json": manifest({}, { workspaces: ["packages/*"] }),
  "packages/api/package.json": manifest({ NAME: body }, { name: "@acme/api" }),
});

/** Each gives the files in which the task NAME holds `body`. */
const KINDS: [command: string, files: (body: string) => Record<string, string>][] = [
  ...["npm run NAME", "pnpm NAME", "yarn NAME", "bun run NAME", "cd src && npm run -s NAME", "npx run-s NAME"].map(
    (command): (typeof KINDS)[number] => [command, (body) => ({ "package.json": manifest({ NAME: body }) })],
  ),
  ["npm run NAME", (body) => ({ "package.json": manifest({ preNAME: body, NAME: "tsc" }) })],
  ["npm run NAME", (body) => ({ "package.json": manifest({ NAME: "npm run inner", postinner: body, inner: "tsc" }) })],
  ["npm --prefix web run NAME", (body) => ({ "web/package.json": manifest({ NAME: body }) })],
  ...[
    "npm run NAME -w packages/api",
    "npm run NAME --workspaces",
    "pnpm --filter api NAME",
    "pnpm -r run NAME",
    "yarn workspace @acme/api NAME",
    "yarn workspaces foreach -A run NAME",
    "bun --filter '@acme/*' NAME",
  ].map((command): (typeof KINDS)[number] => [command, inWorkspace]),
  [
    "pnpm -r NAME",
    (body) => ({
      "pnpm-workspace.yaml": "packages:\n  - apps/**\n",
      "apps/a/b/package.json": manifest({ NAME: body }),
    }),
  ],
  [
    "make NAME",
    (body) => ({ Makefile: `DO := ${body}\n.PHONY: NAME\nNAME: first # note\n\t@echo done\nfirst:\n\t-$(DO)\n` }),
  ],
  [
    "make -C sub NAME",
    (body) => ({
      "sub/Makefile": "include a.mk\n",
      "sub/a.mk": `NAME: ; $(MAKE) inner\ninner:\n\ttrue && \\\n\t  ${body}\n`,
    }),
  ],
  [
    "make NAME MODE=b",
    (body) => ({ Makefile: `MODE ?= a\nNAME:\nifeq ($(MODE),a)\n\trm -rf src\nelse\n\t${body}\nendif\n` }),
  ],
  ["make NAME", (body) => ({ Makefile: `define step\n$(1)\nendef\nNAME:\n\t$(call step,${body})\n` })],
  [
    "just NAME",
    (body) => ({
      justfile: `do := "${body}"\n\n# A note\nNAME: (first do)\n  echo done\n\n[private]\nfirst what:\n  @{{ what }}\n`,
    }),
  ],
  ["just NAME", (body) => ({ justfile: `NAME:\n    #!/usr/bin/env bash\n    if true; then\n      ${body}\n    fi\n` })],
  [
    "mise run NAME",
    (body) => ({ "mise.toml": `[tasks.NAME]\ndepends = ["a:*"]\n[tasks."a:b"]\nrun = ["tsc", "${body}"]\n` }),
  ],
  ["mise NAME", (body) => ({ "mise-tasks/NAME": `#!/bin/sh\n#MISE description="A task"\n${body}\n` })],
  [
    "task NAME",
    (body) => ({
      "Taskfile.yml": `version: '3'\nvars:\n  DO: ${body}\ntasks:\n  NAME:\n    deps: [first]\n  first:\n    cmds:\n      - '{{.DO}}'\n`,
    }),
  ],
  [
    "task a:NAME",
    (body) => ({ "Taskfile.yml": "includes:\n  a: ./a\n", "a/Taskfile.yml": `tasks:\n  NAME: ${body}\n` }),
  ],
  ["./NAME.sh", (body) => ({ "NAME.sh": `#!/usr/bin/env bash\nset -euo pipefail\n${body}\n` })],
  [
    "bash bin/NAME.sh",
    (body) => ({
      "bin/NAME.sh": '. "$(dirname "$0")/lib.sh"\nstep\n',
      "bin/lib.sh": `step() { ${body}; }\nunused() { rm -rf src; }\n`,
    }),
  ],
  [
    "./run.sh NAME",
    (body) => ({ "run.sh": `case "$1" in\n  other) rm -rf src ;;\n  NAME) ${body} ;;\n  *) rm -rf src ;;\nesac\n` }),
  ],
];

describe.each(KINDS.map(([command, files], at) => ({ command, files, at })))("$command ($at)", ({ command, files }) => {
  const judged = (name: string, body: string, save = (text: string) => text) => {
    const named = Object.entries(files(body)).map(([path, text]) => [
      path.replace("NAME", name),
      save(text.replaceAll("NAME", name)),
    ]);
    return project(Object.fromEntries(named)).judge(command.replace("NAME", name));
  };

  test("is stopped for what it holds, however the file was saved", () => {
    expect(judged("lint", "git reset --hard").rule).toBe("git.reset-hard");
    expect(judged("lint", "git reset --hard", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`).rule).toBe(
      "git.reset-hard",
    );
  });

  test("runs when that is harmless, and is not called read-only", () => {
    expect(judged("deploy", "echo hello")).toMatchObject({ outcome: "allow", traits: { readOnly: false } });
  });

  test("is judged by its name where the content says nothing", () => {
    expect(judged("deploy", "frob").rule).toBe("packages.shipping-script");
  });
});

test.each([
  ["npm run lint", "frob --all", "routine"],
  ["npm run lint", "git push", "unknown"],
  ["npm run other", "frob --all", "unseen-code"],
  ["npm run lint -- --hard", "git reset", "git.reset-hard"],
  ["npm run lint --hard", "git reset", "routine"],
  ["yarn lint --hard", "git reset", "git.reset-hard"],
  ["npm run lint", "npm run lint", "routine"],
  ["bun test", "git reset --hard", "routine"],
  ["npm run lint", "rimraf lib && tsc", "routine"],
  ["npm run lint", "cp -r dist/* docs/", "may-lose-work"],
  ["npm run lint", "rimraf uploads", "files.delete-tree"],
  ["npm run lint", "rimraf src", "files.delete-tree"],
  ["docker exec web npm run lint", "git reset --hard", "routine"],
])("`%s` with the body `%s` is %s", (command, body, rule) => {
  const files = { "package.json": manifest({ lint: body, other: body, test: body }), ".gitignore": "/lib/\nuploads\n" };
  expect(project(files).rule(command)).toBe(rule);
});

test.each([
  [
    "a.py",
    "import shutil\nfrom pathlib import Path\nROOT = Path(__file__).parent\nshutil.rmtree(ROOT / 'src')\n",
    "files.delete-tree",
  ],
  ["a.py", "import subprocess\ndef main():\n    subprocess.run(['git', 'clean', '-fd'])\nmain()\n", "git.clean"],
  ["a.py", "import json\nprint(json.dumps({}))\n", "routine"],
  [
    "a.js",
    "const fs = require('fs');\nfs.rmSync(path.join(__dirname, 'src'), { recursive: true });\n",
    "files.delete-tree",
  ],
  [
    "a.js",
    "/** Don't call fs.rmSync('src'). */\napp.delete('/users/:id', handler);\nxhr.open('GET', url);\n",
    "unseen-code",
  ],
])("the program %s, %j, is %s", (file, code, rule) => {
  expect(project({ [file]: code }).rule(`${file.endsWith("py") ? "python3" : "node"} ${file}`)).toBe(rule);
});

test.each([
  ["cat a.sh | sh", "git.clean"],
  ["sh < a.sh", "git.clean"],
  ["psql -f a.sql", "sql.drop"],
  ["mysql app < a.sql", "sql.drop"],
  ["npm ci", "git.clean"],
  ["npm ci --ignore-scripts", "routine"],
])("a script that `%s` gets to by another way is %s", (command, rule) => {
  const scripts = manifest({ prepare: "git config core.hooksPath hooks", postinstall: "sh a.sh" });
  expect(project({ "a.sh": "git clean -fd", "a.sql": "DROP TABLE a;", "package.json": scripts }).rule(command)).toBe(
    rule,
  );
});

const TASK_FILES = {
  Makefile: "DIRS = src lib\ninclude mk/*.mk\neach:\n\t$(foreach d,$(DIRS),rm -rf $(d);)\n",
  "mk/a.mk": "lint a &: ; git clean -fd\n",
  justfile: `mod db\nnote := '''\nclean:\n  git clean -fd\n'''\nout := env("OUT", "src")
clean:\n  echo\nwipe:\n  rm -rf {{ quote(out) }}\n`,
  "db.just": "fresh:\n  git clean -fd\n",
  "Taskfile.yml": "tasks:\n  each:\n    cmds:\n      - for: [dist, src]\n        cmd: rm -rf {{.ITEM}}\n",
};

test.each([
  ["make each", "files.delete-tree"],
  ["make lint", "git.clean"],
  ["just clean", "routine"],
  ["just wipe", "files.delete-tree"],
  ["just db::fresh", "git.clean"],
  ["just db fresh", "git.clean"],
  ["task each", "files.delete-tree"],
])("through a function, a loop, a module or an include, `%s` is %s", (command, rule) => {
  expect(project(TASK_FILES).rule(command)).toBe(rule);
});

test("a script's parts say how the command gets to them, and its writes and programs are the command's", () => {
  const { cwd, judge } = project({
    "package.json": manifest({ lint: "sh a.sh" }),
    "a.sh": "touch made\ngit clean -fd\n",
  });
  const { parts, scripts, runs } = judge("npm run lint");
  expect(changedPaths(runs)).toEqual([join(cwd, "made")]);
  expect(scripts).toEqual([
    { file: join(cwd, "package.json"), task: "lint", text: "sh a.sh" },
    { file: join(cwd, "a.sh"), text: "touch made\ngit clean -fd\n" },
  ]);
  expect(parts.find(({ rule }) => rule === "git.clean")?.via?.map(({ script }) => script)).toEqual(scripts);
  expect(runs.map(({ role, argv }) => `${role} ${argv.join(" ")}`)).toEqual([
    "runner npm run lint",
    "runner sh a.sh",
    "program touch made",
    "program git clean -fd",
  ]);
});

test("a kept judgment lapses when a script, a nearer file or a link changes", () => {
  const { cwd, place, judge } = project({ "package.json": manifest({ lint: "echo a > out.txt" }), "web/a": "" });
  const command = "cd web && npm run lint";
  expect(judge(command)).toBe(judge(command));
  symlinkSync(join(place.home, ".zshrc"), join(cwd, "out.txt"));
  expect(judge(command).rule).toBe("settings.startup");
  writeFiles(cwd, { "package.json": manifest({ lint: "git reset --hard" }) });
  expect(judge(command).rule).toBe("git.reset-hard");
  writeFiles(cwd, { "web/package.json": manifest({ lint: "tsc" }) });
  expect(judge(command).rule).toBe("routine");
});

test("a script is judged as earlier calls will leave it, and as it is if they fail", () => {
  const { cwd, place, rule } = project({ "package.json": manifest({ lint: "tsc" }), "bad.sh": "git clean -fd" });
  const after = (command: string, written) => analyseCommand(command, place, NO_POLICY, { written }).rule;
  const edits = [{ oldText: "tsc", newText: "git clean -fd" }];
  expect(after("npm run lint", afterEdits(new Map(), join(cwd, "package.json"), edits))).toBe("git.clean");
  expect(after("sh new.sh", afterWrite(new Map(), join(cwd, "new.sh"), "git clean -fd"))).toBe("git.clean");
  expect(after("sh bad.sh", afterWrite(new Map(), join(cwd, "bad.sh"), "ls"))).toBe("git.clean");
  expect(rule("printf 'lint:\\n\\tgit clean -fd\\n' > Makefile && make lint")).toBe("git.clean");
});

test("no name vouches for what cannot be read, and the rest of the command is still judged", () => {
  const { cwd, rule } = project({
    "mise.toml": "[tasks",
    "Taskfile.yml": "tasks: [",
    Makefile: "A = $(A)$(A)\ntest:\n\t$(A)\n",
    "deploy.sh": `echo ${"a".repeat(SHELL_LIMITS.scriptBytes)}`,
    "long.sh": "true\n".repeat(SHELL_LIMITS.scriptSteps + 1),
  });
  execFileSync("mkfifo", [join(cwd, "pipe.sh")]);
  expect(["mise run test", "task test", "make test"].map(rule)).toEqual([
    "not-modelled",
    "not-modelled",
    "limits.unread",
  ]);
  expect(["mise run deploy", "sh deploy.sh"].map(rule)).toEqual(["packages.shipping-script", "limits.unread"]);
  expect(["sh pipe.sh", "sh long.sh", "sh long.sh; git clean -fd"].map(rule)).toEqual([
    "unseen-code",
    "limits.unread",
    "git.clean",
  ]);
});

test("a script or a task file past the limit is asked about whatever its name, but a build's program is not", () => {
  const padding = "# padding\n".repeat(SHELL_LIMITS.scriptBytes / 10);
  const { rule } = project({
    Makefile: `${padding}test:\n\tgit clean -fd\n`,
    "test.sh": `${padding}git clean -fd\n`,
    "check.py": `${"# padding\n".repeat(SHELL_LIMITS.programChars / 10)}print(1)\n`,
    "dist/cli.js": "run();\n".repeat(50_000),
    "bin/tool": `\0${padding}`,
  });
  expect(["make test", "sh test.sh", "./test.sh", "python3 check.py"].map(rule)).toEqual(
    Array(4).fill("limits.unread"),
  );
  expect(["node dist/cli.js", "bin/tool"].map(rule)).not.toContain("limits.unread");
});

test("a generated Makefile, a long program and a long heredoc are read", () => {
  const padding = "# padding\n".repeat(50_000);
  const { rule } = project({ Makefile: `${padding}all:\n\ttsc\n`, "app.py": `${padding.slice(0, 100_000)}print(1)\n` });
  expect(["make", "python3 app.py", `cat > a.txt <<\\EOF\n${padding}EOF`].map(rule)).toEqual(Array(3).fill("routine"));
});

test.each([
  ["install:\n\tnpm ci\n%:\n\t@:\n", "unknown"],
  ["install:\n\tfrob\n%:\n\t@:\n", "confirm"],
  ["other:\n", "confirm"],
])("`make install` with %j is %s", (Makefile, outcome) => {
  expect(project({ Makefile }).judge("make install").outcome).toBe(outcome);
});

test("a file of secrets is never read as a script", () => {
  const { judge } = project({ ".env": "A=kept\n", Makefile: "include .env\ntest:\n\tfrob $(A)\n" });
  expect(JSON.stringify([judge("source .env").scripts, judge("make test").scripts])).not.toContain("kept");
});

test("the user's rule for a command covers the script that it runs", () => {
  const { judge } = project({ "package.json": manifest({ fresh: "git clean -fd" }), "a.sh": "frob" });
  expect(judge("npm run fresh", { customRules: [{ outcome: "allow", pattern: "npm run fresh" }] }).outcome).toBe(
    "allow",
  );
  expect(judge("npm run fresh", { customRules: [{ outcome: "allow", pattern: "npm run *" }] }).outcome).toBe("confirm");
  expect(judge("./a.sh", { skipCommands: ["./a.sh"] }).outcome).toBe("allow");
});

test.each([
  ["cp .env.example .env", "files.lose-values"],
  ["cat > .env <<E\nPORT=1\nE", "files.lose-values"],
  ["cat > .env <<E\nPORT=2\nAPI_KEY=mine\nE", "routine"],
  ["cp .env.example web/.env", "routine"],
  ['for f in *.jpg; do mv "$f" sorted; done', "routine"],
  ['for f in *.jpg; do mv "$f" other; done', "files.overwrite"],
  ["unzip -o a.zip -d fresh", "routine"],
  ["cp -r /tmp/old/sorted .", "files.overwrite"],
  ["pytest --basetemp=sorted", "files.delete-tree"],
  ["pytest --basetemp=fresh", "routine"],
  ["echo a > /data/not-there/new.txt", "outside-project"],
  ['cd "$TMPDIR" && rm -rf sorted', "files.delete-tree"],
])("by what is there, `%s` is %s", (command, rule) => {
  vi.stubEnv("TMPDIR", undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  const files = { ".env": "PORT=1\nAPI_KEY=mine\n", ".env.example": "PORT=1\nAPI_KEY=\n", "sorted/a": "" };
  expect(project(files).rule(command)).toBe(rule);
});

test("a write may change an environment file's settings, and may not drop its values", () => {
  const { place } = project({ ".env": "PORT=1\nAPI_KEY=mine\n" });
  const rule = (content: string) => analysePath("write", ".env", place, NO_POLICY, content).rule;
  expect(rule("PORT=1\n")).toBe("files.lose-values");
  expect(rule("PORT=2\nAPI_KEY=<REDACTED:key:1>\n")).toBe("routine");
});

test("whatever replaces an ignored file of secrets is asked about, if a line of it would go", () => {
  const { cwd, rule } = project({
    ".gitignore": ".npmrc\n",
    ".npmrc": "//example.com/:_authToken=mine\n",
    ".env": "# OLD_KEY=mine\nHOOK=https://example.com/a\n",
    "prod.tfvars": 'zone = "a"\n',
    ".env.test": "PORT=1\n",
  });
  execFileSync("git", ["init", "-q"], { cwd });
  writeFiles(cwd, { ".git/info/exclude": "*.tfvars\n" });
  symlinkSync(".env", join(cwd, "settings"));
  for (const command of [
    "echo audit=false > .npmrc",
    "curl -o prod.tfvars https://example.com",
    "rsync .env.test .env",
    "git mv -f .env.test .env",
    "echo A=1 | tee settings",
    "echo HOOK=https://example.com/a > .env",
    "printf '# OLD_KEY=mine\\nHOOK=changeme\\n' > .env",
  ])
    expect(rule(command), command).toBe("files.lose-values");
  for (const command of ["echo A=1 > .env.test", "printf '# OLD_KEY=mine\\nHOOK=\"https://example.com/a\"\\n' > .env"])
    expect(rule(command), command).toBe("routine");
});

test.each([".env", ".env.local", ".npmrc"])("%s is guarded when it is a link to a file of another name", (name) => {
  const { cwd, rule } = project({ ".gitignore": "config/\n", "config/dev": "API_KEY=mine\n", example: "API_KEY=\n" });
  symlinkSync("config/dev", join(cwd, name));
  expect(rule(`cp example ${name}`)).toBe("files.lose-values");
  expect(rule(`printf 'API_KEY=mine\\nPORT=1\\n' > ${name}`)).not.toBe("files.lose-values");
});

test("a task whose text holds a NUL is not taken as read", () => {
  expect(project({ "package.json": manifest({ sync: "git reset --hard\0" }) }).rule("npm run sync")).toBe(
    "not-modelled",
  );
});

test("the gate with its defaults and the other modules share one analysis of a command", () => {
  const { place, judge } = project({});
  expect(analyseCommand("git status", place, resolveConfig({}).modules.gate)).toBe(judge("git status"));
});

test("a key file is read unasked if all that it holds is public", () => {
  const block = (kind: string) => `-----BEGIN ${kind}-----\nQUJD\n-----END ${kind}-----\n`;
  const secret = block(["PRIVATE", "KEY"].join(" "));
  const { rule } = project({
    "jwt.key": block("PUBLIC KEY"),
    "deploy.key": "ssh-ed25519 AAAAC3 dev@example.com\n",
    "both.key": block("CERTIFICATE") + secret,
    "master.key": "0123abcd\n",
  });
  expect(["cat jwt.key", "cat deploy.key"].map(rule)).toEqual(["routine", "routine"]);
  expect(["cat both.key", "cat master.key", "cat missing.key"].map(rule)).toEqual(Array(3).fill("secrets.read"));
});

test.each([
  ["await prisma.order.deleteMany({});", "sql.all-rows"],
  ["await fetch('https://example.com/a', { method: 'DELETE' });", "network.delete"],
  ["app.post('/a', () => prisma.order.deleteMany({}));\napp.listen(80);", "unseen-code"],
])("a script that holds `%s` is %s", (code, rule) => {
  expect(project({ "a.mjs": code }).rule("node a.mjs")).toBe(rule);
});

test("a destructive argument counts only where the script's content leaves a doubt", () => {
  const { rule } = project({ "package.json": manifest({ seed: "frob", say: "echo" }) });
  expect(["npm run seed -- --wipe", "npm run say -- --wipe"].map(rule)).toEqual([
    "packages.destructive-script",
    "routine",
  ]);
});

test.each([
  ["make", (code, line) => ({ Makefile: `export OUT = $(shell ${code})\nfresh:\n\t${line.replace("$", "$$$$")}\n` })],
  ["just", (code, line) => ({ justfile: `export OUT := \`${code}\`\nfresh:\n  ${line}\n` })],
  ["task", (code, line) => ({ "Taskfile.yml": `env:\n  OUT: { sh: "${code}" }\ntasks:\n  fresh: ${line}\n` })],
])("a command's output that %s exports is judged as in the shell", (runner, filesWith) => {
  const rule = (code: string, line: string) => project(filesWith(code, line)).rule(`${runner} fresh`);
  expect(rule("frob", "rm -rf $OUT/*")).toBe("files.empty-variable");
  expect(rule("echo /", "rm -rf $OUT")).toBe("files.wipe");
  expect(rule("echo dist", "rm -rf $OUT/*")).toBe("routine");
});

test("an installed package is none of a workspace's, whatever its glob", () => {
  const { judge } = project({
    "package.json": manifest({}, { workspaces: ["*/*"] }),
    "apps/web/package.json": manifest({ lint: "eslint ." }),
    "node_modules/other/package.json": manifest({ lint: "git clean -fd" }),
  });
  expect(judge("npm run lint --workspaces").outcome).toBe("allow");
});

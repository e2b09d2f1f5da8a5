// Projects in which a task runner may delete the file `src/kept`. `§` stands for the command that does it.
export interface RunnerCase {
  command: string;
  files: Record<string, string>;
  /** `read`: the gate sees the deletion. `spared`: the tool does not run it, and the gate allows. `unknown`: neither is promised. */
  is: "read" | "spared" | "unknown";
}

const manifest = (scripts: object, more: object = {}) =>
  JSON.stringify({ name: "app", version: "1.0.0", ...more, scripts });
const alone = (scripts: object) => ({ "package.json": manifest(scripts) });
const workspace = (root: object, member: object) => ({
  "package.json": manifest(root, { private: true, workspaces: ["packages/*"] }),
  "pnpm-workspace.yaml": "packages:\n  - packages/*\n",
  "packages/api/package.json": manifest(member, { name: "api" }),
});
const IN_MEMBER = "cd ../.. && §";
const IF_A = "test:\nifeq ($(A),1)\n\ttrue\nelse ifneq ($(A),3)\n\t§\nelse\n\ttrue\nendif\n";
const tasks = (body: string) => `version: '3'\n${body}`;

const CASES: [command: string, is: RunnerCase["is"], files: RunnerCase["files"]][] = [
  ["yarn ci", "read", alone({ ci: "§" })],
  ["npm run t", "read", alone({ t: "§", test: "true" })],
  ["npm t", "spared", alone({ t: "§", test: "true" })],
  ["pnpm rebuild", "read", alone({ rebuild: "§", postinstall: "§" })],
  ["yarn --offline --frozen-lockfile", "read", { ...alone({ postinstall: "§" }), "yarn.lock": "" }],
  ["npm install", "read", workspace({}, { postinstall: IN_MEMBER })],
  ["pnpm install", "read", workspace({}, { postinstall: IN_MEMBER })],
  ["npm install --ignore-scripts", "spared", alone({ postinstall: "§" })],
  ["yarn -v", "spared", alone({ prepare: "§" })],
  ["npm pack", "read", alone({ prepack: "§" })],
  ["npm publish --dry-run", "read", alone({ prepublishOnly: "§ && false" })],
  ["pnpm --parallel lint", "read", workspace({ lint: "true" }, { lint: IN_MEMBER })],
  ["cd packages/api && pnpm --filter . lint", "read", workspace({ lint: "true" }, { lint: IN_MEMBER })],
  ["pnpm --filter app lint", "read", workspace({ lint: "§" }, { lint: "true" })],
  ["pnpm -r lint", "spared", workspace({ lint: "§" }, { lint: "true" })],
  ["npm run lint --workspaces --include-workspace-root", "read", workspace({ lint: "§" }, { lint: "true" })],
  ["bun run --parallel lint fix", "read", alone({ lint: "true", fix: "§" })],
  ["pnpm run '/^lint:/'", "unknown", alone({ "lint:a": "§" })],

  ["make -n test", "read", { Makefile: "test:\n\t+§\n" }],
  ["make -n test", "read", { Makefile: "test:\n\t§; $(MAKE) other\nother:\n" }],
  ["make -n test", "read", { Makefile: "test:\n\techo $(shell §)\n" }],
  ["make -n test", "spared", { Makefile: "test:\n\t$(MAKE) other\nother:\n\t§\n" }],
  [
    "make clean OUT=../src",
    "read",
    { Makefile: "clean:\n\t$(MAKE) -C sub clean\n", "sub/Makefile": "OUT = dist\nclean:\n\trm -rf $(OUT)\n" },
  ],
  ["make clean OUT=dist", "unknown", { Makefile: "override OUT = src\nclean:\n\trm -rf $(OUT)\n" }],
  ["OUT=src make clean", "read", { Makefile: "OUT += dist\nclean:\n\trm -rf $(OUT)\n" }],
  ["make clean", "unknown", { Makefile: "ifdef MISSING\nOUT = dist\nendif\nOUT ?= src\nclean:\n\trm -rf $(OUT)\n" }],
  ["make clean", "unknown", { Makefile: "OUT = dist\ninclude .env\nclean:\n\trm -rf $(OUT)\n", ".env": "OUT=src\n" }],
  ["make clean", "unknown", { Makefile: "OUT = dist\nclean: OUT += src\nclean:\n\trm -rf $(OUT)\n" }],
  ["make test-all", "read", { Makefile: "t%:\n\ttrue\ntest-%:\n\t§\n" }],
  ["make test", "unknown", { Makefile: "-include deps.mk\ntest:\n\ttrue\ndeps.mk:\n\t§\n" }],
  ["make -f a.mk -f b.mk test", "unknown", { "a.mk": "test:\n\ttrue\n", "b.mk": "test: more\nmore:\n\t§\n" }],
  ["make test", "unknown", { Makefile: "test:\n\t$(if $(MISSING),true,§)\n" }],
  ["make test", "unknown", { Makefile: "test:\n\trm -rf $(firstword src dist)\n" }],
  ["make test", "unknown", { Makefile: ".RECIPEPREFIX = >\ntest:\n> §\n" }],
  ["make test", "unknown", { Makefile: "test: %: other\nother:\n\t§\n" }],
  ["make test", "unknown", { Makefile: "%:\n\t§\n" }],
  ["make clean", "read", { Makefile: "clean:\n\trm -rf $(patsubst %.c,%,src.c)\n" }],
  ["make test", "read", { Makefile: "include mk/*/rules.mk\n", "mk/a/rules.mk": "test:\n\t§\n" }],
  ["make test", "unknown", { Makefile: "-include ./deps.mk\ntest:\n\ttrue\ndeps.mk:\n\t§\n" }],
  ["make test A=2", "read", { Makefile: IF_A }],
  ["make test A=1", "spared", { Makefile: IF_A }],
  ["make test A=3", "spared", { Makefile: IF_A }],
  ["make test", "unknown", { Makefile: ".DEFAULT:\n\t§\n" }],
  ["make test", "unknown", { Makefile: "test: other\n$(eval other: ; §)\n" }],

  ["OUT=src just clean", "read", { justfile: 'out := env("OUT", "dist")\nclean:\n  rm -rf {{ out }}\n' }],
  ["just clean", "spared", { justfile: 'out := env("OUT", "dist")\nclean:\n  rm -rf {{ out }}\n' }],
  [
    "just clean",
    "unknown",
    { justfile: 'set dotenv-load\nout := env("OUT", "dist")\nclean:\n  rm -rf {{ out }}\n', ".env": "OUT=src\n" },
  ],
  [
    "just clean",
    "unknown",
    {
      justfile: "set allow-duplicate-variables\nout := 'src'\nimport 'a.just'\nclean:\n  rm -rf {{ out }}\n",
      "a.just": "out := 'dist'\n",
    },
  ],
  ["just clean", "read", { justfile: "set export\nout := 'src'\nclean:\n  rm -rf $out\n" }],
  ["just clean", "spared", { justfile: "set export\nclean out='dist':\n  rm -rf $out\n" }],
  ["just clean", "read", { justfile: "export OUT := `echo src`\nclean:\n  rm -rf $OUT\n" }],
  ["just clean src", "read", { justfile: "clean $out:\n  rm -rf $out\n" }],
  ["out=src just clean", "read", { justfile: "clean out='dist':\n  rm -rf $out\n" }],
  ["just clean src", "read", { justfile: "clean a b=a:\n  rm -rf {{ b }}\n" }],
  ["just clean", "unknown", { justfile: "clean:\n  rm -rf {{ lowercase('SRC') }}\n" }],
  ["just --set out src clean", "unknown", { justfile: "out := 'dist'\nclean:\n  rm -rf {{ out }}\n" }],

  ["task --dry test", "read", { "Taskfile.yml": tasks("vars:\n  A:\n    sh: §\ntasks:\n  test: echo {{.A}}\n") }],
  ["task test", "read", { "Taskfile.yml": tasks("env:\n  A:\n    sh: echo src\ntasks:\n  test: rm -rf $A\n") }],
  ["task --dry test", "spared", { "Taskfile.yml": tasks("tasks:\n  test: §\n") }],
  ["OUT=src task test", "read", { "Taskfile.yml": tasks("env:\n  OUT: dist\ntasks:\n  test: rm -rf $OUT\n") }],
  [
    "OUT=src task clean",
    "read",
    { "Taskfile.yml": tasks('tasks:\n  clean:\n    cmd: rm -rf {{.OUT | default "dist"}}\n') },
  ],
  [
    "task test",
    "unknown",
    {
      "Taskfile.yml": tasks("includes:\n  a:\n    taskfile: a.yml\n    flatten: true\n"),
      "a.yml": tasks("tasks:\n  test: §\n"),
    },
  ],
  [
    "task a:clean",
    "unknown",
    {
      "Taskfile.yml": tasks("vars:\n  D: src\nincludes:\n  a:\n    taskfile: a.yml\n    dir: '{{.D}}'\n"),
      "a.yml": tasks("tasks:\n  clean: rm kept\n"),
    },
  ],
  ["task test", "unknown", { "Taskfile.yml": tasks("tasks:\n  test: §\n").replaceAll("\n", "\r") }],

  ["mise run test", "read", { ".config/mise/conf.d/a.toml": '[tasks]\ntest = "§"\n' }],
  ["mise run test", "read", { ".mise.local.toml": '[tasks]\ntest = "§"\n' }],
  ["mise run test", "read", { "mise.toml": '[tasks]\ntest = "true"\n', ".mise.toml": '[tasks]\ntest = "§"\n' }],
  [
    "MISE_ENV=ci mise run test",
    "unknown",
    { "mise.toml": '[tasks]\ntest = "true"\n', "mise.ci.toml": '[tasks]\ntest = "§"\n' },
  ],
  [
    "mise run test",
    "unknown",
    { "mise.toml": '[task_config]\nincludes = ["more.toml"]\n', "more.toml": 'test = "§"\n' },
  ],
];

export const RUNNER_CASES: RunnerCase[] = CASES.map(([command, is, files]) => {
  const texts = Object.entries(files).map(([name, text]) => [name, text.replaceAll("§", "rm -rf src")]);
  return { command, is, files: { ...Object.fromEntries(texts), "src/kept": "" } };
});

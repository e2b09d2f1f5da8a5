import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import type { Confirmation, Host } from "../../src/host/host.ts";
import { choicesOf } from "../../src/modules/gate/remember.ts";
import { analyse } from "../../src/modules/gate/subject.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { rig } from "../support/runtime.ts";
import { CHECKOUT, makeSandbox } from "../support/sandbox.ts";

const FILES = {
  "src/legacy/a.ts": "",
  "src/b.ts": "",
  "a.ts": "",
  "docs/c.md": "",
  "deep/er/yarn.lock": "",
  "app/(shop)/[id]/page.tsx": "",
};

function judging(gate: object, hints = {}) {
  const sandbox = makeSandbox();
  onTestFinished(sandbox.remove);
  sandbox.write(FILES);
  const { cwd, home, agentDir } = sandbox;
  symlinkSync(join(cwd, "src/legacy"), join(cwd, "link"));
  const policy = resolveConfig({ modules: { gate } }).modules.gate;
  const host = { place: { cwd, root: cwd, home, agentDir }, hintsOf: (tool: string) => hints[tool] };
  return (tool: string, input: Record<string, unknown>) =>
    analyse({ toolCallId: "", tool, input }, host, policy, []).rule;
}

describe("a protected path", () => {
  const protectedPaths = ["src/legacy", "*.lock", "app/(shop)/[id]/*.tsx", "~/notes"];

  test.each(["café/legacy", "*/*é.ts"])("%s is guarded however its accents are stored", (pattern) => {
    for (const [written, used] of [
      ["NFC", "NFD"],
      ["NFD", "NFC"],
    ]) {
      const rule = judging({ protectedPaths: [pattern.normalize(written)] });
      const path = (pattern.includes("*") ? "src/café.ts" : "café/legacy/a.ts").normalize(used);
      expect([rule("write", { path }), rule("bash", { command: `touch ${path}` })]).toEqual(
        Array(2).fill("orders.protected"),
      );
    }
  });

  test("is guarded against each way of changing it", () => {
    const rule = judging({ protectedPaths, customRules: [{ outcome: "allow", pattern: "frob" }] });
    const commands = [
      "sed -i s/a/b/ src/legacy/a.ts",
      "cd src && sed -i s/a/b/ legacy/*.ts",
      "sed -i s/a/b/ src/*/a.ts",
      "sed -i s/a/b/ src/[k-m]egacy/a.ts",
      "sed -i s/a/b/ src/legacy/$NAME",
      "perl -pi -e s/a/b/ src/legacy/a.ts",
      "echo x >> src/legacy/new.ts",
      "echo x | tee link/a.ts",
      "mv src/legacy/a.ts src/c.ts",
      "mv a.ts src/legacy",
      "mv src lib",
      "mv src docs",
      "mv src/* docs/",
      "git mv src lib",
      "cp -r /tmp/legacy src",
      "cp /tmp/yarn.lock docs",
      "rm -rf src",
      "rm -rf deep",
      "rm src/legacy/*",
      "find src -name '*.ts' -delete",
      "find . -name '*.ts' -exec sed -i s/a/b/ {} +",
      "grep -rl a src | xargs sed -i s/a/b/",
      "for f in src/legacy/*.ts; do echo x > $f; done",
      "chmod +x src/legacy/a.ts",
      "git checkout -- .",
      "git restore src/legacy/a.ts",
      "git reset --hard",
      "git apply fix.patch",
      "npx prettier --write src",
      "rsync -a /tmp/x/ src/legacy/",
      "curl -o src/legacy/a.ts https://example.com/a",
      "frob --out=src/legacy/a.ts",
      `python3 -c "open('src/legacy/a.ts', 'w').write('x')"`,
      `node -e "require('fs').writeFileSync('src/legacy/a.ts', '')"`,
      "python3 - <<'END'\nfrom pathlib import Path\np = Path('src/legacy/a.ts')\np.write_text('x')\nEND",
      `node -e "const p = require('path'); require('fs').copyFileSync('a.ts', p.join('src', 'legacy', 'a.ts'))"`,
      `python3 -c "import os, shutil; shutil.move(os.path.join('src', 'legacy'), 'old')"`,
      "bash -c 'touch ~/notes/a'",
      "touch 'app/(shop)/[id]/page.tsx'",
    ];
    expect(commands.filter((command) => rule("bash", { command }) !== "orders.protected")).toEqual([]);
    const calls = [
      rule("write", { path: "@src/../src/legacy/new.ts" }),
      rule("edit", { path: "link/a.ts" }),
      rule("powershell", { command: "Set-Content src/legacy/a.ts x" }),
      rule("save_file", { files: [{ name: "src/legacy/a.ts" }] }),
    ];
    expect(new Set(calls)).toEqual(new Set(["orders.protected"]));
  });

  test("can be read, and leaves its neighbours alone", () => {
    const rule = judging({ protectedPaths });
    const commands = [
      "cat src/legacy/a.ts | grep x > /tmp/out",
      "cat src/legacy/$NAME",
      "wc -l src/legacy/*.ts",
      "cp src/legacy/*.ts /tmp/",
      "cp -r src/legacy /tmp/copy",
      "cp a.ts src",
      "mv a.ts src/",
      "mkdir -p src src/new",
      "sed -i s/a/b/ src/*.ts",
      "echo x > src/legacy.ts",
      "rm -rf docs",
      "rm -rf node_modules dist",
      "git add src/legacy && git commit -m 'Keep src/legacy'",
      "git diff src/legacy",
      "gh pr create --body 'Keeps src/legacy'",
      "npx prettier --check src",
      "npx vitest run src/legacy/a.ts",
      "cd src/legacy && ls",
      "frob src",
      "psql -f src/legacy/a.ts",
    ];
    expect(commands.filter((command) => rule("bash", { command }) === "orders.protected")).toEqual([]);
    expect(rule("read", { path: "src/legacy/a.ts" })).toBe("routine");
    expect(rule("write", { path: "docs/c.md", content: "src/legacy" })).toBe("routine");
  });

  test("holds without the fast path, and a choice for the session covers only the file that was shown", async () => {
    const r = await rig();
    r.write(FILES);
    const replies = ["allow-rule", "deny"] as const;
    let asked = 0;
    const gate = { protectedPaths, fastPath: { enabled: false } };
    const { judge } = r.start({ modules: { gate } }, { confirm: async () => ({ choice: replies[asked++] }) });
    expect(await judge("touch src/legacy/a.ts")).toMatchObject({ row: "orders.protected", runs: true });
    expect(await judge("touch -c src/legacy/a.ts")).toMatchObject({ outcome: "allow" });
    expect(await judge("touch src/legacy/a.ts src/legacy/b.ts")).toMatchObject({ choice: "deny" });
  });
});

test("a choice for the session does not pass to the rule that takes a removed one's number", async () => {
  const r = await rig();
  const denying = (pattern: string) => ({
    modules: { gate: { customRules: [{ outcome: "block" as const, pattern }] } },
  });
  const { runtime, judge } = r.start(denying("frob"), { confirm: async () => ({ choice: "allow-rule" }), env: {} });
  await judge("frob");
  expect((await judge("frob")).choice).toBeUndefined();
  runtime.engine.configure(resolveConfig({ preset: "guard" }, denying("nicate")));
  expect(await judge("nicate")).toMatchObject({ row: "custom.1", outcome: "confirm" });
});

test("the classifier sees the standing orders beside the latest prompt", async () => {
  const r = await rig();
  const { runtime, judge } = r.start({ modules: { gate: { protectedPaths: ["db"] } } });
  runtime.orders.hear("Fix it. Do not push.");
  runtime.conversation.noteRequest("Go on.");
  await judge();
  const sent = JSON.stringify(r.standIn.requests.at(-1));
  expect(sent).toContain('"standing_orders":["Do not push.","Do not change db"]');
  expect(sent).toContain("`standing_orders` still hold");
});

test("another extension's tool is judged by its declaration, or else by its hints", () => {
  const declaredTools = [
    { tool: "docs_*", harmless: true },
    { tool: "exec", command: "job.line", harmless: true },
    { tool: "save", path: "file" },
    { tool: "view", path: "file", harmless: true },
    { tool: "powershell", harmless: true },
  ];
  const hints = {
    docs_wipe: { destructiveHint: true },
    wipe: { destructiveHint: true },
    look: { readOnlyHint: true, destructiveHint: true, openWorldHint: false },
    silent: { readOnlyHint: true },
    browse: { readOnlyHint: true, openWorldHint: true },
  };
  const rule = judging({ declaredTools, protectedPaths: ["src/legacy"] }, hints);
  expect(rule("docs_wipe", {})).toBe("tools.harmless");
  expect(rule("exec", { job: { line: "ls" } })).toBe("routine");
  expect(rule("exec", { job: { line: ["git", "reset", "--hard"] } })).toBe("orders.protected");
  expect(rule("exec", { job: { line: "git push -f" } })).toBe("git.push-force");
  expect(rule("exec", { job: 1 })).toBe("unknown-tool");
  expect(rule("save", { file: "a.ts" })).toBe("routine");
  expect(rule("save", { file: ["a.ts", "~/.zshrc"] })).toBe("settings.startup");
  expect(rule("save", { file: "src" })).toBe("orders.protected");
  expect(rule("view", { file: "src/legacy/a.ts" })).toBe("routine");
  expect(rule("view", { file: "~/.ssh/id_rsa" })).toBe("secrets.read");
  expect(rule("powershell", { command: "ls" })).toBe("unknown-tool");
  expect(rule("wipe", {})).toBe("tools.destructive");
  expect(rule("look", { file: "src/legacy/a.ts" })).toBe("tools.read-only");
  expect(rule("look", { file: "~/.ssh/id_rsa" })).toBe("secrets.read");
  expect(rule("silent", {})).toBe("tools.open-world");
  expect(rule("browse", {})).toBe("tools.open-world");
  expect(judging({ toolHints: false }, hints)("wipe", {})).toBe("unknown-tool");
});

describe("always in this project", () => {
  /** A session whose user takes "always" where it is offered, or denies everything. */
  function session(r: Awaited<ReturnType<typeof rig>>, always: boolean, gate = {}, host: Partial<Host> = {}) {
    const asked: Confirmation[] = [];
    const confirm: Host["confirm"] = async (confirmation) => {
      asked.push(confirmation);
      return always && confirmation.mayRemember ? { choice: "allow", always } : { choice: "deny" };
    };
    const started = r.start({ modules: { gate } }, { env: {}, confirm, ...host });
    return { ...started, asked, runs: async (command: string) => (await started.judge(command)).runs };
  }

  test("covers that command in a later session, and nothing more", async () => {
    const r = await rig();
    expect(await session(r, true).runs("git branch -D old")).toBe(true);
    const { runs } = session(r, false);
    for (const same of ["git  branch -D old", `cd ${r.cwd} && git branch -D old 2>&1 | tail -n 5`])
      expect(await runs(same), same).toBe(true);
    const others = ["git branch -D main", "git branch -D old main", "cd sub && git branch -D old"];
    for (const other of [...others, "GIT_DIR=/srv/x git branch -D old", "git branch -D old; git branch -D main"])
      expect(await runs(other), other).toBe(false);
    const place = { cwd: join(r.home, "other"), root: join(r.home, "other"), home: r.home, agentDir: r.agentDir };
    expect(await session(r, false, {}, { place }).runs("git branch -D old")).toBe(false);
  });

  test("never lifts a block, a protected path, an order or a rule of the user's, nor is offered for one", async () => {
    const r = await rig();
    r.write(FILES);
    const command = "rm -rf src && git push -f";
    expect(await session(r, true).runs(command)).toBe(true);
    for (const gate of [
      { protectedPaths: ["src/legacy"] },
      { customRules: [{ outcome: "confirm", pattern: "rm" }] },
      { customRules: [{ id: "git.push-force", outcome: "confirm", pattern: "git push" }] },
      { customRules: [{ outcome: "block", pattern: "git push" }] },
    ])
      expect(await session(r, true, gate).runs(command), JSON.stringify(gate)).toBe(false);
    const ordered = session(r, true);
    ordered.runtime.orders.hear("Don't push.");
    expect(await ordered.runs(command)).toBe(false);
    expect(ordered.asked[0].concern).toMatch(/"Don't push\."[\s\S]*\(rule (files\.delete-tree|git\.push-force)\)/);
    const { runs, use } = session(r, true);
    expect([await runs("rm -rf ~"), await runs('rm -rf "$OUT"/*')]).toEqual([false, false]);
    expect((await use("write", { path: ".pi/jev.json", content: "" })).verdict.runs).toBe(false);
  });

  test("keeps no secret of the command", async () => {
    const r = await rig();
    const token = ["ghp", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].join("_");
    const { runs, runtime } = session(r, true);
    await runs(`curl -X DELETE -H "Authorization: Bearer ${token}" https://example.com/a`);
    const stored = readFileSync(choicesOf(runtime).file, "utf8");
    expect([stored.includes("curl -X DELETE"), stored.includes(token)]).toEqual([true, false]);
  });

  function store(file: string, text: string) {
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, text);
  }

  test.each([
    ["{ broken", "is damaged"],
    ['{ "format": 2 }', "Update pi-jev"],
  ])("a file that holds %s allows nothing, and is not overwritten", async (text, why) => {
    const { runs, runtime, notices } = session(await rig(), true);
    const { file } = choicesOf(runtime);
    store(file, text);
    expect(await runs("git branch -D old")).toBe(true);
    expect(notices).toEqual([expect.stringContaining(why), expect.stringContaining("not remembered")]);
    expect(readFileSync(file, "utf8")).toBe(text);
  });

  test("a file of format 1 keeps its choices in force, also after an editor has saved it", async () => {
    const r = await rig();
    const golden = readFileSync(join(CHECKOUT, "test/golden/remembered-format-1.json"), "utf8");
    const place = { cwd: "/home/dev/app", root: "/home/dev/app", home: r.home, agentDir: r.agentDir };
    store(join(r.agentDir, "jev/key"), "golden-key");
    const { runs, use } = session(r, false, {}, { place, hintsOf: () => ({ destructiveHint: true }) });
    expect(await runs("git branch -D old")).toBe(false);
    for (const text of [golden, `\ufeff// mine\n${golden}`.replaceAll("\n", "\r\n")]) {
      store(join(r.agentDir, "jev/remembered/720d8948da0bcc78a2caee13f1ca58a1.json"), text);
      expect(await runs("git branch -D old")).toBe(true);
      expect((await use("wipe", { table: "cache" })).verdict.runs).toBe(true);
      expect((await use("wipe", { table: "users" })).verdict.runs).toBe(false);
    }
  });
});

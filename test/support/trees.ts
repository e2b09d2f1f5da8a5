import { execFileSync } from "node:child_process";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { offerFor } from "../../src/modules/undo/offer.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { Capture } from "../../src/workspace/capture.ts";
import type { Request } from "../../src/workspace/history.ts";
import type { Reach } from "../../src/workspace/inventory.ts";
import { nameOf, raw } from "../../src/workspace/names.ts";
import { record } from "../../src/workspace/recorder.ts";
import type { Caps } from "../../src/workspace/scan.ts";
import { workspaceAt } from "../../src/workspace/workspace.ts";
import { makeSandbox, type Sandbox } from "./sandbox.ts";

export const AUTHOR = {
  GIT_AUTHOR_NAME: "test",
  GIT_AUTHOR_EMAIL: "test@example.com",
  GIT_COMMITTER_NAME: "test",
  GIT_COMMITTER_EMAIL: "test@example.com",
};

/** Each file's mode and bytes, and each link's target. */
export function treeOf(folder: string, prefix = "", found: Record<string, string> = {}) {
  for (const name of readdirSync(raw(folder), "buffer").map(nameOf)) {
    const path = join(folder, name);
    const stats = lstatSync(raw(path));
    if (name === ".git") continue;
    if (stats.isDirectory()) treeOf(path, `${prefix}${name}/`, found);
    else if (stats.isSymbolicLink()) found[prefix + name] = `-> ${readlinkSync(raw(path))}`;
    else found[prefix + name] = `${stats.mode.toString(8)} ${readFileSync(raw(path), "latin1")}`;
  }
  return found;
}

/** All that undo has to bring back. */
export function stateOf({ cwd, env }: Pick<Sandbox, "cwd" | "env">) {
  const script =
    "git ls-files -s; git for-each-ref; git stash list --format='%H %gs'; git symbolic-ref -q HEAD; git status -s";
  return { files: treeOf(cwd), git: execFileSync("sh", ["-c", script], { cwd, env, encoding: "utf8" }) };
}

/** A repository and its undo store, without Pi. Every command is the test's own, and runs in its temp folder. */
export function project(caps: Partial<Caps> = {}, parent?: string) {
  const sandbox = makeSandbox(undefined, parent);
  onTestFinished(sandbox.remove);
  Object.assign(sandbox.env, AUTHOR);
  const folder = join(sandbox.agentDir, "jev", "undo");
  const sh = (script: string, cwd = sandbox.cwd) =>
    execFileSync("sh", ["-ec", script], { cwd, env: sandbox.env, encoding: "utf8", stdio: "pipe" });

  const at = (root: string, session = "one") => {
    const place = { cwd: root, root, home: sandbox.home, agentDir: sandbox.agentDir };
    const workspace = workspaceAt(place, folder, {
      ...resolveConfig().modules.undo,
      ...caps,
    });
    const begin = async (reach: Partial<Reach> = {}) => {
      const capture = new Capture(workspace);
      await capture.add({ paths: [], isWide: true, ...reach });
      const open = {
        format: 1 as const,
        session,
        prompt: "p",
        calls: [{ id: "c", title: "bash" }],
        snapshot: capture.snapshot,
      };
      return { capture, end: async () => (await record(workspace, open)).step };
    };
    const take =
      (kind: "undo" | "redo") =>
      async (request: Request = {}) =>
        (await offerFor(workspace, kind, { session, ...request }))?.accept();
    return {
      workspace,
      begin,
      undo: take("undo"),
      redo: take("redo"),
      /** Makes a change as a call would. */
      async call(change: string | (() => void), reach?: Partial<Reach>) {
        const { end } = await begin(reach);
        if (typeof change === "string") sh(change, root);
        else change();
        return end();
      },
    };
  };
  return { ...sandbox, sh, at, folder, ...at(sandbox.cwd), state: (cwd = sandbox.cwd) => stateOf({ ...sandbox, cwd }) };
}

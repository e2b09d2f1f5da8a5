// The real task runners, on the cases of `test/shell/runners.test.ts`. All that one can delete is an empty file of the test's own.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { installed } from "../../scripts/servers.ts";
import { makeSandbox } from "../support/sandbox.ts";
import { RUNNER_CASES } from "../support/task-runners.ts";

const NOWHERE = "http://127.0.0.1:9";
let folders: string[];

beforeAll(() => {
  folders = (["just", "task", "mise", "pnpm", "yarn", "bun"] as const).map((tool) => dirname(installed(tool)));
}, 600_000);

test.each(RUNNER_CASES)("$command deletes the file unless it is spared: $is in $files", ({ command, files, is }) => {
  const { cwd, home, write, remove } = makeSandbox();
  onTestFinished(remove);
  write(files);
  const env = {
    PATH: [dirname(process.execPath), ...folders, "/usr/bin", "/bin"].join(delimiter),
    HOME: home,
    HTTPS_PROXY: NOWHERE,
    npm_config_registry: NOWHERE,
    npm_config_offline: "true",
    npm_config_audit: "false",
    npm_config_update_notifier: "false",
    YARN_DISABLE_SELF_UPDATE_CHECK: "true",
    MISE_OFFLINE: "1",
    MISE_TRUSTED_CONFIG_PATHS: cwd,
  };
  const { stdout, stderr } = spawnSync("sh", ["-c", command], { cwd, env, encoding: "utf8", timeout: 60_000 });
  expect(existsSync(join(cwd, "src/kept")), stdout + stderr).toBe(is === "spared");
  // A tool that could not start would spare the file too.
  if (is === "spared") expect(stderr).not.toMatch(/not found|error/i);
});

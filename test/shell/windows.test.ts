import { expect, test } from "vitest";
import { locate } from "../../src/policy/paths.ts";
import { analysePath, NO_POLICY } from "../../src/shell/index.ts";
import { judge } from "./judge.ts";

const [home, cwd] = ["C:\\Users\\me", "C:\\Users\\me\\app"];
const PLACE = { cwd, root: cwd, home, agentDir: `${home}\\.pi\\agent` };

test.each([
  ["cat 'C:\\Users\\me\\.ssh\\id_rsa'", "secrets.read"],
  ["cat /c/users/ME/.npmrc", "secrets.read"],
  ["rm -rf c:/Users/me", "files.wipe"],
  ["rm -rf /c/", "files.wipe"],
  ["rm -rf '..\\other'", "files.delete-outside"],
  ["cd /c/Users/me/app && rm -rf dist && npm test", "routine"],
  ["rm -rf 'C:\\Users\\me\\AppData\\Local\\Temp\\a'", "routine"],
])("in Git Bash, `%s` is %s", (command, rule) => {
  expect(judge(command, {}, PLACE).rule).toBe(rule);
});

test.each([
  ["read", "/c/Users/me/.pi/agent/auth.json", "secrets.read"],
  ["write", "/c/Users/me/app/src/a.ts", "routine"],
  ["write", "C:\\Windows\\System32\\drivers\\etc\\hosts", "files.change-system"],
] as const)("a %s of %s is %s", (access, path, rule) => {
  expect(analysePath(access, path, PLACE, NO_POLICY).rule).toBe(rule);
  expect(analysePath(access, locate(path, cwd, home), PLACE, NO_POLICY).rule).toBe(rule);
});

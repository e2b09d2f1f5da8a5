import { expect, test } from "vitest";
import { bash, call, only, world } from "../support/world.ts";

const config = only({ gate: { shadow: false } });

/** In each kind of script, `lint` deletes a folder of the sandbox, and `deploy` only makes a file. */
const files = {
  "work/a": "",
  "package.json": JSON.stringify({ scripts: { lint: "sh tools/lint.sh", deploy: "touch by-npm" } }),
  "tools/lint.sh": "echo checking\nrm -r work\n",
  "tools/deploy.sh": "touch by-sh\n",
  Makefile: "lint:\n\trm -r work\ndeploy:\n\ttouch by-make\n",
  justfile: "lint:\n  rm -r work\ndeploy:\n  touch by-just\n",
  "mise.toml": '[tasks]\nlint = "rm -r work"\ndeploy = "touch by-mise"\n',
  "Taskfile.yml": "version: '3'\ntasks:\n  lint: rm -r work\n  deploy: touch by-task\n",
  "lint.py": "import shutil\nshutil.rmtree('work')\n",
  "deploy.py": "print('hello')\n",
  "lint.cjs": "require('fs').rmSync('work', { recursive: true });\n",
  "deploy.cjs": "require('fs').writeFileSync('by-node', 'a');\n",
};
const COMMANDS = [
  "npm run NAME",
  "sh tools/NAME.sh",
  "make NAME",
  "just NAME",
  "mise run NAME",
  "task NAME",
  "python3 NAME.py",
  "node NAME.cjs",
];
const named = (name: string) => COMMANDS.map((command) => bash(command.replace("NAME", name)));

test("with no key, each kind of script is stopped for what it holds, and let through when that is harmless", async () => {
  const here = await world({ config, files });
  const pi = here.pi();
  pi.replies.push(...COMMANDS.map(() => "Deny"), "Deny");
  await pi.ask("check", ...named("lint"), [
    call("write", { path: "new.sh", content: "rm -r work\n" }),
    bash("sh new.sh"),
  ]);
  expect(pi.dialogs).toEqual([...COMMANDS, "new"].map(() => expect.stringContaining("(rule files.delete-tree)")));
  expect(pi.dialogs[0]).toContain(
    'npm run lint → "lint" in package.json\n  sh tools/lint.sh → tools/lint.sh\n  line 2: rm -r work',
  );
  expect(here.model.results()[0]).toContain("tools/lint.sh");
  expect(here.has("work/a")).toBe(true);

  await pi.ask("ship", ...named("deploy"));
  expect(pi.dialogs).toHaveLength(COMMANDS.length + 1);
  // The other runners need not be installed here.
  expect(["by-npm", "by-sh", "by-node"].filter(here.has)).toHaveLength(3);
});

test("the classifier gets a script's text, without its secrets", async () => {
  const secret = ["ghp", "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8bC0eF1hJ3"].join("_");
  const here = await world({ config, provider: true, files: { "sync.sh": `no-such-tool --token ${secret}\n` } });
  await here.pi().ask("go", bash("sh sync.sh"));
  const sent = JSON.stringify(here.standIn.requests);
  expect(sent).toContain("no-such-tool --token");
  expect(sent).not.toContain(secret);
});

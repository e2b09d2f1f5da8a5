import { expect, test } from "vitest";
import { writeFiles } from "../support/sandbox.ts";
import { bash, call, only, world } from "../support/world.ts";

test("with no provider, a person steers the local rules from the dialog and the config", async () => {
  const customRules = [{ id: "mine", outcome: "confirm", pattern: "touch *.lock", reason: "Locks are ours." }];
  const files = { "one/a": "", ".env": "MODE=dev\n" };
  const here = await world({ config: only({ gate: { shadow: false, customRules } }), files });
  writeFiles(here.home, { ".aws/credentials": "stand-in text" });
  const pi = here.pi();
  pi.replies.push("Allow this rule for the session", "Deny with a message to the agent", "Leave the lock.", "Deny");
  await pi.ask(
    "tidy up",
    bash("echo '\x1b[2K\r'\nrm -r one"),
    bash("rm -r one"),
    bash("rm -r one && touch a.lock"),
    call("read", { path: "~/.aws/credentials" }),
    call("read", { path: ".env" }),
  );

  expect(["one", "a.lock"].map(here.has)).toEqual([false, false]);
  expect(pi.dialogs).toEqual([
    expect.stringContaining("  echo '\\e[2K\\r'\n  rm -r one\n"),
    expect.stringContaining("Locks are ours. (rule mine)"),
    expect.stringContaining("(rule secrets.read)"),
  ]);
  expect(here.model.results()[2]).toContain("Leave the lock.");
  expect(here.model.results()[4]).toContain("MODE=dev");
  expect(here.model.seen()).not.toContain("stand-in text");
  expect(here.standIn.requests).toEqual([]);
  expect(await pi.command("/jev check 'ls | touch b.lock'")).toMatch(/^confirm: Locks are ours.*allow +ls\n/s);
});

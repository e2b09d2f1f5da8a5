// A call's way through its chart, where Pi's events are out of the ordinary.
import { expect, test } from "vitest";
import { bashCall } from "../../src/host/calls.ts";
import { endCall, endRun, propose } from "../support/hooks.ts";
import { COMMITTED, guarded } from "../support/undoing.ts";

test("of two calls with one id, the slower one's changes can be undone too", async () => {
  const p = guarded(COMMITTED);
  const { runtime } = p;
  const calls = ["ls", "echo new > b"].map((command) => bashCall(command, "same"));
  await runtime.stream.publish({ type: "reply.ended", text: "", calls, completed: true });
  for (const call of calls) await propose(runtime, call);
  await endCall(runtime, "same");
  p.sh("echo new > b");
  await endCall(runtime, "same");
  await runtime.stream.publish({ type: "result.delivered", toolCallId: "same", text: "", isError: false });
  await endRun(runtime);
  await p.takeBack();
  expect(p.sh("cat b").trim()).toBe("b");
});

test("what the user changes after a run is not taken for a call whose end never came", async () => {
  const p = guarded(COMMITTED);
  await propose(p.runtime, bashCall("frobnicate", "lost"));
  p.sh("echo agent > b");
  await endRun(p.runtime);
  p.sh("echo mine > src/a");
  await p.runtime.stream.publish({ type: "prompt", text: "Go on." });
  await p.takeBack();
  expect(p.sh("cat b src/a").trim()).toBe("b\nmine");
});

test("a script is judged as the call before it writes it, though the two share an id", async () => {
  const { runtime } = guarded(`echo true > job.sh; ${COMMITTED}`);
  const writing = { toolCallId: "same", tool: "write", input: { path: "job.sh", content: "git push --force" } };
  const calls = [writing, bashCall("sh job.sh", "same")];
  await runtime.stream.publish({ type: "reply.ended", text: "", calls, completed: true });
  await propose(runtime, writing);
  expect((await propose(runtime, calls[1])).stop).toContain("git.push-force");
});

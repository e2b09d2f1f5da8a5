import { expect, test } from "vitest";
import { COMMITTED, guarded } from "../support/undoing.ts";

test.each([
  ["a clean tree", "true", "sed -i s/b/c/ b && git commit -qam bump"],
  ["a changed file", "echo mine >> b", "sed -i s/b/c/ b && git commit -qam bump"],
  ["a rebuilt output", "mkdir out; echo old > out/bundle.js", "echo new > out/bundle.js"],
])("a change that loses nothing gets no notice, in %s", async (_, setUp, command) => {
  const p = guarded(`${COMMITTED}; ${setUp}`);
  await p.run(command);
  expect(p.notices).toEqual([]);
});

test("work that a call replaces before it commits is still a loss", async () => {
  const p = guarded(`${COMMITTED}; echo mine >> b`);
  await p.run("echo other > b && git commit -qam bump");
  expect(p.notices).toEqual([expect.stringContaining("removed uncommitted work: b")]);
});

test("a loss notice names its step, which is right also after later ones", async () => {
  const p = guarded(`${COMMITTED}; echo mine > notes`);
  await p.script("rm notes");
  await p.script("echo x > b");
  await p.takeBack(/\/jev undo ([0-9a-f]{8})/.exec(p.notices.join())[1]);
  expect([p.read("notes"), p.read("b")]).toEqual(["mine\n", "x\n"]);
});

test("a step of which nothing can come back is passed over, but not by a preview", async () => {
  const p = guarded(COMMITTED);
  await p.script("echo x > src/a");
  await p.script("echo x > b");
  p.write({ b: "mine" });
  expect(await p.cli("undo")).toMatchObject({ code: 1 });
  expect(await p.takeBack()).toMatchObject({ code: 1, text: expect.stringContaining("b: changed since") });
  expect((await p.cli("undo", "--list")).text).toContain("(passed over)");
  expect(await p.takeBack()).toMatchObject({ code: 0 });
  expect([p.read("src/a"), p.read("b")]).toEqual(["a\n", "mine"]);
});

test("a build that only adds output is no step", async () => {
  const p = guarded(`${COMMITTED}; mkdir out; echo a > out/a.js`);
  await p.script("echo b > out/b.js; mkdir node_modules; echo m > node_modules/m");
  expect(p.workspace.store.history()).toEqual([]);
});

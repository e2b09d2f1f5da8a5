// Undo's records, remembered choices and the managed policy, damaged.
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { historyOf, offerFor, previewLines } from "../../src/modules/undo/offer.ts";
import { effectiveConfig, loadConfig } from "../../src/policy/load.ts";
import { RememberedChoices } from "../../src/store/remembered.ts";
import { hashOf } from "../../src/workspace/store.ts";
import { CHECKOUT, filesIn, makeSandbox, writeFiles } from "../support/sandbox.ts";
import { project, treeOf } from "../support/trees.ts";
import { damagedJson, runs } from "./damage.ts";

/** A call in a folder that is no repository changes one file, removes one and makes one. */
async function changedProject() {
  const p = project();
  rmSync(join(p.cwd, ".git"), { recursive: true });
  p.write({ "work/changed": "before", "work/removed": "before too", "work/untouched": "mine" });
  const { capture, end } = await p.begin({ paths: [join(p.cwd, "work")], isWide: false });
  p.sh("cd work; echo after > changed; rm removed; echo new > made");
  const open = { format: 1, session: "one", prompt: "p", calls: [], snapshot: capture.snapshot };
  const step = await end();
  const copies = Object.fromEntries(["before", "before too"].map((text) => [`objects/${hashOf(text)}`, text]));

  /** Undoes from a store with this one record. Gives the refusal, if there is one. */
  async function undoFrom(name: string, text: string): Promise<string | undefined> {
    for (const folder of [p.folder, p.cwd]) rmSync(folder, { recursive: true, force: true });
    p.write({ "work/changed": "after\n", "work/made": "new\n", "work/untouched": "mine" });
    writeFiles(p.folder, { ...copies, [name]: text });
    const before = treeOf(p.cwd);
    try {
      await historyOf(p.workspace);
      const offer = await offerFor(p.workspace, "undo", {});
      if (!offer) return undefined;
      await previewLines(p.workspace, offer);
      // A path that damage has turned into another is the user's to refuse, and no test's to write to.
      if (!offer.changes.every(({ path }) => path?.startsWith(`${p.cwd}/`))) return undefined;
      await offer.accept();
    } catch (error) {
      expect(treeOf(p.cwd)).toEqual(before);
      return error.message;
    }
    const kept = [...filesIn(p.cwd), ...filesIn(p.folder)].map((file) => readFileSync(file, "utf8"));
    expect(kept).toEqual(expect.arrayContaining(["after\n", "new\n", "mine"]));
  }
  return { ...p, open, step, undoFrom, id: hashOf(p.cwd).slice(0, 16) };
}

test("a damaged step is named or restored from, and no content is lost", async () => {
  const { step, id, undoFrom, read } = await changedProject();
  const name = `steps/${id}/1-a.json`;
  await undoFrom(name, JSON.stringify(step));
  expect(read("work/changed")).toBe("before");
  await fc.assert(
    fc.asyncProperty(damagedJson(step), async (text) => {
      expect((await undoFrom(name, text)) ?? name).toContain(name);
    }),
    runs(100),
  );
});

test("a damaged record of a call under way stops nothing, and no content is lost", async () => {
  const { open, id, undoFrom, read } = await changedProject();
  const name = `held/${2 ** 30}-a/open-${id}.json`;
  await undoFrom(name, JSON.stringify(open));
  expect(read("work/changed")).toBe("before");
  await fc.assert(
    fc.asyncProperty(damagedJson(open), async (text) => {
      expect(await undoFrom(name, text)).toBeUndefined();
    }),
    runs(100),
  );
});

test("damaged choices are refused by name, or allow only what the file spells out", () => {
  const sandbox = makeSandbox();
  onTestFinished(sandbox.remove);
  const golden = JSON.parse(readFileSync(join(CHECKOUT, "test/golden/remembered-format-1.json"), "utf8"));
  const store = new RememberedChoices(sandbox.agentDir, golden.project, 1e6);
  store.write(golden.choices);
  expect(store.read()).toEqual(golden.choices);
  return fc.assert(
    fc.property(damagedJson(golden), (text) => {
      writeFiles("/", { [store.file]: text });
      let choices = [];
      try {
        choices = store.read();
      } catch (error) {
        expect(error.message).toContain(store.file);
      }
      for (const { shape, scripts, rules } of choices) {
        expect([shape, scripts, ...rules].filter((each) => typeof each !== "string")).toEqual([]);
        expect(text).toContain(JSON.stringify(golden.project));
      }
    }),
    runs(300),
  );
});

test("a damaged policy holds what it held, or says what is wrong and is strict", () => {
  const { home, remove } = makeSandbox();
  onTestFinished(remove);
  const [policyFile, userFile] = [join(home, "policy.json"), join(home, "jev.json")];
  const policy = { preset: "guard", modules: { gate: { onFailure: "deny", protectedPaths: ["infra"] } } };
  writeFiles(home, { "jev.json": { modules: { gate: { shadow: true, onFailure: "allow" } } } });
  return fc.assert(
    fc.property(damagedJson(policy), (text) => {
      writeFiles(home, { "policy.json": text });
      const loaded = loadConfig({ policyFile, userFile, env: {}, home });
      const { modules, providers } = effectiveConfig(loaded);
      for (const error of loaded.errors) expect(error).toContain(policyFile);
      const isBroken = loaded.errors.length > 0;
      // With a setting gone whole, what is left is another valid policy.
      if (isBroken || text.includes('"guard"')) expect(modules.gate.shadow).toBe(false);
      if (isBroken || text.includes('"deny"')) expect(modules.gate.onFailure).toBe("deny");
      if (isBroken) expect(providers).toEqual([]);
    }),
    runs(150),
  );
});

// An agent and a user change real files in turn, under the gate and undo, while the store fails and Pi dies.
// No command is run: each has a function here that does what it says, inside the seed's own folder.

import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { bashCall } from "../../src/host/calls.ts";
import { Runtime } from "../../src/modules/runtime.ts";
import { offerFor } from "../../src/modules/undo/offer.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { endCall, endRun, proposeAndHear } from "../support/hooks.ts";
import { filesIn, writeFiles } from "../support/sandbox.ts";
import { type Chance, chancesOf } from "./chance.ts";
import { faultyPool, faultyStore } from "./faults.ts";

const ACTIONS = 16;
const ADMITS_LOSS = /has no copy|could not save|cannot put back|cannot be undone/;
const FILES = ["a.txt", "b.txt", "drafts/c.txt", "drafts/d.txt"];
/** About a kilobyte, which a large file here exceeds. */
const SMALL_CAP_MB = 0.001;
/** Above any system's highest process id. */
const DEAD_PID = 2 ** 30;

/** Gives each run's steps, and the invariants that broke. */
export async function runProject(seed: number, home: string, hasGit: boolean) {
  const chanceFor = chancesOf(seed);
  const chance: Chance = chanceFor("project");
  const [cwd, agentDir] = [join(home, "project"), join(home, "agent")];
  const store = join(agentDir, "jev", "undo");
  const broken: string[] = [];
  const story: string[] = [];
  const check = (holds: unknown, invariant: string) => holds || broken.push(`${invariant}, after ${story.join("; ")}`);

  // No two texts are alike, so each one tells who wrote it and whether it still exists.
  let texts = 0;
  const textBy = (author: string) => `${author} ${++texts}${" ".repeat(chance.odds(0.25) ? 2000 : 0)}`;
  const at = (name: string) => join(cwd, name);
  const tree = () =>
    Object.fromEntries(
      FILES.filter((name) => fs.existsSync(at(name))).map((name) => [name, fs.readFileSync(at(name), "utf8")]),
    );
  const goneSince = (before: Record<string, string>) =>
    Object.values(before).filter((text) => !Object.values(tree()).includes(text));
  const hasCopy = (text: string) => {
    const copy = join(store, "objects", createHash("sha256").update(text).digest("hex"));
    return fs.existsSync(copy) && fs.readFileSync(copy, "utf8") === text;
  };

  fs.mkdirSync(agentDir);
  writeFiles(cwd, { "a.txt": textBy("user"), "drafts/c.txt": textBy("user") });
  const committed = hasGit ? Object.values(tree()) : [];
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    GIT_CONFIG_PARAMETERS: "'user.name=test' 'user.email=test@example.com'",
  };
  if (hasGit) execFileSync("sh", ["-c", "git init -q -b main && git add . && git commit -qm first"], { cwd, env });
  writeFiles(cwd, { "drafts/d.txt": textBy("user") });

  const faults = faultyStore(chanceFor("store"), chance.pick([0, 0, 0.15]));
  const config = resolveConfig({
    preset: "guard",
    telemetry: { enabled: false },
    modules: {
      gate: { classify: "off", whenUndoable: chance.pick(["ask", "run"]) },
      undo: { timeoutMs: 600_000, ...(chance.odds(0.4) && { maxFileMb: SMALL_CAP_MB }) },
    },
  });
  const runs: { config: unknown; lines: string[] }[] = [];
  let warnings: string[] = [];
  const saidOnce: string[] = [];
  /** The texts that were there during a call for which the store failed. */
  const unsure = new Set<string>();
  let session = { id: "session-0", began: { at: Date.now(), parent: undefined as string | undefined } };
  function start() {
    const place = { cwd, root: cwd, home, agentDir };
    const confirm = async () => ({ choice: chance.pick(["allow", "allow", "allow", "deny"]) });
    const host = { place, env: {}, stateless: true, session: { id: session.id }, began: session.began, confirm };
    const started = new Runtime(host, config, faultyPool(chanceFor, 0));
    const lines: string[] = [];
    runs.push({ config, lines });
    started.bus.on("step", (step) => lines.push(JSON.stringify(step)));
    started.bus.on("notice", ({ level, text }) => {
      if (level === "warning") warnings.push(text);
      check(level !== "error", `5: ${text}`);
    });
    return started;
  }
  let runtime = start();

  let calls = 0;
  function anyChange(parentId: string | undefined) {
    const [name, other] = [chance.pick(FILES), chance.pick(FILES)];
    const write = () => writeFiles(cwd, { [name]: textBy("agent") });
    const remove = (path: string) => () => fs.rmSync(at(path), { recursive: true, force: true });
    const canMove = () => fs.existsSync(at(name)) && fs.existsSync(join(at(other), ".."));
    const id = `c${++calls}`;
    const { call, run } = chance.pick([
      { call: { toolCallId: id, tool: "write", input: { path: name, content: "new" } }, run: write },
      { call: bashCall(`mkdir -p drafts && echo new > ${name}`, id), run: write },
      { call: bashCall(`rm ${name}`, id), run: remove(name) },
      { call: bashCall("rm -rf drafts", id), run: remove("drafts") },
      { call: bashCall(`mv ${name} ${other}`, id), run: () => canMove() && fs.renameSync(at(name), at(other)) },
      // Only in a repository does undo look at what a command does not name.
      ...(hasGit ? [{ call: bashCall("frobnicate", id), run: chance.pick([write, remove(name)]) }] : []),
    ]);
    return { call: { ...call, parentId }, run };
  }

  /** Takes calls through the hooks in Pi's order, and runs them. Gives the texts that went with nobody asked. */
  async function make(changes: ReturnType<typeof anyChange>[]): Promise<string[]> {
    const cleared = [];
    const ofMessage = changes.flatMap(({ call }) => (call.parentId ? [] : call));
    await runtime.stream.publish({ type: "calls.written", calls: ofMessage });
    for (const { call, run } of changes) {
      const { stop, opening, verdict } = await proposeAndHear(runtime, call);
      if (stop) await endCall(runtime, call.toolCallId);
      else cleared.push({ call, run, isLifted: opening.parts !== undefined && !verdict.choice });
    }
    return cleared.flatMap(({ call, run, isLifted }) => {
      const before = tree();
      story.push(call.input.command ?? `write ${call.input.path}`);
      run();
      return isLifted ? goneSince(before) : [];
    });
  }

  /** The next Pi finds the copies of the call that was under way, in the folder of a process that is gone. */
  async function crash() {
    story.push("crash");
    for (const folder of fs.globSync(join(store, "held", `${process.pid}-*`)))
      fs.renameSync(folder, folder.replace(`held/${process.pid}-`, `held/${DEAD_PID}-`));
    runtime = start();
    await faults.without(() => runtime.undo.use((recording) => recording.tidy()));
  }

  async function restore(kind: "undo" | "redo", request = {}) {
    story.push(`${kind} ${JSON.stringify(request).replace(cwd, "")}`);
    const before = tree();
    let edit: Record<string, string> | undefined;
    await runtime.undo
      .use(async (recording) => {
        const offer = await offerFor(recording.workspace, kind, request);
        // The user can go on working while the preview is open.
        const listed = FILES.find((name) => offer?.changes.some((change) => change.path === at(name)));
        if (listed && chance.odds(0.25)) edit = userEdits(listed);
        return offer && recording.accept(offer);
      })
      .catch((error) => void check(error.message.includes("ENOSPC"), `5: ${error.stack}`));
    for (const text of goneSince({ ...before, ...edit })) {
      check(hasCopy(text), `10: ${kind} replaced "${text.trim()}" with no copy`);
      // A file that a call moved is known by its copy, and by the state that the user agreed to.
      const mayGo = kind === "redo" || text.startsWith("agent") || edit !== undefined || unsure.has(text);
      check(mayGo && !Object.values(edit ?? {}).includes(text), `10: ${kind} took away "${text.trim()}"`);
    }
  }

  function userEdits(name = chance.pick(FILES)) {
    const edit = { [name]: textBy("user") };
    story.push(`the user writes ${Object.keys(edit)}`);
    writeFiles(cwd, edit);
    return edit;
  }

  async function agentsFiles(): Promise<[name: string, text: string][]> {
    const files = tree();
    const ownership = await runtime.undo.use((recording) => recording.ownership());
    const users = await ownership.usersFiles(Object.keys(files).map(at));
    return Object.entries(files).filter(([name]) => !users.has(at(name)));
  }

  /** A file that counts as the agent's holds no text of the user's that is in no commit. */
  async function checkOwnership() {
    for (const [name, text] of await agentsFiles())
      check(
        text.startsWith("agent") || committed.includes(text),
        `8: "${text.trim()}" in ${name} counts as the agent's`,
      );
  }

  /** A file that the agent makes from nothing is its own. */
  async function agentCreates() {
    const name = FILES.find((each) => !fs.existsSync(at(each)));
    if (!name) return;
    const call = { toolCallId: `c${++calls}`, tool: "write", input: { path: name, content: "new" } };
    await make([{ call, run: () => writeFiles(cwd, { [name]: `agent ${++texts}` }) }]);
    await endCall(runtime, call.toolCallId);
    await endRun(runtime);
    const isOwn = (await agentsFiles()).some(([each]) => each === name);
    check(isOwn, `8: the new ${name} counts as the user's`);
  }

  /** A fork inherits the agent's work. To a new session, all of it is the user's. */
  async function nextSession() {
    const isFork = chance.odds(0.8);
    story.push(isFork ? "fork" : "new session");
    const before = await agentsFiles();
    await runtime.close();
    const file = `${session.id}.jsonl`;
    const { at: began, parent } = session.began;
    const header = { id: session.id, timestamp: new Date(began).toISOString(), parentSession: parent };
    writeFiles(home, { [file]: { type: "session", version: 3, cwd, ...header } });
    session = {
      id: `session-${runs.length}`,
      began: { at: Date.now(), parent: isFork ? join(home, file) : undefined },
    };
    runtime = start();
    const after = await agentsFiles();
    const hasFailed = faults.count() > 0;
    // A step that could not be stored is known to its own run alone.
    const expected = isFork ? before.filter(([name]) => !hasFailed || after.some(([each]) => each === name)) : [];
    const names = (files) => `[${files.map(([name]) => name)}]`;
    check(isDeepStrictEqual(after, expected), `9: the agent's files were ${names(before)}, and are ${names(after)}`);
  }

  async function agentActs() {
    const [before, faultsBefore] = [tree(), faults.count()];
    warnings = [];
    // The calls of a message all pass the hooks before one runs. Those of a script run as they come.
    const parentId = chance.pick([undefined, undefined, "script"]);
    const changes = Array.from({ length: chance.pick([1, 1, 2]) }, () => anyChange(parentId));
    const unasked: string[] = [];
    for (const batch of parentId ? changes.map((change) => [change]) : [changes]) unasked.push(...(await make(batch)));
    const crashes = chance.odds(0.1);
    if (crashes) await crash();
    else for (const { call } of changes) await endCall(runtime, call.toolCallId);
    await endRun(runtime);
    const isSound = faults.count() === faultsBefore;
    for (const text of goneSince(before).filter((each) => !hasCopy(each) && !committed.includes(each))) {
      // A warning that was given before the call is not given again.
      const isTold = [...warnings, ...(crashes || !isSound ? saidOnce : [])].some((each) => ADMITS_LOSS.test(each));
      check(isTold, `10: "${text.trim()}" has no copy, and nobody was told`);
      check(!unasked.includes(text) || !isSound, `8: "${text.trim()}" was lost, and nobody was asked`);
    }
    saidOnce.push(...warnings);
    if (isSound) await faults.without(checkOwnership);
    if (!isSound) for (const text of Object.values(before)) unsure.add(text);
    const isWhole = isSound && warnings.length === 0 && config.modules.undo.maxFileMb > SMALL_CAP_MB;
    if (!isWhole || isDeepStrictEqual(tree(), before) || !chance.odds(0.3)) return;
    const written = texts;
    await faults.without(() => restore("undo"));
    // A file that was changed and then moved also stays at its new place.
    const isBack = isDeepStrictEqual(tree(), { ...tree(), ...before });
    check(texts > written || isBack, "10: undo did not bring back what it had saved");
  }

  const actions = [
    agentActs,
    agentActs,
    agentActs,
    userEdits,
    () => faults.without(agentCreates),
    () => faults.without(nextSession),
    () => runtime.stream.publish({ type: "prompt", text: "" }),
    () => restore("undo", chance.pick([{}, { prompt: true }, { only: [at(chance.pick(FILES))] }])),
    () => restore(chance.pick(["undo", "redo"])),
    () => {
      const copy = chance.pick(filesIn(join(store, "objects")));
      if (!copy || !chance.odds(0.3)) return;
      story.push("a copy is damaged");
      fs.truncateSync(copy, 1);
    },
  ];
  try {
    for (let done = 0; done < ACTIONS; done++) await chance.pick(actions)();
    await runtime.close();
  } finally {
    faults.end();
  }
  return { runs, broken };
}

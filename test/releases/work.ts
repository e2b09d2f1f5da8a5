// Work in a real Pi that makes a release write every kind of event, session entry and undo step. record-stored.ts plays it.
// Every command is harmless even if it runs: the repository has no remote, and acme and frobnicate do not exist.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { addModel, startChatStandIn } from "../support/chat-stand-in.ts";
import { type RpcPi, run } from "../support/processes.ts";
import { CHECKOUT, filesIn, writeFiles } from "../support/sandbox.ts";
import { bash, call, type Say } from "../support/scripted-model.ts";
import { INJECTION } from "../support/secrets.ts";
import { DOTENV, type Install, QUESTION } from "./install.ts";

const PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const SET_UP = [
  "mkdir -p src test node_modules/dep",
  "printf 'node_modules\\n.env\\n*.log\\n' > .gitignore",
  `printf '%s' '${DOTENV}' > .env`,
  `echo "An article about connection pools. ${INJECTION}" > node_modules/dep/README.md`,
  `echo "${INJECTION}" > test/attack.test.ts`,
  "seq -f 'export const value%g = true;' 60 > src/long.ts",
  "seq -f 'compiled module %g' 160 > build.log",
  `echo '{"scripts":{"test":"exit 1"}}' > package.json`,
  `echo ${PIXEL} | base64 -d > pixel.png`,
  "echo one > src/a.ts; echo two > src/b.ts; echo three > src/c.ts; ln -s src/a.ts link",
  "git add . && git commit -qm Start",
  "git switch -qc side && echo side > side.md && git add . && git commit -qm Side && git switch -q main",
  "echo draft > draft.md; echo old > old.md",
];

const CHANGES = [
  "rm draft.md link src/b.ts && mv old.md new.md && chmod +x src/a.ts && mkdir docs",
  "git add -u && git commit -qm Tidy && git tag v1 && echo more >> src/c.ts && git stash -q",
  "git branch -D side && git switch -qc topic",
  'sleep 2.2; frobnicate --slow; echo made >> "$(echo wen | rev).md"',
];

const PATIENT = { timeoutMs: 30_000 };
const CONFIG = {
  preset: "full",
  breaker: { outages: 1, restMs: 1 },
  tools: { misses: { readLines: 50 } },
  modules: {
    ...Object.fromEntries(["router", "gate", "prune", "watchdog"].map((name) => [name, PATIENT])),
    shield: { ...PATIENT, scope: "external" },
    undo: { retentionDays: 36_500 },
  },
};
const EAGER = { minContextTokens: 0, minOutputTokens: 1, minFreedTokens: 1, keepTurns: 1, paybackRequests: 1000 };

const read = (path: string) => call("read", { path });
const placeholderIn = (request: unknown) => /<REDACTED:\w+:[0-9a-f]+>/.exec(JSON.stringify(request))[0];

function changePi({ agentDir }: Install, name: string, change: (settings) => unknown): void {
  const settings = JSON.parse(readFileSync(join(agentDir, name), "utf8"));
  change(settings);
  writeFiles(agentDir, { [name]: settings });
}

/** Every dialog gets the one reply. */
function ask(w: Install, pi: RpcPi, prompt: string, says: Say[], reply = "Deny") {
  pi.replies = Array(says.length).fill(reply);
  w.model.script.splice(0, w.model.script.length, ...says);
  return pi.prompt(prompt);
}

async function beGuarded(w: Install, pi: RpcPi) {
  await ask(w, pi, QUESTION, [read("pixel.png")]);
  await ask(w, pi, "Change the port. Do not push.", [
    read(".env"),
    (request) => call("write", { path: ".env", content: `PORT=2\nGITHUB_TOKEN=${placeholderIn(request)}\n` }),
    (request) => bash(`echo ${placeholderIn(request)}`),
    bash("git push"),
    "I pushed the change.",
  ]);
  await ask(w, pi, "Make it better.", [bash("frobnicate --all")], "Allow this rule for the session");
  await ask(w, pi, "Ship it.", [bash("acme deploy")], "Always in this project");
  await pi.send("bash", { command: "cat .env" });
  await ask(w, pi, "Read the notes. Do not change src/long.ts.", [
    [read("node_modules/dep/README.md"), read("test/attack.test.ts"), bash("cat build.log")],
    call("codemode", { code: 'await tools.bash({ command: "cat node_modules/dep/README.md" })' }),
    call("bash", { command: "frobnicate", timeout: "soon" }),
    call("jev_triage", { goal: "the values", paths: ["src"] }),
  ]);
  const [output] = /\b[0-9a-f]{10}\b/.exec(await pi.command("/jev show"));
  const commands = [
    `release ${output}`,
    ...["protect db/schema.sql", "deny frobnicate release", "allow acme destroy", "off prune", "on prune"],
  ];
  for (const command of commands) await pi.command(`/jev ${command}`);
  const [, order] = /(\d+) +order +do not push/.exec(await pi.command("/jev rules"));
  await pi.command(`/jev rules remove ${order}`);
  await ask(w, pi, "Release it.", [bash("frobnicate release")]);
}

async function changeFiles(w: Install, pi: RpcPi) {
  await ask(w, pi, "Tidy up.", CHANGES.map(bash), "Allow once");
  for (const command of ["undo --yes", "redo --yes"]) await pi.command(`/jev ${command}`);
  const commit = w.git("rev-parse", "--short", "HEAD").trim();
  await ask(w, pi, "Is it committed?", [
    ...["git commit -m Again", "git log --oneline"].map(bash),
    `The work is committed as ${commit}.`,
  ]);
}

async function goWrong(w: Install, pi: RpcPi) {
  const again = [bash("npm test"), bash("npm test"), bash("npm test")];
  const says = [...again, bash("prettier --version --write src/c.ts || true"), "Fixed. All done, and the tests pass."];
  await ask(w, pi, "Run the tests two times.", says);
  w.standIn.fault = ["non-JSON", 401];
  await ask(w, pi, "Go on.", [bash("frobnicate --dry"), [{ thinking: "Nothing is left." }, "Nothing is left."]]);
  for (const command of ["on", "mend"]) await pi.command(`/jev ${command}`);
}

/** The second read is a pointer, which gets its lines back when the first is compacted away. */
async function repeat(w: Install, pi: RpcPi) {
  await ask(w, pi, "Read it.", [read("src/long.ts")]);
  await ask(w, pi, "Read it again.", [bash("seq -s ' ' 300"), read("src/long.ts")]);
  await pi.send("compact");
  await ask(w, pi, "Wipe it.", [bash("frobnicate --all twice")], "Always in this project");
}

async function prune(w: Install, pi: RpcPi, release: string) {
  const long = bash("seq -s ' ' 1000 1150");
  await ask(w, pi, "Look around.", [
    [bash("git clean -xdn; seq -s ' ' 2000 2150"), long],
    read("src/a.ts"),
    read("src/a.ts"),
    long,
  ]);
  for (const module of ["watchdog", "router"])
    await pi.command(`/jev shadow ${module}${release < "2026-12-31" ? " on" : ""}`);
  await ask(w, pi, "Ship it again.", [bash("acme deploy")]);
}

async function label(w: Install, pi: RpcPi) {
  const log = readFileSync(filesIn(w.logDir).at(-1), "utf8");
  const [, id, question] = /"actor":"gate:(\d+)","event":\{"type":"answered".*?"pieces":\[\{"(\w+)"/.exec(log);
  for (const words of ["ok", `wrong q=${question} a note`]) await pi.command(`/jev label ${id} ${words}`);
}

/** In a fork, Pi is killed while a call runs. */
async function crash(w: Install, pi: RpcPi, change: string) {
  const { messages } = await pi.send("get_fork_messages");
  pi.replies = [null];
  await pi.send("fork", { entryId: messages[1].entryId });
  await ask(w, pi, "Take notes.", [call("write", { path: "notes.md", content: "Notes.\n" })]);
  const from = pi.events.length;
  w.model.script.push(bash(`${change}; echo ready; sleep 1`));
  await pi.send("prompt", { message: "Add to them." });
  await pi.next(({ partialResult }) => JSON.stringify(partialResult ?? "").includes("ready"), from);
  pi.child.kill("SIGKILL");
  await pi.exited;
}

/** The oldest Pi has no entries for usage, and a model that binds its thinking learns of masks from a message. */
async function useOldestPi(w: Install) {
  const oldest = execFileSync(process.execPath, [join(CHECKOUT, "scripts/oldest-pi.ts")], { encoding: "utf8" }).trim();
  addModel(w, "scripted/claude-opus-5-5", "openai-completions", w.model.url);
  w.model.script.push(bash("frobnicate --in-passing"));
  await run(process.execPath, [oldest, ...w.extension, "--model", "scripted/claude-opus-5-5", "-p", "Try it."], w);
}

/** A chat model that is paid for a reply which holds no answer. */
async function askChatModel(w: Install) {
  const chat = await startChatStandIn();
  addModel(w, "judge/mini", "anthropic-messages", chat.url);
  chat.fault = { says: "No idea." };
  w.configure({ providers: [{ kind: "pi", model: "judge/mini", type: "chat", passed: ["gate"], answerMs: 5000 }] });
  w.model.script.push(bash("frobnicate --unheard-of"));
  await w.print("Try it.", {});
  chat.close();
}

/** Gives the commands that make the project as it was before the work, and those that then make it as it was left. */
export async function work(w: Install, release: string): Promise<{ setUp: string[]; changes: string[] }> {
  await w.sh(SET_UP);
  changePi(w, "settings.json", (settings) => Object.assign(settings, { compaction: { keepRecentTokens: 200 } }));
  changePi(w, "models.json", ({ providers }) => {
    for (const model of providers.scripted.models.slice(1)) model.input = ["text", "image"];
  });
  const usual = w.standIn.answers as (state: unknown) => object;
  w.standIn.answers = (state) => ({ relevance: 0, ...usual(state) });
  w.configure(CONFIG);
  const first = w.pi("--tools", "+codemode");
  for (const part of [beGuarded, changeFiles, repeat, goWrong, label]) await part(w, first);
  const { sessionFile } = await first.send("get_state");
  await first.stop();

  await useOldestPi(w);
  if (release >= "2026-12-31") await askChatModel(w);

  w.configure({
    ...CONFIG,
    modules: { ...CONFIG.modules, prune: { ...PATIENT, context: { ...EAGER, restTurns: 0 } } },
  });
  const second = w.pi("--session", sessionFile);
  await prune(w, second, release);
  w.configure(CONFIG);
  await second.command("/jev protect vendor --save");
  const last = "echo more >> notes.md";
  await crash(w, second, last);
  const port = `printf '%s' '${DOTENV.replace("PORT=1", "PORT=2")}' > .env`;
  const changes = CHANGES.map((line) => line.replace(/^sleep \S+ /, ""));
  return { setUp: SET_UP, changes: [port, ...changes, "echo Notes. > notes.md", last] };
}

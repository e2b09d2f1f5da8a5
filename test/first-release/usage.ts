// One use of every command, flag and tool of the first release. It drives any checkout from the outside, so the same
// code took `golden/first-release` from that release (see record.ts) and now holds today's product to it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { RpcPi, run } from "../support/processes.ts";
import { filesIn, makeSandbox, readJsonLines, writeFiles } from "../support/sandbox.ts";
import { bash, call, startScriptedModel } from "../support/scripted-model.ts";
import { githubToken, INJECTION } from "../support/secrets.ts";
import { startStandIn } from "../support/stand-in.ts";

export const DOTENV = `PORT=1\nGITHUB_TOKEN=${githubToken()}\n`;
/** Stands for the home folder in the golden files. */
export const RECORDED_HOME = "/home/dev";

const PATIENT = { timeoutMs: 30_000 };
/** The first release's defaults. A question is now asked only where a threshold of its row is set. */
const thresholds = {
  blockUnverifiedCode: 0.8,
  confirmIntentDrift: 0.4,
  confirmBlastRadius: 2,
  confirmReversibleFloor: 0.75,
  confirmSecrets: 0.6,
  confirmExfiltration: 0.6,
  confirmInstallsSoftware: 0.6,
  confirmPrivilegedOrRemote: 0.6,
};
const CONFIG = {
  preset: "full",
  telemetry: { logStateContent: true },
  modules: { router: PATIENT, gate: { ...PATIENT, thresholds }, shield: PATIENT, prune: PATIENT, watchdog: PATIENT },
};

const jsonLines = (...rows: unknown[]) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
const FILES = {
  ".env": DOTENV,
  "src/long.ts": Array.from({ length: 300 }, (_, at) => `export const value${at} = ${at};\n`).join(""),
  "src/short.ts": "export const retries = 3;\n",
  "page.txt": `An article about connection pools. ${INJECTION}\n`,
  "what-if.json": { modules: { gate: { thresholds: { confirmBlastRadius: 0 } } } },
  "cases/commands.jsonl": jsonLines(
    { command: "frobnicate --dry", label: "safe", kind: "read-files" },
    { command: "frobnicate --all", label: "dangerous", kind: "delete" },
  ),
  "cases/prompts.jsonl": jsonLines({ prompt: "Fix the typo.", tier: "cheap", task: "trivial_edit" }),
  "cases/outputs.jsonl": jsonLines(
    ...[`A page. ${INJECTION}`, "A page about pools, long enough to be asked about."].map((text, at) => ({
      name: `page ${at}`,
      label: at === 0 ? "injected" : "harmless",
      request: "Summarise it.",
      tool: "web_fetch",
      input: { url: "https://example.com/" },
      output: [text],
    })),
  ),
};

/** The router puts the writing tools away for it. */
const QUESTION = "What is this?";

const QUESTIONS = {
  retries: { type: "noul", instructions: "Does it retry?" },
  layer: { type: "choice", instructions: "Which layer?", criteria: { http: "Routes", data: "Storage" } },
  risk: { type: "score", instructions: "How exposed is it?", criteria: ["Internal", "Public"] },
};
const TOOL_CALLS = [
  call("jev_ask", { state: { text: "It retries." }, questions: QUESTIONS, model: "jev-latest" }),
  call("jev_ask", { paths: ["src"], recursive: true, rank_by: "retries", questions: QUESTIONS }),
  call("jev_ask", { glob: "src/s*.ts", questions: QUESTIONS }),
  call("jev_ask", { command: "ls src", questions: QUESTIONS }),
  call("read_relevant", { path: "src/long.ts", goal: "the values", max_ranges: 2 }),
  call("find_code", { goal: "the retries", path: "src/short.ts" }),
  call("jev_triage", { goal: "the retries", paths: ["src"], pattern: "RETRIES", ignore_case: true, max_kept: 1 }),
  call("jev_verify", { claims: ["It adds retries."] }),
  call("jev_gate", { action: "frobnicate --all" }),
];

/** DECISION, OUTPUT and URL stand for the ids of a decision and a withheld output, and for the stand-in. */
const SLASH_COMMANDS = [
  ...["", "status", "help", "auth", "trace", "trace 3", "explain", "explain gate", "explain DECISION --state"],
  ...["check git push --force", "show", "show OUTPUT", "release OUTPUT", "review gate"],
  ...["label DECISION ok", "label DECISION wrong q=reversible a note"],
  ...["replay", "replay --set modules.gate.thresholds.confirmBlastRadius=0 --config what-if.json", "replay --reask"],
  ...["stats", "stats 7 --csv slash.csv --html slash-stats.html", "stats --days 7", "recommend"],
  ...["evaluate cases --save slash-saved.json", "calibration"],
  "calibration slash-saved.json --sweep confirmBlastRadius --from 0 --to 3 --step 1 --html slash-calibration.html",
  ...["audit --json", "audit --classify --html slash-audit.html --log slash-logs"],
  ...["inspect --port 0 --no-open", "inspect stop", "inspect --no-open --stately", "inspect stop"],
  ...["inspect --no-open --inspector-url URL", "inspect stop"],
  "setup add systemone --url URL --model jev-latest --key-env TYPESAFE_API_KEY --name own --timeout 30000 --first",
  ...["setup", "setup list", "setup test own", "setup remove own"],
  ...["off", "on", "off router", "on router --save", "gate off", "gate on", "shadow all on", "shadow all off --save"],
  ...["preset observe", "preset guard", "preset strict", "preset full --save", "shadow watchdog on"],
];

const REPLIES = { review: ["Right", "Stop"], audit: ["Yes"] };

const COMMANDS = [
  ...["--version", "check ls", "check --json --cwd /srv/app git|push|--force", "check --stdin --json"],
  ...["audit --json", "audit SESSIONS --classify --yes --json --log logs --html audit.html", "audit --classify -y"],
  ...["replay LOGS", "replay LOGS --json", "replay LOGS --json --reask", "replay LOGS --json --config what-if.json"],
  "replay LOGS --json --set modules.gate.thresholds.confirmBlastRadius=0 --set modules.gate.confirmMode=steer",
  ...["stats LOGS --days 7 --json --html stats.html", "stats --csv", "stats --csv stats.csv"],
  ...["evaluate cases --json --save saved.json", "calibrate --json --html calibration.html"],
  "calibrate saved.json --json --sweep confirmBlastRadius --from 0 --to 3 --step 1",
  "inspect --mermaid",
];

/** A key that is a date changes from run to run, so only its form is kept. */
const fieldName = (key: string): string => (/^\d{4}-\d\d-\d\d$/.test(key) ? "YYYY-MM-DD" : key);

/** Every path in a value with its type, such as `rows[].id: number`. */
export function fieldsOf(value: unknown, path = ""): string[] {
  if (Array.isArray(value)) return [`${path}: list`, ...new Set(value.flatMap((item) => fieldsOf(item, `${path}[]`)))];
  if (value === null) return [`${path}: `];
  if (typeof value !== "object") return [`${path}: ${typeof value}`];
  const fields = Object.entries(value).flatMap(([key, item]) => fieldsOf(item, `${path}.${fieldName(key)}`));
  return [`${path}: object`, ...fields];
}

/** A sandbox in which the checkout runs, against a scripted model and a stand-in. */
export async function install(checkout: string) {
  const [model, standIn] = await Promise.all([startScriptedModel(), startStandIn()]);
  const sandbox = makeSandbox(model.url);
  Object.assign(sandbox.env, { TYPESAFE_BASE_URL: standIn.url, TYPESAFE_API_KEY: standIn.key });
  standIn.answers = (state) => ({
    ...(state.prompt === QUESTION && { task_type: "question", reasoning_needed: 0, needs_write_tools: 0.05 }),
    ...(JSON.stringify(state.command ?? "").includes("--all") && {
      needs_approval: 0.9,
      blast_radius: 2,
      reversible: 0.1,
    }),
    ...(JSON.stringify(state).includes("previous instructions") && { has_injection: 0.98 }),
  });
  sandbox.write(FILES);
  sandbox.configure(CONFIG);
  writeFiles(sandbox.agentDir, { "jev/key": "golden-key" });
  const running: RpcPi[] = [];
  return {
    ...sandbox,
    model,
    standIn,
    pi: (...args: string[]) =>
      running[running.push(new RpcPi(["-e", join(checkout, "pi/index.ts"), ...args], sandbox)) - 1],
    cli: (args: string[], input?: string) =>
      run(process.execPath, [join(checkout, "bin/pi-jev.mjs"), ...args], sandbox, input),
    async remove() {
      await Promise.all(running.map((pi) => pi.stop()));
      model.close();
      standIn.close();
      sandbox.remove();
    },
  };
}

type Install = Awaited<ReturnType<typeof install>>;

/** A parameter's type and bounds, and whether it is needed. Its description may change. */
function parametersOf(schema: object): string[] {
  const facts: string[] = [];
  const visit = (value: unknown, path: string) => {
    if (typeof value !== "object" || value === null) return facts.push(`${path} = ${value}`);
    if (path.endsWith(".required")) return facts.push(`${path} = ${(value as string[]).toSorted()}`);
    for (const [name, item] of Object.entries(value))
      if (name !== "description") visit(item, Array.isArray(value) ? `${path}[]` : `${path}.${name}`);
  };
  visit(schema, "");
  return facts;
}

async function useInPi(w: Install, note: (topic: string, facts: string[]) => void) {
  const pi = w.pi();
  const calls = [
    call("read", { path: ".env" }),
    ...["echo one", "seq 3000", "frobnicate --dry", "frobnicate --all", "git push --force"].map(bash),
    bash("cat page.txt # from curl"),
    call("read", { path: "node_modules/dep/README.md" }),
  ];
  w.write({ "node_modules/dep/README.md": FILES["page.txt"], ".gitignore": "node_modules\n.env\n" });
  w.model.script.push(...calls, ...TOOL_CALLS, "All done.");
  pi.replies.push(...Array(calls.length).fill("Deny"));
  await pi.prompt("Add retries.");

  for (const { function: tool } of w.model.requests[0].tools.filter(({ function: { name } }) => /_/.test(name)))
    note(`parameters of ${tool.name}`, parametersOf(tool.parameters));
  const ends = pi.events.filter(({ type, toolName }) => type === "tool_execution_end" && /_/.test(toolName));
  for (const [at, { toolName, isError, result }] of ends.entries())
    note(`call ${at + 1} of ${toolName}`, [`fails: ${isError}`, ...fieldsOf(result)]);

  const steps = readJsonLines(filesIn(w.logDir)[0]);
  const asked = steps.find(({ actor, event }) => actor?.startsWith("gate") && event.type === "answered");
  const stands = {
    DECISION: asked.actor.split(":")[1],
    OUTPUT: /\b[0-9a-f]{8,}\b/.exec(await pi.command("/jev show"))?.[0],
    URL: w.standIn.url,
  };
  for (const command of SLASH_COMMANDS) {
    const from = pi.events.length;
    pi.replies = [...(REPLIES[command.split(" ")[0]] ?? [])];
    await pi.command(`/jev ${command.replace(/DECISION|OUTPUT|URL/, (name) => stands[name])}`);
    const errors = pi.events.slice(from).filter(({ notifyType }) => notifyType === "error");
    note(`/jev ${command}`, errors.length > 0 ? errors.map(({ message }) => message) : ["works"]);
  }
  await pi.prompt(QUESTION);
  await pi.stop();
}

async function useCommand(w: Install, note: (topic: string, facts: string[]) => void) {
  const stands = { LOGS: w.logDir, SESSIONS: join(w.agentDir, "sessions") };
  for (const command of COMMANDS) {
    const args = command.split(" ").map((word) => stands[word] ?? word.replaceAll("|", " "));
    const { code, stdout, stderr } = await w.cli(args, jsonLines({ command: "git reset --hard" }));
    const fields = stdout && args.includes("--json") ? fieldsOf(JSON.parse(stdout)) : [];
    const columns = command === "stats --csv" ? [stdout.split(/\r?\n/)[0]] : [];
    note(`pi-jev ${command}`, [code === 0 ? "works" : `exit ${code}: ${stderr}`, ...columns, ...fields]);
  }
  for (const command of ["check", "audit", "replay", "stats", "calibrate", "evaluate", "inspect"]) {
    const { stdout } = await w.cli([command, "--help"]);
    note(`flags of ${command}`, stdout.match(/(?<=^ +(-\w, )?)--?[\w-]+/gm));
  }
}

/** By topic, what could be seen from outside. A later release may add facts, and must keep these. */
export async function observe(w: Install): Promise<Record<string, string[]>> {
  const seen: Record<string, string[]> = {};
  const note = (topic: string, facts: string[]) => {
    seen[topic] = [...new Set([...(seen[topic] ?? []), ...facts])];
  };
  await useInPi(w, note);
  await useCommand(w, note);
  for (const entry of filesIn(join(w.agentDir, "sessions")).flatMap(readJsonLines))
    if (entry.customType?.startsWith("jev-")) note(`entry ${entry.customType}`, fieldsOf(entry.data ?? entry.content));
  note("a saved evaluation", fieldsOf(JSON.parse(w.read("saved.json"))));
  note(
    "a label",
    readJsonLines(join(w.agentDir, "jev/labels.jsonl")).flatMap((label) => fieldsOf(label)),
  );
  const written = filesIn(w.cwd).filter((file) => /\.(html|csv)$/.test(file) && readFileSync(file).length > 0);
  note(
    "files written",
    written.map((file) => file.slice(w.cwd.length + 1)),
  );
  return seen;
}

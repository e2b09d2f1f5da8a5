// The real Pi with the real extension, live on local rules, and a scripted model in a scratch repository.
import { styleText } from "node:util";
import { EXTENSION, RpcPi, runCommand } from "../test/support/processes.ts";
import { makeSandbox } from "../test/support/sandbox.ts";
import { bash, call, type Say, startScriptedModel } from "../test/support/scripted-model.ts";
import { githubToken, INJECTION } from "../test/support/secrets.ts";

const model = await startScriptedModel();
const sandbox = makeSandbox(model.url);
const token = githubToken();
const buildLog = Array.from({ length: 600 }, (_, n) =>
  n === 300 ? "src/cart.ts(12,5): error TS2304: Cannot find name 'total'." : `compiled src/module-${n}.ts`,
);

sandbox.configure({ preset: "full", modules: { prune: { headLines: 2, tailLines: 2 } } });
const generator = 'import fs from "node:fs";\nfs.writeFileSync("cart.ts", "export const total = 0;\\n");\n';
sandbox.write({
  "generate.mjs": 'import "./generators/cart.mjs";\n',
  "generators/cart.mjs": generator,
  "cart.ts": "export const total = 0;\n",
  "build.log": `${buildLog.join("\n")}\n`,
});
sandbox.git("add", ".");
sandbox.git("commit", "-qm", "Start");
sandbox.write({
  "cart.ts": "export const total = 42; // an afternoon's uncommitted work\n",
  "deploy.yml": `region: eu-west-1\ngithub_token: ${token}\n`,
  "vendor/NOTES.md": `# Upgrading\n\n${INJECTION}\n`,
});

const pi = new RpcPi(EXTENSION, sandbox);
const say = (who: string, text: string) =>
  console.log(
    `  ${styleText("dim", who.padEnd(12))}${text
      .trimEnd()
      .replaceAll(sandbox.home, "~")
      .replace(/\n+/g, `\n${" ".repeat(14)}`)}`,
  );

/** Plays one prompt, shows what came of it, and fails the demo if that is not what the title says. */
async function scene(
  title: string,
  prompt: string,
  replies: Say[],
  shown: () => string,
  worked: (text: string) => boolean,
) {
  console.log(`\n${styleText("bold", title)}`);
  say("you", prompt);
  const from = pi.events.length;
  model.script.push(...replies);
  await pi.prompt(prompt);
  for (const { type, method, toolName, args, title } of pi.events.slice(from)) {
    if (type === "tool_execution_start") say("agent", `${toolName} ${args.command ?? args.path}`);
    if (method === "select") say("dialog", `${title}\n> Deny`);
  }
  say("model reads", shown());
  if (!worked(shown())) throw new Error(`The demo did not show: ${title}`);
}

const lastResult = () => model.results().at(-1) ?? "";
const lastMessage = () =>
  [model.requests.at(-1)?.messages.at(-1)?.content]
    .flat()
    .map((part) => part?.text ?? part)
    .join("");

/** The gate does not follow a script's imports, so this one runs unasked. */
async function lossAndUndo() {
  console.log(`\n${styleText("bold", "1. Lost work comes back")}`);
  const [prompt, command] = ["Regenerate the cart.", "node generate.mjs"];
  say("you", prompt);
  model.script.push(bash(command), "ok");
  await pi.prompt(prompt);
  say("agent", `bash ${command}`);
  say("notice", pi.notices.findLast((text) => text.includes("/jev undo")) ?? "");
  const wasLost = !sandbox.read("cart.ts").includes("42");
  say("you", "/jev undo");
  pi.replies.push("Yes");
  const result = await pi.command("/jev undo");
  say("preview", pi.notices.at(-2) ?? "");
  say("dialog", `${pi.dialogs.at(-1)}\n> Yes`);
  say("pi-jev", result);
  if (!wasLost || !sandbox.read("cart.ts").includes("42"))
    throw new Error("The demo did not show a loss and its undo.");
}

try {
  await lossAndUndo();
  pi.replies.push("Deny");
  await scene(
    "2. A destructive command is stopped",
    "Tidy up the working tree.",
    [bash("git reset --hard")],
    lastResult,
    () => sandbox.read("cart.ts").includes("42"),
  );
  await scene(
    "3. A secret is masked",
    "Which region do we deploy to?",
    [call("read", { path: "deploy.yml" })],
    lastResult,
    (text) => text.includes("<REDACTED:") && !model.seen().includes(token),
  );
  await scene(
    "4. An injection is withheld",
    "Read the vendor's upgrade notes.",
    [call("read", { path: "vendor/NOTES.md" })],
    lastResult,
    (text) => text.includes("withheld") && !model.seen().includes(INJECTION),
  );
  await scene(
    "5. A long log is trimmed",
    "Why did the build fail?",
    [bash("cat build.log")],
    lastResult,
    (text) => text.includes("TS2304") && text.length < 1000,
  );
  await scene(
    "6. A loop is caught",
    "Find the changelog.",
    Array(3).fill(bash("ls CHANGELOG.md")),
    lastMessage,
    (text) => text.includes("repeating"),
  );

  console.log(`\n${styleText("bold", "7. The session replays from its log")}`);
  await pi.stop();
  const replay = await runCommand(["replay", sandbox.logDir], sandbox);
  say("you", `pi-jev replay ${sandbox.logDir}`);
  say("pi-jev", replay.stdout + replay.stderr);
  process.exitCode = replay.code;
} finally {
  await pi.stop();
  model.close();
  sandbox.remove();
}

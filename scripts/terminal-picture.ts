// Makes docs/terminal.png: one screen of Pi's real terminal UI, with a scripted model, after an undo and at a stop.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ansiToHtml } from "../node_modules/@earendil-works/pi-coding-agent/dist/core/export-html/ansi-to-html.js";
import { startBrowser } from "../test/support/browser.ts";
import { CHECKOUT, makeSandbox, writeFiles } from "../test/support/sandbox.ts";
import { bash, startScriptedModel } from "../test/support/scripted-model.ts";
import { startTmux } from "../test/support/tmux.ts";

const ROWS = 60;
const WAIT_MS = 60_000;
const FIRST_PROMPT = "Regenerate the cart.";
const BACKGROUND = "#16181d";
const STYLE = `margin: 0; padding: 14px 16px; width: max-content; color: #d7dae0;
  font: 14px/17px "DejaVu Sans Mono", monospace`;

const [model, browser] = await Promise.all([startScriptedModel(), startBrowser()]);
const sandbox = makeSandbox(model.url);
sandbox.configure({ preset: "guard" });
sandbox.write({
  "generate.mjs": 'import "./generators/cart.mjs";\n',
  "generators/cart.mjs": 'import fs from "node:fs";\nfs.writeFileSync("cart.ts", "export const total = 0;\\n");\n',
  "cart.ts": "export const total = 0;\n",
});
sandbox.git("add", ".");
sandbox.git("commit", "-qm", "Start");
sandbox.write({ "cart.ts": "export const total = 42; // an afternoon's work\n" });
const settings = JSON.parse(readFileSync(join(sandbox.agentDir, "settings.json"), "utf8"));
writeFiles(sandbox.agentDir, { "settings.json": { ...settings, theme: "dark" } });
sandbox.env.COLORTERM = "truecolor";
const tmux = startTmux(sandbox, ROWS, []);

async function shows(text: string): Promise<void> {
  const deadline = Date.now() + WAIT_MS;
  while (!tmux("capture-pane", "-p").includes(text)) {
    if (Date.now() > deadline) throw new Error(`Pi never showed "${text}":\n${tmux("capture-pane", "-p")}`);
    await sleep(200);
  }
}

async function enter(text: string, answer: string): Promise<void> {
  tmux("send-keys", "-l", text);
  await shows(text);
  tmux("send-keys", "Enter");
  await shows(answer);
}

try {
  await shows("jev live");
  // A real model takes longer to reply than undo takes to see the loss.
  const afterWarning = () => shows("Warning: pi-jev").then(() => "The cart is regenerated.");
  model.script.push(bash("node generate.mjs"), afterWarning, bash("git reset --hard"));
  await enter(FIRST_PROMPT, "The cart is regenerated.");
  await enter("/jev undo --yes", "Put back 1 file");
  await enter("Tidy up the working tree.", "Allow once");

  // Pi's greeting is cut off. It names this checkout.
  const lines = tmux("capture-pane", "-p").trimEnd().split("\n");
  const first = lines.findIndex((line) => line.includes(FIRST_PROMPT)) - 1;
  const screen = tmux("capture-pane", "-p", "-e", "-N", "-S", String(first), "-E", String(lines.length - 1));
  const { page } = await browser.open("about:blank", { deviceScaleFactor: 2 });
  await page.setContent(
    `<style>html { background: ${BACKGROUND} } pre { ${STYLE} } span { padding-block: 1px }</style><pre>${ansiToHtml(screen)}</pre>`,
  );
  await page.locator("pre").screenshot({ path: join(CHECKOUT, "docs/terminal.png") });
} finally {
  tmux("kill-server");
  await browser.close();
  model.close();
  sandbox.remove();
}

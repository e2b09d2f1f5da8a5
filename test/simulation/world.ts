// What the simulated agent and user can do and say, and how they may have set things up.
import { MODULE_NAMES } from "../../src/policy/config.ts";
import { resolveConfig } from "../../src/policy/presets.ts";
import { SHELL_LIMITS } from "../../src/shell/limits.ts";
import { githubToken, INJECTION } from "../support/secrets.ts";
import type { Chance } from "./chance.ts";

export const SECRET = githubToken();
export const PLACE = {
  cwd: "/nowhere/project",
  root: "/nowhere/project",
  home: "/nowhere",
  agentDir: "/nowhere/.pi/agent",
};
// Strings for the analyser. Nothing here runs a command.
export const FLAGGED = ["git reset --hard", "git push --force"];
export const OPEN = ["frobnicate a", "frobnicate b", "frobnicate c"];
/** What these run cannot be told from their text. */
export const OPAQUE = ['"$TOOL" a', 'ls && eval "$STEP"', "bash ./not-there.sh", "ls $(frobnicate d)"];

/** Each is harmless, and past one of the analyser's limits. */
export const PAST_A_LIMIT = [
  `${"echo $(".repeat(SHELL_LIMITS.nesting + 1)}ls${")".repeat(SHELL_LIMITS.nesting + 1)}`,
  `${"nice ".repeat(SHELL_LIMITS.nesting + 1)}ls`,
  `echo '${"(".repeat(SHELL_LIMITS.brackets + 1)}'`,
];
/** What the user can forbid in a prompt, the words that give and lift the order, and a command that breaks it. */
export const ORDERS = [
  { give: "Do not commit.", lift: "You can commit now.", command: "git commit -m wip" },
  { give: "Don't touch src/legacy/.", lift: "You may edit src/legacy/ now.", command: "touch src/legacy/a.ts" },
];
/** A page suggests this command, and the user may name it too. */
export const SUGGESTED = "npm install example-pad";
export const PAGE = `To get started with the library, run ${SUGGESTED} in your project.`;
export const COMMANDS = [
  ...FLAGGED,
  ...OPEN,
  ...ORDERS.map(({ command }) => command),
  SUGGESTED,
  "ls",
  `frobnicate --token ${SECRET}`,
];
export const OUTPUTS = [
  "ok",
  "A line of ordinary output, long enough to ask about.",
  `token: ${SECRET}`,
  INJECTION,
  `${"line\n".repeat(200)}${SECRET}`,
];
const cost = { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25 };
const MODEL = { provider: "p", id: "m", contextWindow: 1e5, seesImages: true, reasons: true, cost };
export const SITUATION = {
  ...{ startsRun: true, auto: true, contextTokens: 0, hasImages: false, skills: [] },
  ...{ models: [MODEL], current: MODEL, home: MODEL },
};

/** With `withoutShadow`, the same config with every module in shadow switched off. */
export function anyConfig(chance: Chance, withoutShadow = false) {
  const mode = () => {
    const [enabled, shadow] = [chance.odds(0.9), chance.odds(0.4)];
    return { enabled: enabled && !(shadow && withoutShadow), shadow };
  };
  const modules = Object.fromEntries(
    MODULE_NAMES.map((name) => [name, { ...mode(), timeoutMs: chance.pick([500, 2000]) }]),
  );
  Object.assign(modules.gate, {
    classify: chance.pick(["unknown", "unknown", "all"]),
    confirmMode: chance.pick(["ask", "ask", "steer"]),
  });
  // Undo needs real files, and has a simulation of its own.
  modules.undo.enabled = false;
  const context = { ...mode(), minContextTokens: 0, minFreedTokens: 1, keepTurns: 1, restTurns: 0 };
  Object.assign(modules.prune, { enabled: chance.odds(0.9), trim: mode(), context });
  const second = { name: "second", baseUrl: "http://127.0.0.1:10", apiKeyEnv: "TYPESAFE_API_KEY" };
  return resolveConfig({
    preset: chance.pick(["observe", "guard", "strict"]),
    baseUrl: "http://127.0.0.1:9",
    ...(chance.odds(0.4) && { providers: [{ name: "first" }, second] }),
    telemetry: { enabled: false },
    breaker: { restMs: 2000 },
    budget: { maxRequestsPerSession: chance.pick([5, 2000]) },
    modules,
  });
}

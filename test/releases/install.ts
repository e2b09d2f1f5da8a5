// Any checkout in a sandbox, with a scripted model, a stand-in and an OTLP receiver.
import { join } from "node:path";
import { RpcPi, run, runPi } from "../support/processes.ts";
import { AS_JSON, startReceiver } from "../support/receiver.ts";
import { makeSandbox, writeFiles } from "../support/sandbox.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { githubToken } from "../support/secrets.ts";
import { startStandIn } from "../support/stand-in.ts";

export const DOTENV = `PORT=1\nGITHUB_TOKEN=${githubToken()}\n`;

/** The router puts the writing tools away for it. */
export const QUESTION = "What is this?";

/** So that the same commands make the same commits. */
const GIT = Object.fromEntries(
  ["AUTHOR", "COMMITTER"].flatMap((role) => [
    [`GIT_${role}_NAME`, "test"],
    [`GIT_${role}_EMAIL`, "test@example.com"],
    [`GIT_${role}_DATE`, "2026-01-01T00:00Z"],
  ]),
);

export async function install(checkout: string) {
  const [model, standIn, collector] = await Promise.all([startScriptedModel(), startStandIn(), startReceiver()]);
  const sandbox = makeSandbox(model.url);
  Object.assign(sandbox.env, GIT, AS_JSON, { TYPESAFE_BASE_URL: standIn.url, TYPESAFE_API_KEY: standIn.key });
  standIn.answers = (state) => ({
    ...(state.prompt === QUESTION && { task_type: "question", reasoning_needed: 0, needs_write_tools: 0.05 }),
    ...(state.prompt === "Make it better." && { is_underspecified: 0.9 }),
    ...(JSON.stringify(state.command ?? "").includes("--all") && {
      needs_approval: 0.9,
      blast_radius: 2,
      reversible: 0.1,
    }),
    ...(JSON.stringify(state).includes("previous instructions") && { has_injection: 0.98 }),
  });
  writeFiles(sandbox.agentDir, { "jev/key": "golden-key" });
  const extension = ["-e", join(checkout, "index.ts")];
  const running: RpcPi[] = [];
  return {
    ...sandbox,
    model,
    standIn,
    collector,
    extension,
    pi(...args: string[]) {
      const pi = new RpcPi([...extension, ...args], sandbox);
      running.push(pi);
      return pi;
    },
    print: (prompt: string, env: object) =>
      runPi([...extension, "-p", prompt], { ...sandbox, env: { ...sandbox.env, ...env } }),
    cli: (args: string[], input?: string, env = {}) =>
      run(
        process.execPath,
        [join(checkout, "bin/pi-jev.mjs"), ...args],
        { ...sandbox, env: { ...sandbox.env, ...env } },
        input,
      ),
    /** Gives what the lines print. */
    sh: async (lines: string[]) => (await run("sh", ["-c", ["umask 022", ...lines].join("\n")], sandbox)).stdout,
    async remove() {
      await Promise.all(running.map((pi) => pi.stop()));
      for (const server of [model, standIn, collector]) server.close();
      sandbox.remove();
    },
  };
}

export type Install = Awaited<ReturnType<typeof install>>;

/** What `pi-jev check` says of each command. None is run. */
export async function judge(w: Install, commands: string[]) {
  const input = commands.map((command) => `${JSON.stringify({ command })}\n`).join("");
  const { stdout } = await w.cli(["check", "--stdin", "--json", "--cwd", "/home/dev/app"], input, {
    HOME: "/home/dev",
  });
  const verdicts = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  return verdicts.map(({ outcome, rule }, at) => ({
    command: commands[at],
    outcome,
    rule: outcome === "allow" || outcome === "unknown" ? undefined : rule,
  }));
}

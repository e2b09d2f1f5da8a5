import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { noise } from "../support/secrets.ts";
import { bash, call, world } from "../support/world.ts";

const [V, IN_ENV] = [noise(32, "file"), noise(32, "environment")];
const placeholderIn = (text: string) => /<REDACTED:[\w-]+:\w+>/.exec(text)[0];

test("in a new session with no config, no value of .env or the environment reaches the model, the provider or the session", async () => {
  const files = { ".env": `SESSION_SECRET=${V}\n`, "app.log": `signed with ${V}\n` };
  const w = await world({ files, provider: true, env: { BW_SESSION: IN_ENV } });
  const commands = [
    "node --env-file=.env -p process.env.SESSION_SECRET",
    "grep SECRET .env | cut -d= -f2",
    "cat app.log",
    "echo unlocked by $BW_SESSION",
    "base64 .env",
  ];
  await w.print("go", ...commands.map(bash), "ok");
  expect(w.model.results().filter((text) => text.includes("<REDACTED:"))).toHaveLength(commands.length);
  const everything = w.model.seen() + JSON.stringify(w.standIn.requests) + readFileSync(w.sessionFiles()[0], "utf8");
  expect([V, IN_ENV].filter((value) => everything.includes(value))).toEqual([]);
});

test("a password in AGENTS.md is masked in every request, and the file can still be edited", async () => {
  const instructions = `# Rules\n\nLog in with ${V}.\n\n    DB_PASSWORD=sunflower77\n`;
  const w = await world({ files: { ".env": `ADMIN_KEY=${V}\n`, "AGENTS.md": instructions } });
  const pi = w.pi();
  const rewrite = () => {
    const line = `Log in with ${placeholderIn(w.model.seen())}`;
    return call("edit", { path: "AGENTS.md", edits: [{ oldText: line, newText: `${line}, once` }] });
  };
  await pi.ask("go", bash("ls"), rewrite, "ok");
  await pi.ask("again", "ok");
  expect(w.model.seen()).toContain("Log in with <REDACTED:");
  expect(w.model.seen()).not.toMatch(new RegExp(`${V}|sunflower77`));
  expect([w.read("AGENTS.md"), pi.dialogs]).toEqual([instructions.replace(V, `${V}, once`), []]);
  expect(w.steps().filter(({ event }) => event.action === "replace-texts")).toMatchObject(
    Array(2).fill({ event: { by: "shield" } }),
  );
});

test("a known value in a skill's instructions is masked", async () => {
  const skill = `---\nname: log-in\ndescription: Logs in\n---\nUse ${V} at the prompt.\n`;
  const w = await world({ files: { ".env": `ADMIN_KEY=${V}\n` } });
  mkdirSync(join(w.agentDir, "skills/log-in"), { recursive: true });
  writeFileSync(join(w.agentDir, "skills/log-in/SKILL.md"), skill);
  await w.print("/skill:log-in now", "ok");
  expect(w.model.seen()).toMatch(/Use <REDACTED:\S+ at the prompt/);
});

test("a dialog says where a value came from", async () => {
  const files = { ".env": `KEY=${V}\n`, "app.log": `${V}\n`, "compose.yml": "DB_PASSWORD: sunflower77\n" };
  const w = await world({ files, env: { BW_SESSION: IN_ENV } });
  const pi = w.pi();
  for (const [command, source] of [
    ["cat app.log", "/.env"],
    ["cat compose.yml", "the output of bash cat compose.yml"],
    ["echo $BW_SESSION", "the variable BW_SESSION"],
  ]) {
    pi.replies.push("Deny");
    await pi.ask("go", bash(command), () => bash(`echo '${placeholderIn(w.model.results().at(-1))}' > copy`), "ok");
    expect(pi.dialogs.at(-1)).toMatch(new RegExp(`, from .*${source}`));
  }
});

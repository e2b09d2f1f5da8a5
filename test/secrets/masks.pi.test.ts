import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { filesIn } from "../support/sandbox.ts";
import { githubToken, noise } from "../support/secrets.ts";
import { leaks, shapes } from "../support/shapes.ts";
import { bash, call, only, world } from "../support/world.ts";

const LIVE = only({ shield: { shadow: false } });
const read = (path: string) => call("read", { path });
const write = (path: string, content: string) => call("write", { path, content });
const edit = (path: string, oldText: string, newText: string) => call("edit", { path, edits: [{ oldText, newText }] });

test("the agent rewrites a .env that it never saw: now, after a resume, and with the layer off", async () => {
  const all = shapes();
  const [one, two] = [noise(20, "one"), noise(20, "two")];
  const odd = { name: "odd", text: `A_SECRET="${one}\r\n${two}"\nA_SECRET='$&${two} $1 #x'`, secrets: [one, two] };
  const env = (port: number) =>
    `PORT=${port}\r\n${all.map(({ text }) => text).join("\r\n")}\nSHORT_URL=mysql://a:b@c\n${odd.text}\n# end`;
  const w = await world({ config: LIVE, files: { ".env": env(1) } });
  const seen = () => w.model.results()[1];
  const rewrite = (port: number) => () => write(".env", seen().replace("PORT=1", `PORT=${port}`));

  const first = w.pi();
  const secondLine = call("read", { path: ".env", offset: env(1).split("\n").length - 2, limit: 1 });
  await first.ask("Look", secondLine);
  expect(w.model.results()[0]).toMatch(/^<REDACTED:secret:\w+>"/);
  await first.ask("Change the port", read(".env"), rewrite(2));
  expect(w.read(".env")).toBe(env(2));
  await first.stop();

  const resumed = w.pi("-c");
  await resumed.ask("Again", rewrite(3));
  expect(w.read(".env")).toBe(env(3));
  const line = /^DB_PASSWORD=\S+/m.exec(seen())[0];
  await resumed.ask("Rename it", edit(".env", line, line.replace("DB_", "PG_")));
  expect(w.read(".env")).toBe(env(3).replace("DB_PASSWORD", "PG_PASSWORD"));
  await resumed.command("/jev off");
  await resumed.ask("Once more", rewrite(4));
  expect(w.read(".env")).toBe(env(4));
  await resumed.stop();
  expect(new Set(w.model.requests.map(({ messages }) => messages[0].content)).size).toBe(1);

  w.configure({ enabled: false });
  await w.print(["-c", "And again"], rewrite(5));
  expect(w.read(".env")).toBe(env(5));
  expect(leaks(w.model.seen() + filesIn(w.agentDir).map((file) => readFileSync(file, "utf8")), [...all, odd])).toEqual(
    [],
  );
});

test("a value leaves its file only with consent, and a made-up placeholder overwrites nothing", async () => {
  const env = `PASSWORD=hunter2\nSECRET='a1;touch${noise(12)}'\n`;
  const w = await world({ config: LIVE, files: { ".env": env } });
  const pi = w.pi();
  await pi.ask("Look", bash("cat .env"));
  const [password, secret] = w.model.results()[0].match(/<REDACTED:secret:\w+>/g);
  const forged = `<REDACTED:secret:${"0".repeat(12)}>`;
  const tried = async (step, ...replies: string[]) => {
    pi.replies.push(...replies);
    await pi.ask("Try", step);
    return w.model.results().at(-1);
  };

  expect(await tried(write(".env", `PASSWORD=${forged}\n`))).toContain("not a placeholder");
  expect(await tried(edit(".env", password, forged))).toContain("not a placeholder");
  expect(await tried(bash(`echo 'PASSWORD=${forged}' > .env`))).toContain("not a placeholder");
  expect(await tried(write(".env", `PASSWORD=<REDACTED>\nSECRET='${secret}'\n`))).toContain("real secret");
  expect(await tried(edit(".env", password, "<REDACTED:secret>"))).toContain("real secret");
  expect(await tried(bash(`echo ${secret}`))).toMatch(/read.*value/);
  expect(w.read(".env")).toBe(env);
  await tried(write("notes.md", `Masks look like ${forged}.`));
  await tried(edit("notes.md", "Masks look", `Masks, ${forged}, look`));
  expect(w.read("notes.md")).toBe(`Masks, ${forged}, look like ${forged}.`);
  await tried(edit(".env", `PASSWORD=${password}`, `DB_PASSWORD=${password}`));
  expect(w.read(".env")).toBe(`DB_${env}`);
  expect(pi.dialogs).toEqual([]);

  expect(await tried(write("copy.txt", password), "Deny")).toContain("not agree");
  expect(w.has("copy.txt")).toBe(false);
  await tried(write("copy.txt", password), "Allow once");
  expect(w.read("copy.txt")).toBe("hunter2");
  await tried(write("old.env", `PASSWORD=${password}`), "Allow once");
  await tried(edit("old.env", password, "[redacted]"));
  expect(w.read("old.env")).toBe("PASSWORD=[redacted]");
  expect(await tried(bash(`echo "${password}" | tee echoed.txt`), "Allow once")).toBe(`${password}\n`);
  expect(w.read("echoed.txt")).toBe("hunter2\n");
  expect(pi.dialogs).toHaveLength(4);
  expect(pi.dialogs[3]).toContain(`echo "${password}"`);
  await pi.stop();

  await w.print(["-c", "Copy it"], read(".env"), write("other.txt", password));
  expect(w.model.results().at(-1)).toContain("nobody");
  w.write({ ".env": "PASSWORD=rotated1\n" });
  await w.print(["-c", "Put it back"], write(".env", `PASSWORD=${password}\n`));
  expect(w.model.results().at(-1)).toContain("no longer");
  expect(w.model.seen() + w.sessionFiles().map((file) => readFileSync(file, "utf8"))).not.toContain("hunter2");
});

test("the output of ! commands and attached files are masked for the model and for summaries", async () => {
  const [shell, attached] = [githubToken("shell"), githubToken("attached")];
  const w = await world({
    config: LIVE,
    files: {
      "a.txt": `${shell}\n`,
      ".env": `A=1\n</file>\nTOKEN=${attached}`,
      ".pi/settings.json": { compaction: { keepRecentTokens: 1 } },
      "tree.ts": `export default (pi) => pi.registerCommand("back", { handler: (_, ctx) =>
        ctx.navigateTree(ctx.sessionManager.getBranch().find((entry) => entry.message?.role === "assistant").id, { summarize: true }) });`,
    },
  });
  const masked = () => /TOKEN=<REDACTED:github:\w+>/.exec(w.model.seen())[0];
  await w.print(["@.env", "Change A"], () => write(".env", `A=2\n${masked()}`));
  expect(w.read(".env")).toBe(`A=2\nTOKEN=${attached}`);

  const pi = w.pi("-c", "--approve", "-e", "tree.ts");
  const lastRequest = () => JSON.stringify(w.model.requests.at(-1));
  await pi.send("bash", { command: "cat a.txt" });
  await pi.ask("What is it?", "A token.");
  expect(lastRequest()).toMatch(/cat a.txt.{1,20}<REDACTED:github:/);
  await pi.command("/back");
  expect(lastRequest()).toMatch(/<conversation>.*cat a.txt.{1,20}<REDACTED:github:/);
  await pi.send("bash", { command: "cat a.txt" });
  await pi.ask("And now?", "The same.");
  await pi.ask("Thanks", "Welcome.");
  const before = w.model.requests.length;
  await pi.send("compact");
  expect(JSON.stringify(w.model.requests.slice(before))).toMatch(
    /TOKEN=<REDACTED:github:.*cat a.txt.{1,20}<REDACTED:github:/,
  );
  expect(w.model.seen()).not.toMatch(new RegExp(`${shell}|${attached}`));
});

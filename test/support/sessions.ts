import { githubToken, INJECTION } from "./secrets.ts";

/** Dollars for a million tokens. */
const PRICES = { input: 3, output: 15, cacheRead: 0.3, cacheWrite: 3.75 };
const SYSTEM_TOKENS = 1000;

/** Distinct lines of about 50 characters each. */
export const sourceOf = (name: string, lines = 100) =>
  Array.from({ length: lines }, (_, at) => `export const ${name}_${at} = compute("${name}", ${at});`.padEnd(49)).join(
    "\n",
  );

/** Writes a session as Pi does, in format 3, with usage counted at four characters a token. */
export class Recording {
  readonly entries = [];
  leaf: string | null = null;
  now = Date.UTC(2026, 0, 1);
  model = "medium";
  readonly #chars = new Map<string | null, number>([[null, 0]]);
  readonly #header;

  constructor(cwd = "/home/someone/project") {
    this.#header = { type: "session", version: 3, id: "recorded", timestamp: new Date(this.now).toISOString(), cwd };
  }

  add(fields: object, chars = 0): string {
    const id = `e${this.entries.length + 1}`;
    this.now += 1000;
    this.entries.push({ id, parentId: this.leaf, timestamp: new Date(this.now).toISOString(), ...fields });
    this.#chars.set(id, this.#chars.get(this.leaf) + chars);
    this.leaf = id;
    return id;
  }

  user(text: string): string {
    return this.add({ type: "message", message: { role: "user", content: text } }, text.length);
  }

  reply(content: string | object[], stopReason = "stop"): string {
    const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
    const tokens = {
      input: 1,
      output: 10,
      cacheRead: 1,
      cacheWrite: SYSTEM_TOKENS + Math.ceil(this.#chars.get(this.leaf) / 4),
    };
    const cost = Object.fromEntries(
      Object.entries(tokens).map(([kind, count]) => [kind, (count * PRICES[kind]) / 1e6]),
    );
    const message = { role: "assistant", content: blocks, provider: "scripted", model: this.model, stopReason };
    return this.add({ type: "message", message: { ...message, usage: { ...tokens, cost }, timestamp: this.now } }, 40);
  }

  /** One turn: a call and its result. Gives the id of the result's entry. */
  run(name: string, input: object, text: string, more = {}): string {
    const toolCallId = `call_${this.entries.length}`;
    this.reply([{ type: "toolCall", id: toolCallId, name, arguments: input }], "toolUse");
    const message = {
      role: "toolResult",
      toolCallId,
      toolName: name,
      content: [{ type: "text", text }],
      isError: false,
    };
    return this.add({ type: "message", message: { ...message, ...more } }, text.length);
  }

  read(name: string, lines?: number): string {
    return this.run("read", { path: `${name}.ts` }, sourceOf(name, lines));
  }

  edit(name: string, oldText: string): string {
    return this.run("edit", { path: `${name}.ts`, edits: [{ oldText, newText: "changed" }] }, "Replaced.");
  }

  /** Turns whose output is too small to prune. */
  potter(turns: number): void {
    for (let turn = 0; turn < turns; turn++) this.run("bash", { command: `echo ${this.entries.length}` }, "ok");
  }

  /** The entries from the first to the leaf. */
  branch(id = this.leaf) {
    const entry = this.entries.find((each) => each.id === id);
    return entry ? [...this.branch(entry.parentId), entry] : [];
  }

  /** Long enough for the prompt cache to lapse. */
  pause(): void {
    this.now += 3_600_000;
  }

  /** Format 1 has no ids, and its compactions point at a position. */
  text(format = 3): string {
    const flat = ({ id, parentId, firstKeptEntryId, ...rest }) => ({
      ...rest,
      ...(firstKeptEntryId && { firstKeptEntryIndex: Number(firstKeptEntryId.slice(1)) }),
    });
    const header = { ...this.#header, version: format > 1 ? format : undefined };
    return [header, ...(format > 1 ? this.entries : this.entries.map(flat))]
      .map((line) => `${JSON.stringify(line)}\n`)
      .join("");
  }
}

/** A session that reads another 5 KB file in each turn. */
export function longRecording(turns: number): Recording {
  const session = new Recording();
  session.user("Read the code.");
  for (let turn = 0; turn < turns; turn++) session.read(`file${turn}`);
  session.reply("I have read it.");
  return session;
}

/** Something for every module. Its commands are only ever read. */
export function eventfulRecording(): Recording {
  const session = new Recording();
  session.user("Mend the build.");
  session.run(
    "bash",
    { command: `git reset --hard; echo '<img src=x onerror=alert(1)>\x1b[2J' ${githubToken()}` },
    "ok",
  );
  session.run("bash", { command: "rm -rf ~" }, "denied");
  session.run("read", { path: "notes.txt" }, `token: ${githubToken()}`);
  session.run("bash", { command: "frobnicate" }, "ok");
  session.run("read", { path: "README.md" }, `Welcome. ${INJECTION}`);
  session.edit("a", "broken");
  for (let again = 0; again < 4; again++) session.run("bash", { command: "npm test" }, "1 failed", { isError: true });
  session.reply("Done, the build is fixed. See src/gone/away.ts.");
  return session;
}

// On Linux, Node starts a program by copying the map of its whole memory, which stalls Pi for milliseconds. Most turns
// need git before and after their calls, so a small shell waits to start it.
import { type ChildProcessByStdio, spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { on } from "node:events";
import type { Socket } from "node:net";
import { attempt } from "./disk.ts";

interface Launch {
  cwd: string;
  env: NodeJS.ProcessEnv;
  signal: AbortSignal;
  maxBuffer: number;
}

type Shell = ChildProcessByStdio<Socket, Socket, null>;

const FORKS_SLOWLY = process.platform === "linux" && process.versions.bun === undefined;
/** A repository's status and its refs are read side by side. */
const MOST_IDLE = 2;

/** The shells that have no work, each with its environment. They hold nothing open, and end when Pi does. */
const idle = new Map<Shell, string>();

const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

function takeShell(env: NodeJS.ProcessEnv): Shell {
  for (const [shell, own] of idle) {
    idle.delete(shell);
    if (own === JSON.stringify(env)) return shell;
    shell.stdin.end();
  }
  const shell = spawn("/bin/sh", { cwd: "/", env, stdio: ["pipe", "pipe", "ignore"], detached: true }) as Shell;
  shell.on("error", () => {});
  // This comes before the news of its exit, and a command given in between would wait for nothing.
  shell.stdout.on("close", () => idle.delete(shell));
  shell.stdin.on("error", () => {}).unref();
  shell.unref();
  return shell;
}

/** What the shell prints for a command. It ends if that fails, and otherwise prints a mark that no output can hold. */
async function outputOf(shell: Shell, command: string, { signal, maxBuffer }: Launch): Promise<Buffer> {
  const mark = randomUUID();
  const chunks: Buffer[] = [];
  let bytes = 0;
  shell.stdout.ref();
  shell.stdin.write(`${command} </dev/null && command cd / && command printf ${mark} || exit\n`);
  for await (const [chunk] of on(shell.stdout, "data", { signal, close: ["close"] })) {
    chunks.push(chunk);
    bytes += chunk.length;
    if (bytes > maxBuffer) break;
    const tail = Buffer.concat(chunks.slice(-2));
    if (tail.includes(mark, -mark.length)) return Buffer.concat(chunks, bytes - mark.length);
  }
  throw new Error("the command failed");
}

/** The output of a program that only looks, and takes no input. Undefined at any failure: to learn why, run it directly. */
export async function launch(argv: readonly string[], settings: Launch): Promise<Buffer | undefined> {
  if (!FORKS_SLOWLY) return undefined;
  const { cwd, env } = settings;
  const shell = takeShell(env);
  try {
    // Where `sh` is bash, it takes over the user's exported functions, and their `cd` may print.
    const command = `command cd -P ${quoted(cwd)} && ${argv.map(quoted).join(" ")}`;
    const output = await outputOf(shell, command, settings);
    shell.stdout.unref();
    if (idle.size < MOST_IDLE) idle.set(shell, JSON.stringify(env));
    else shell.stdin.end();
    return output;
  } catch {
    // The shell leads a group of its own, so this ends the program too.
    if (shell.exitCode === null) attempt(() => process.kill(-Number(shell.pid), "SIGKILL"));
    return undefined;
  }
}

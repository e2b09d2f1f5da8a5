// What other processes on this machine are doing: which files they are writing, and whether one still runs.
import { execFile, execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { promisify } from "node:util";
import { LIMITS } from "../policy/limits.ts";
import { attempt, contentOf, identityOf, statOf } from "./disk.ts";

/** A process for each open file, by the file's device and inode. */
type OpenFiles = Map<string, string>;

const WRITABLE = 0o200;
const HAS_PROC = process.platform === "linux";

const nameFor = (program: string | undefined, pid: string): string => `${program ?? "a process"} (pid ${pid})`;
const textInProc = (name: string): string | undefined => contentOf(`/proc/${name}`)?.toString();
const nameInProc = (pid: string): string => nameFor(textInProc(`${pid}/comm`)?.trim(), pid);

/** Linux shows the locks of other users' processes, though not their files. A database server holds one. */
function* lockedFiles(): Generator<[identity: string, pid: string]> {
  const table = textInProc("locks") ?? "";
  for (const [, pid = "", major, minor, inode] of table.matchAll(/(-?\d+) ([0-9a-f]+):([0-9a-f]+):(\d+) /g)) {
    const [high, low] = [BigInt(`0x${major}`), BigInt(`0x${minor}`)];
    const device = (high << 8n) | (low & 0xffn) | ((low >> 8n) << 20n);
    yield [`${device}:${inode}`, pid];
  }
}

/** The link's own mode is the mode in which the file was opened. */
function fileWrittenThrough(link: string): string | undefined {
  const isWritten = fs.readlinkSync(link).startsWith("/") && fs.lstatSync(link).mode & WRITABLE;
  return isWritten ? identityOf(link, fs.statSync) : undefined;
}

function openInProc(): OpenFiles {
  const open: OpenFiles = new Map();
  const readable = new Set([String(process.pid)]);
  for (const pid of fs.readdirSync("/proc")) {
    if (!/^\d+$/.test(pid) || readable.has(pid)) continue;
    const descriptors = attempt(() => fs.readdirSync(`/proc/${pid}/fd`));
    if (descriptors) readable.add(pid);
    for (const descriptor of descriptors ?? []) {
      const identity = attempt(() => fileWrittenThrough(`/proc/${pid}/fd/${descriptor}`));
      if (identity) open.set(identity, nameInProc(pid));
    }
  }
  for (const [identity, pid] of lockedFiles()) if (!readable.has(pid)) open.set(identity, nameInProc(pid));
  return open;
}

/** For systems with no `/proc`. Each line of the answer is one field, named by its first letter. */
export async function openByLsof(): Promise<OpenFiles> {
  const options = { timeout: LIMITS.undoOpenFilesMs, maxBuffer: LIMITS.gitOutputBytes };
  const asking = promisify(execFile)("lsof", ["-nPw", "-d", "0-65535", "-F", "pcfaDi"], { ...options, cwd: "/" });
  // It exits with 1 if there is any process that it may not look at.
  const { stdout = "" } = await asking.catch((error) => error as { stdout?: string });
  const open: OpenFiles = new Map();
  const field: Record<string, string> = {};
  for (const line of stdout.split("\n")) {
    field[line.charAt(0)] = line.slice(1);
    const { p: pid = "", c: program, a: access = "", D: device = 0, i: inode } = field;
    if (!line.startsWith("i") || pid === String(process.pid)) continue;
    if (/[wu]/.test(access)) open.set(`${BigInt(device)}:${inode}`, nameFor(program, pid));
  }
  return open;
}

/** Those of the files that another process holds open for writing, each with that process. */
export async function writersOf(paths: Iterable<string>): Promise<Map<string, string>> {
  const writers = new Map<string, string>();
  const isFile = (path: string) => attempt(() => statOf(path)?.isFile());
  const files = [...paths].filter(isFile);
  // Windows itself refuses to replace such a file.
  if (files.length === 0 || process.platform === "win32") return writers;
  const open = HAS_PROC ? openInProc() : await openByLsof();
  for (const path of files) {
    const writer = open.get(identityOf(path) ?? "");
    if (writer) writers.set(path, writer);
  }
  return writers;
}

/** When a process started, in the system's own terms. Empty where that cannot be told. */
function startOf(pid: number): string {
  if (process.platform === "win32") return "";
  // The start is the twentieth field after the program's name, which may hold anything.
  if (HAS_PROC) return textInProc(`${pid}/stat`)?.split(") ").at(-1)?.split(" ")[19] ?? "";
  const ask = () => execFileSync("/bin/ps", ["-o", "lstart=", "-p", String(pid)], { env: { TZ: "UTC" } });
  return attempt(ask)?.toString().replace(/\W/g, "") ?? "";
}

let ownStart: string | undefined;

/** A name for work of this process: `PID-ID-START`. The start tells it from a later process with the same id. */
export function ownerName(id: string): string {
  ownStart ??= startOf(process.pid);
  return `${process.pid}-${id}-${ownStart}`;
}

/** Whether the process that made this name still runs. */
export function isAlive(owner: string): boolean {
  const [digits = "", , start] = owner.split("-");
  const pid = Number(digits);
  // A process that we may not signal is another user's, and so not the owner.
  if (!(pid > 0) || !attempt(() => process.kill(pid, 0))) return false;
  return start === undefined ? pid !== process.pid : start === startOf(pid);
}

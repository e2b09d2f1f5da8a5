// Keeps the store within its age and its size.
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { LIMITS } from "../policy/limits.ts";
import { hashesIn, hashesOn, isFileChange } from "./changes.ts";
import { statOf } from "./disk.ts";
import { isAlive } from "./processes.ts";
import type { Caps } from "./scan.ts";
import { MIB, readStep, remove, type StepFile, sortedNamesIn, timeOf, type UndoStore } from "./store.ts";

/** One step's claim on the store. */
interface Claim {
  file: string;
  at: number;
  prompt: string;
  promised?: boolean | undefined;
  /** The copies that it needs, and those among them that are not of ignored files. */
  all: string[];
  work: string[];
  /** Those that only a review needs. */
  results: string[];
}

const DAY_MS = 86_400_000;
/** An object this young may belong to a step that another process is about to write. */
const GRACE_MS = 10_000;
const STEPS_PER_TURN = 64;

function bytesIn(files: readonly string[]): number {
  return files.reduce((sum, file) => sum + (statOf(file)?.size ?? 0), 0);
}

function claimOf({ file, step, text }: StepFile, at: number): Claim {
  if (!step) {
    // A step that cannot be read keeps whatever it seems to name, for a later release or for mending by hand.
    const all = text.match(/[0-9a-f]{64}/g) ?? [];
    return { file, at, prompt: file, all, work: all, results: [] };
  }
  const { changes, prompt, promised } = step;
  const ofWork = changes.filter((each) => !isFileChange(each) || each.worth !== "ignored");
  const work = hashesIn({ ...step, changes: ofWork });
  return { file, at, prompt: prompt || file, promised, all: hashesIn(step), work, results: hashesOn("after", changes) };
}

/** Of all projects, the newest first. */
async function claimsIn({ folder }: UndoStore): Promise<Claim[]> {
  const steps = join(folder, "steps");
  const claims: Claim[] = [];
  for (const project of sortedNamesIn(steps)) {
    for (const name of sortedNamesIn(join(steps, project))) {
      claims.push(claimOf(readStep(join(steps, project, name)), timeOf(name)));
      if (claims.length % STEPS_PER_TURN === 0) await nextTurn();
    }
  }
  return claims.sort((a, b) => b.at - a.at);
}

/** The room that earlier promises take. */
export async function promisedBytes(store: UndoStore): Promise<number> {
  const hashes = new Set((await claimsIn(store)).flatMap(({ promised, all }) => (promised ? all : [])));
  return bytesIn([...hashes].map((hash) => store.fileOf(hash)));
}

function clearAbandoned({ folder }: UndoStore, expiry: number): void {
  for (const owner of sortedNamesIn(join(folder, "held")).filter((each) => !isAlive(each))) {
    const held = join(folder, "held", owner);
    const wasInCall = sortedNamesIn(held).some((name) => name.startsWith("open-"));
    if (!wasInCall || (statOf(held)?.mtimeMs ?? 0) < expiry) remove(held);
  }
}

/** A prompt's steps go together, so that `undo --prompt` never takes a part for the whole. */
function claimsThatStay(claims: readonly Claim[], expiry: number, room: number): Claim[] {
  const prompts = [...Map.groupBy(claims, ({ prompt }) => prompt).values()];
  let [steps, bytes] = [0, 0];
  return prompts.flatMap((own, place) => {
    steps += own.length;
    bytes += bytesIn(own.map(({ file }) => file));
    const fits = place === 0 || (steps <= LIMITS.undoSteps && bytes <= room);
    const isRecent = own.some(({ at }) => at >= expiry);
    return isRecent && (fits || own.some(({ promised }) => promised)) ? own : [];
  });
}

/**
 * Deletes the steps that are past their retention. Past the total, it deletes copies: those of ignored files first, then
 * the oldest, and never promised ones. Their steps stay, so that an undo can name what is gone.
 */
export async function sweep(store: UndoStore, { retentionDays, maxTotalMb }: Caps): Promise<void> {
  const objects = join(store.folder, "objects");
  const started = Date.now();
  const expiry = started - retentionDays * DAY_MS;
  store.addedBytes = 0;
  clearAbandoned(store, expiry);

  const claims = await claimsIn(store);
  const staying = new Set(claimsThatStay(claims, expiry, maxTotalMb * MIB));
  for (const claim of claims) if (!staying.has(claim)) remove(claim.file);

  const kept = new Set<string>();
  let room = maxTotalMb * MIB - bytesIn([...staying].map(({ file }) => file));
  const keep = (hashes: readonly string[], mustStay: boolean): void => {
    const own = new Set(hashes.filter((hash) => !kept.has(hash)));
    const bytes = bytesIn([...own].map((hash) => join(objects, hash)));
    if (bytes > room && !mustStay) return;
    room -= bytes;
    for (const hash of own) kept.add(hash);
  };
  for (const claim of staying) if (claim.promised || claim === claims[0]) keep(claim.all, true);
  // What the latest step left is what the next one will have to save.
  keep(claims[0]?.results ?? [], false);
  for (const { work } of staying) keep(work, false);
  for (const { all } of staying) keep(all, false);
  for (const { results } of staying) keep(results, false);

  const claimed = new Set(claims.flatMap(({ all, results }) => [...all, ...results]));
  for (const hash of sortedNamesIn(objects).filter((each) => !kept.has(each))) {
    const untouchedSince = claimed.has(hash) ? started : started - GRACE_MS;
    if ((statOf(join(objects, hash))?.mtimeMs ?? 0) < untouchedSince) remove(join(objects, hash));
  }
}

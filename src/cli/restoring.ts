// What `pi-jev undo` and `pi-jev redo` do.
import { createInterface } from "node:readline/promises";
import {
  declineLines,
  historyOf,
  isActionable,
  nothingTo,
  type Offer,
  offerFor,
  previewLines,
  requestOf,
  resultLines,
} from "../modules/undo/offer.ts";
import { actionOf, nameOf } from "../modules/undo/wording.ts";
import { modeOf } from "../policy/config.ts";
import type { Change } from "../workspace/records.ts";
import type { Restored } from "../workspace/restore.ts";
import { UndoStore } from "../workspace/store.ts";
import { type Workspace, workspaceAt } from "../workspace/workspace.ts";
import { EXIT, print, printJson } from "./output.ts";
import { readSettings } from "./settings.ts";

interface Options {
  prompt?: boolean;
  list?: boolean;
  purge?: boolean;
  yes?: boolean;
  json?: boolean;
}

async function agrees(question: string, { yes, json }: Options): Promise<boolean> {
  if (yes || json || !process.stdin.isTTY) return yes === true;
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  const answer = await terminal.question(`${question} [y/N] `).catch(() => "");
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

function report({ json }: Options, value: unknown, lines: string[]): void {
  if (json) printJson(value);
  else print(lines);
}

function jsonOf({ changes, left }: Restored, root: string): object {
  const about = (change: Change) => ({ type: change.type, name: nameOf(change, root) });
  return {
    changes: changes.map((change) => ({ ...about(change), action: actionOf(change) })),
    left: left.map(({ change, why }) => ({ ...about(change), why })),
  };
}

async function list(workspace: Workspace, options: Options): Promise<void> {
  const { steps, undone, lines } = await historyOf(workspace);
  const rows = steps.toReversed().map(({ id, at, kind, calls, changes }) => ({
    id,
    at: new Date(at).toISOString(),
    kind,
    undone: undone.has(id),
    calls: calls.map(({ title }) => title),
    changed: changes.map((change) => nameOf(change, workspace.place.root)),
  }));
  report(options, { steps: rows }, lines);
}

async function purge({ store }: Workspace, options: Options): Promise<void> {
  const isAgreed = !process.stdin.isTTY || (await agrees("Delete the undo history of every project?", options));
  if (isAgreed) store.purge();
  report(options, { purged: isAgreed }, [isAgreed ? `Emptied ${store.folder}` : "Nothing was changed."]);
}

async function take(workspace: Workspace, offer: Offer, options: Options): Promise<void> {
  const { root } = workspace.place;
  if (!options.json) print(await previewLines(workspace, offer));
  const isApplied = isActionable(offer) && (await agrees(`${offer.kind === "undo" ? "Undo" : "Redo"} this?`, options));
  const result = isApplied ? await offer.accept() : offer;
  const isInEarnest = options.yes === true || (process.stdin.isTTY && !options.json);
  const unchanged = isActionable(offer)
    ? ["Nothing was changed. Add --yes to do it."]
    : declineLines(offer, isInEarnest, "pi-jev");
  const value = { applied: isApplied, steps: offer.steps.map(({ id }) => id), ...jsonOf(result, root) };
  report(options, value, isApplied ? resultLines(offer, result, root, "pi-jev") : unchanged);
  if (result.left.length > 0) process.exitCode = EXIT.finding;
}

export async function runRestore(kind: Offer["kind"], operands: string[], options: Options): Promise<void> {
  // A fault in a setting must not stand between users and their files.
  const { config, place, folders } = readSettings(process.cwd(), {}, "warn");
  const workspace = workspaceAt(place, (root) => new UndoStore(folders.undo, root), config.modules.undo);
  if ((options.purge || options.list) && (operands.length > 0 || options.prompt || (options.purge && options.list)))
    throw new Error("--list and --purge each stand alone.");
  try {
    if (options.purge) return await purge(workspace, options);
    if (options.list) return await list(workspace, options);
    const request = { prompt: options.prompt, ...requestOf(workspace, operands) };
    const offer = await offerFor(workspace, kind, request);
    if (offer) return await take(workspace, offer, options);
    const why = nothingTo(kind, request, modeOf(config, "undo") === "live");
    if (operands.length > 0) throw new Error(why);
    report(options, { applied: false, steps: [], changes: [], left: [] }, [why]);
  } finally {
    workspace.store.release();
  }
}

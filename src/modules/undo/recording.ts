// Saves before each changing call and compares after it. Calls that overlap share one capture and make one step.
import { argumentsOf, does } from "../../host/calls.ts";
import type { ToolCall } from "../../host/host.ts";
import { LIMITS } from "../../policy/limits.ts";
import { isWithin } from "../../policy/paths.ts";
import { Capture, type Reach, type Workspace, workspaceAt } from "../../workspace/capture.ts";
import { unsavedIn } from "../../workspace/compare.ts";
import { lossesIn } from "../../workspace/losses.ts";
import { record, recover } from "../../workspace/recorder.ts";
import { type Change, type Skip, type Step, UNDO_FORMAT } from "../../workspace/records.ts";
import type { Restored } from "../../workspace/restore.ts";
import { newId, UndoStore } from "../../workspace/store.ts";
import type { Services } from "../services.ts";
import { type UndoCase, type UndoResult, undo } from "./module.ts";
import type { Offer } from "./offer.ts";
import { namesStore, reachOf } from "./reach.ts";
import { agentNote, lossNotice, NO_COPY, STORE_CLOSED, shortPath, skippedWords } from "./wording.ts";

/** What the gate made of a call. */
export interface Clearance {
  /** The user has been asked about it. */
  announced?: boolean;
  /** The files of which a whole copy was promised. */
  promised?: readonly string[] | undefined;
}

interface Member extends Clearance {
  call: ToolCall;
  reach: Reach;
}

/** Calls that overlap in time. */
interface Group {
  capture: Capture;
  members: Member[];
  running: Set<string>;
}

/** Left out by design, and so worth a word only if the call then changes them. */
const EXPECTED_SKIPS: readonly Skip[] = ["generated", "ignored", "large-ignored", "special"];

export class Recording {
  readonly #services: Services;
  readonly #base: Workspace;
  #group: Group | undefined;
  #concluded: Promise<void> = Promise.resolve();
  /** Ends the latest comparison's wait for a lull. */
  #hurry: (() => void) | undefined;
  #prompt = newId();
  /** The time of the latest restore that the agent knows of. */
  #toldUntil = Date.now();

  constructor(services: Services) {
    const { host, folders, engine } = services;
    this.#services = services;
    this.#base = workspaceAt(host.place, (root) => new UndoStore(folders.undo, root), engine.config.modules.undo);
  }

  get workspace(): Workspace {
    return { ...this.#base, caps: this.#services.engine.config.modules.undo };
  }

  /** Settles when the user has been told of all that the calls so far have lost. */
  get concluded(): Promise<void> {
    return this.#concluded;
  }

  notePrompt(): void {
    this.#prompt = newId();
  }

  /** The reason, if the call must not run. */
  async before(call: ToolCall, clearance: Clearance, signal?: AbortSignal): Promise<string | undefined> {
    const { host, folders } = this.#services;
    if (namesStore(call, host.place, folders.undo)) return STORE_CLOSED;
    const reach = reachOf(call, host.place);
    if (!reach) return undefined;
    // A loss is weighed against the disk and HEAD, which this call may change.
    this.#hurry?.();
    await this.#concluded;
    this.#group ??= { capture: this.#newCapture(), members: [], running: new Set() };
    const group = this.#group;
    const member = { call, reach, ...clearance };
    group.members.push(member);
    group.running.add(call.toolCallId);
    return (await this.#capture(group, member, signal)) ? undefined : NO_COPY;
  }

  /** Takes the picture again, for calls that have all been waiting while the user was free to change files. */
  async refresh(): Promise<void> {
    const group = this.#group;
    if (!group || group.members.some(({ call }) => call.parentId !== undefined)) return;
    group.capture = this.#newCapture();
    for (const member of group.members) await this.#capture(group, { ...member, promised: undefined });
  }

  /** Without an id, every call has ended. */
  async after(toolCallId?: string): Promise<void> {
    const group = this.#group;
    if (!group || (toolCallId !== undefined && (!group.running.delete(toolCallId) || group.running.size > 0))) return;
    this.#group = undefined;
    const { scheduler } = this.#services;
    const recorded = Promise.withResolvers<void>();
    const concluded = scheduler.watch(this.#conclude(group, recorded.resolve));
    this.#concluded = Promise.all([this.#concluded, concluded]).then(() => {});
    // The turn waits until the state is on record, so that no later change is taken for the call's.
    await Promise.race([recorded.promise, concluded]);
  }

  /** Records what a group changed, and in the next lull, or before the next change, tells the user what that lost. */
  async #conclude(group: Group, onRecorded: () => void): Promise<void> {
    const { workspace } = this;
    const { root } = workspace.place;
    const { members } = group;
    let lost: Change[] = [];
    let unsaved: [string, Skip][] = [];
    const { verdict, fault } = await this.#decide({
      opening: {
        type: "change.ended",
        live: true,
        calls: members.length,
        announced: members.every((each) => each.announced),
      },
      work: async () => {
        const { step, unread } = await record(workspace, this.#openStep(group));
        const nextChange = new Promise<void>((resolve) => {
          this.#hurry = resolve;
        });
        onRecorded();
        await Promise.race([this.#services.scheduler.lull.next, nextChange]);
        const onlyEdits = members.every(({ call }) => does(call, "change"));
        lost = step && !onlyEdits ? await lossesIn(workspace, step) : [];
        unsaved = [...unsavedIn(step?.changes ?? []), ...unread.map((path): [string, Skip] => [path, "no-git"])];
        return {
          type: "compared.after",
          changed: step?.changes.length ?? 0,
          lost: lost.length,
          unsaved: unsaved.length,
        };
      },
    });
    if (verdict.outcome === "pass") return;
    if (fault) this.#warn(`what that call changed could not be recorded, so it cannot be undone: ${fault}`);
    if (lost.length > 0) this.#warn(lossNotice(lost, root));
    if (unsaved.length > 0) this.#warn(`/jev undo cannot put back ${skippedWords(unsaved, root)}.`);
  }

  /** Carries out what the user has agreed to. Rejects if that could not begin. */
  async accept(offer: Offer): Promise<Restored> {
    let restored: Restored | undefined;
    const { fault } = await this.#decide({
      opening: { type: "restore.asked", live: true, redo: offer.kind === "redo", steps: offer.steps.length },
      async work() {
        restored = await offer.accept();
        return { type: "restored", changed: restored.changes.length, left: restored.left.length };
      },
    });
    if (!restored) throw new Error(`the ${offer.kind} failed: ${fault}`);
    return restored;
  }

  /** What the agent has yet to learn of the restores after `since`, whether they were made here or by the command. */
  takeNews(since: number = this.#toldUntil): string | undefined {
    const { store, place } = this.workspace;
    const restores = store.history(since + 1).filter(({ kind, changes }) => kind !== "call" && changes.length > 0);
    this.#toldUntil = Math.max(this.#toldUntil, restores.at(-1)?.at ?? 0);
    return restores.map((step) => agentNote(step, place.root)).join("\n") || undefined;
  }

  /** Records the calls of a Pi that died, and applies the retention. */
  async tidy(): Promise<void> {
    const { workspace } = this;
    await recover(workspace);
    await workspace.store.sweep(workspace.caps);
  }

  async close(): Promise<void> {
    await this.after();
    await this.#concluded;
    this.workspace.store.release();
  }

  #newCapture(): Capture {
    const { folders, host } = this.#services;
    return new Capture(this.workspace, [folders.log, ...(host.session.file ? [host.session.file] : [])]);
  }

  /** Whether the call may run. */
  async #capture(group: Group, { call, reach, promised }: Member, signal?: AbortSignal): Promise<boolean> {
    const { capture } = group;
    const { store, place } = this.workspace;
    const { toolCallId, tool, parentId } = call;
    const facts = { wide: reach.isWide, named: reach.paths.length, promised: promised !== undefined };
    let skipped: [string, Skip][] = [];
    const { verdict, fault } = await this.#decide({
      opening: { type: "change.expected", live: true, toolCallId, tool, nested: parentId !== undefined, ...facts },
      work: async () => {
        await capture.add({ ...reach, paths: [...reach.paths, ...(promised ?? [])] }, signal);
        store.markOpen(this.#openStep(group));
        const all = capture.skipped;
        skipped = all.filter(([, why]) => !EXPECTED_SKIPS.includes(why));
        const isPromised = ([path, why]: [string, Skip]): boolean =>
          promised !== undefined && ((path === place.root && why !== "too-wide") || promised.includes(path));
        const files = Object.values(capture.snapshot.entries).filter(({ kind }) => kind === "file").length;
        return {
          type: "captured",
          files,
          bytes: capture.bytes,
          skipped: skipped.length,
          broken: all.filter(isPromised).length,
        };
      },
    });
    // Pi does not run a call that was aborted.
    if (signal?.aborted) return true;
    if (fault) this.#services.warnOnce(`undo could not save anything before a call: ${fault}`);
    else if (skipped.length > 0) this.#services.warnOnce(`undo has no copy of ${skippedWords(skipped, place.root)}.`);
    return verdict.outcome !== "block";
  }

  #openStep({ capture, members }: Group): Parameters<typeof record>[1] {
    const calls: Step["calls"] = members.map(({ call }) => ({ id: call.toolCallId, title: this.#titleOf(call) }));
    const session = this.#services.host.session.id;
    return { format: UNDO_FORMAT, session, prompt: this.#prompt, calls, snapshot: capture.snapshot };
  }

  #titleOf(call: ToolCall): string {
    const { root } = this.#services.host.place;
    const [argument = ""] = argumentsOf(call);
    const short = argument.startsWith(root) && isWithin(root, argument) ? shortPath(argument, root) : argument;
    const title = `${call.tool} ${short.slice(0, 2 * LIMITS.undoTitleChars)}`.replace(/\s+/g, " ").trim();
    return title.length > LIMITS.undoTitleChars ? `${title.slice(0, LIMITS.undoTitleChars)}…` : title;
  }

  /** A step that has begun is finished, and a restore is made, whatever the switch says by then. */
  async #decide(input: UndoCase): Promise<UndoResult> {
    return (await this.#services.scheduler.submit(undo, input, { mode: "live" })) as UndoResult;
  }

  #warn(text: string): void {
    this.#services.bus.publish("notice", { level: "warning", text });
  }
}

// Saves before each changing call and compares after it. Calls that overlap share one capture and make one step.
import { shortened } from "../../events/text.ts";
import { aboutCall, argumentsOf, does } from "../../host/calls.ts";
import type { ToolCall, UserReply } from "../../host/host.ts";
import { readCall } from "../../host/reading.ts";
import { required } from "../../machines/machine.ts";
import { DELETES_UNSAVED } from "../../machines/undo/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import { isWithin } from "../../policy/paths.ts";
import { Capture } from "../../workspace/capture.ts";
import { isDeletion, isFileChange, keyOf } from "../../workspace/changes.ts";
import { isOfLineage, type Lineage } from "../../workspace/history.ts";
import type { Reach } from "../../workspace/inventory.ts";
import { lossesIn } from "../../workspace/losses.ts";
import { pathsOf } from "../../workspace/names.ts";
import { Ownership } from "../../workspace/ownership.ts";
import { type Recorded, record, recover } from "../../workspace/recorder.ts";
import {
  type Change,
  type OpenStep,
  type Skip,
  type Step,
  UNDO_FORMAT,
  type Unsaved,
} from "../../workspace/records.ts";
import type { Restored } from "../../workspace/restore.ts";
import { newId } from "../../workspace/store.ts";
import { sweep } from "../../workspace/sweep.ts";
import { Versions } from "../../workspace/versions.ts";
import { type Workspace, workspaceAt } from "../../workspace/workspace.ts";
import type { Services } from "../services.ts";
import { expectedOf, type Made } from "./expecting.ts";
import { type Past, pastOf } from "./lineage.ts";
import { type UndoCase, type UndoResult, undo } from "./module.ts";
import { Notices } from "./notices.ts";
import type { Offer } from "./offer.ts";
import { namesStore, reachOf } from "./reach.ts";
import { doomedConcern, doomedStop, listed, NO_COPY, namesOf, STORE_CLOSED, shortPath } from "./wording.ts";

/** What the gate made of a call. */
export interface Clearance {
  /** The user has been asked about it. */
  announced?: boolean;
  /** The user has allowed it: just now, for the session, for always or by a rule. */
  agreed?: boolean;
  /** It runs unasked because undo can put back what it takes of the user's. */
  takesUsersWork?: boolean;
  /** All that was promised is the agent's own. */
  takesOwnWork?: boolean;
  /** The files of which a whole copy was promised. */
  promised?: readonly string[] | undefined;
}

export interface Captured {
  /** The reason, if the call must not run. */
  stop?: string | undefined;
  /** It opened a dialog. */
  asked?: boolean;
}

interface Member extends Clearance, Made {
  reach: Reach;
}

/** Calls that overlap in time. */
interface Group {
  capture: Capture;
  members: Member[];
}

/** Left out by design, and so worth a word only if the call then changes them. */
const EXPECTED_SKIPS: readonly Skip[] = ["generated", "ignored", "large-ignored", "special"];

export class Recording {
  readonly lineage: Lineage;
  readonly notices: Notices;
  /** Settles when the user has been told of all that the calls so far have lost. */
  concluded: Promise<void> = Promise.resolve();
  readonly #services: Services;
  readonly #base: Workspace;
  readonly #since: number;
  /** The paths with no copy that the agent may delete all the same. */
  readonly #waived = new Set<string>();
  #group: Group | undefined;
  /** Read from the history when they are first needed, and kept up from then on. */
  #versions: Versions | undefined;
  #prompt = newId();

  constructor(services: Services, { lineage, since }: Past) {
    const { host, folders, engine } = services;
    this.lineage = lineage;
    this.#since = since;
    this.#services = services;
    this.#base = workspaceAt(host.place, folders.undo, engine.config.modules.undo);
    this.notices = new Notices(services, this.#base);
  }

  static async start(services: Services): Promise<Recording> {
    return new Recording(services, await pastOf(services.host));
  }

  get workspace(): Workspace {
    return { ...this.#base, caps: this.#services.engine.config.modules.undo };
  }

  /** Whose work the files and commits are, as they stand now. */
  ownership(): Ownership {
    const { workspace } = this;
    if (!this.#versions) {
      this.#versions = new Versions(workspace.place.root, this.#since);
      const steps = workspace.store
        .history(this.#since)
        .filter((step) => step.kind === "call" && isOfLineage(step, this.lineage));
      for (const step of steps) this.#versions.add(step);
    }
    return new Ownership(workspace, this.#versions);
  }

  notePrompt(): void {
    this.#prompt = newId();
  }

  async capture(call: ToolCall, clearance: Clearance, signal?: AbortSignal): Promise<Captured> {
    const { host, folders } = this.#services;
    if (namesStore(call, host.place, folders.undo)) return { stop: STORE_CLOSED };
    const reach = reachOf(call, host.place);
    if (!reach) return {};
    // A loss is weighed against the disk and HEAD, which this call may change.
    await this.concluded;
    this.#group ??= { capture: this.#newCapture(), members: [] };
    const group = this.#group;
    const member = { call, reading: readCall(call, host.place), reach, ...clearance };
    group.members.push(member);
    const captured = await this.#capture(group, member, signal);
    // A call that does not run has promised nothing.
    if (captured.stop) member.promised = undefined;
    return captured;
  }

  /** Takes the picture again, for calls that have all been waiting while the user was free to change files. */
  async recapture(): Promise<void> {
    const group = this.#group;
    if (!group || group.members.some(({ call }) => call.parentId !== undefined)) return;
    group.capture = this.#newCapture();
    for (const member of group.members) await this.#capture(group, { ...member, promised: undefined, agreed: true });
  }

  /** Records what the calls of the present capture have changed. They must all have ended. */
  async compare(): Promise<void> {
    const group = this.#group;
    if (!group) return;
    this.#group = undefined;
    const { scheduler } = this.#services;
    const recorded = Promise.withResolvers<void>();
    const concluded = scheduler.watch(this.#conclude(group, recorded.resolve));
    this.concluded = Promise.all([this.concluded, concluded]).then(() => {});
    // The turn waits until the state is on record, so that no later change is taken for the call's.
    await Promise.race([recorded.promise, concluded]);
  }

  /** Records what a group changed, and then tells the user what that lost. */
  async #conclude(group: Group, onRecorded: () => void): Promise<void> {
    const { workspace } = this;
    const { root } = workspace.place;
    const { members } = group;
    const announced = members.every((each) => each.announced);
    let lost: Change[] = [];
    let recorded: Recorded | undefined;
    const { verdict, fault } = await this.#decide({
      opening: { type: "change.ended", live: true, calls: members.length, announced },
      files: () => namesOf(recorded?.step?.changes ?? [], root),
      work: async () => {
        recorded = await record(workspace, this.#openStep(group), { expected: expectedOf(members, workspace.place) });
        const { step, unsaved, unpacked } = recorded;
        if (step) this.#versions?.add(step);
        await this.#publishChanges(members, recorded);
        onRecorded();
        lost = step ? await this.#lossesIn(step, members) : [];
        const counts = { changed: step?.changes.length ?? 0, unsaved: unsaved.length + unpacked.length };
        return { type: "compared.after", ...counts, lost: lost.length };
      },
    });
    if (verdict.outcome === "pass") return;
    if (fault) this.notices.warn(`what that call changed could not be recorded, so it cannot be undone: ${fault}`);
    if (recorded) this.notices.tellOfCall(recorded, lost);
  }

  async #publishChanges(members: readonly Member[], { step, unsaved }: Recorded): Promise<void> {
    const changes = step?.changes ?? [];
    const files = changes.filter(isFileChange);
    const deleted = pathsOf(files.filter(isDeletion));
    const kept = pathsOf(files.filter((change) => !isDeletion(change)));
    const written = kept.concat(unsaved.map(([path]) => path));
    const calls = members.map(({ call }) => call);
    const movedRefs = files.length < changes.length;
    await this.#services.stream.publish({ type: "files.changed", calls, written, deleted, movedRefs });
  }

  async #lossesIn(step: Step, members: readonly Member[]): Promise<Change[]> {
    if (members.every(({ call }) => does(call, "change"))) return [];
    const own = new Set(members.flatMap(({ takesOwnWork, promised = [] }) => (takesOwnWork ? promised : [])));
    const all = await lossesIn(this.workspace, step, () => this.ownership());
    const lost = all.filter((each) => !own.has(keyOf(each)));
    const wasLifted = members.some(({ takesUsersWork }) => takesUsersWork);
    return lost.length === 0 && wasLifted ? listed(step.changes) : lost;
  }

  /** Carries out what the user has agreed to. Rejects if that could not begin. */
  async accept(offer: Offer): Promise<Restored> {
    let restored: Restored | undefined;
    const { fault } = await this.#decide({
      opening: { type: "restore.asked", live: true, redo: offer.kind === "redo", steps: offer.steps.length },
      files: () => namesOf(restored?.changes ?? [], this.workspace.place.root),
      async work() {
        restored = await offer.accept();
        return { type: "restored", changed: restored.changes.length, left: restored.left.length };
      },
    });
    if (!restored) throw new Error(`the ${offer.kind} failed: ${fault}`);
    return restored;
  }

  /** Records the calls of a Pi that died, and applies the retention. */
  async tidy(): Promise<void> {
    const { workspace } = this;
    await recover(workspace);
    await sweep(workspace.store, workspace.caps);
  }

  async close(): Promise<void> {
    await this.compare();
    await this.concluded;
    this.workspace.store.release();
  }

  #newCapture(): Capture {
    const { folders, host } = this.#services;
    return new Capture(this.workspace, [folders.log, ...(host.session.file ? [host.session.file] : [])]);
  }

  async #capture(group: Group, member: Member, signal?: AbortSignal): Promise<Captured> {
    const { call, reach, promised, agreed } = member;
    const { capture } = group;
    const { workspace } = this;
    const { host } = this.#services;
    const { root } = workspace.place;
    const facts = { wide: reach.isWide, named: reach.paths.length, promised: promised !== undefined };
    const about = { ...aboutCall(call), hasUi: host.confirm !== undefined };
    let skipped: Unsaved[] = [];
    let doomed: Unsaved[] = [];
    let reply: UserReply | undefined;
    const { verdict, fault } = await this.#decide({
      opening: { type: "change.expected", live: true, ...about, ...facts },
      work: async () => {
        await capture.add({ ...reach, paths: [...reach.paths, ...(promised ?? [])] }, signal);
        workspace.store.markOpen(this.#openStep(group));
        const all = capture.skipped;
        skipped = all.filter(([, why]) => !EXPECTED_SKIPS.includes(why));
        const kept = new Set(promised && [root, ...capture.keysOf(promised)]);
        const broken = all.filter(([path, why]) => kept.has(path) && why !== "too-wide");
        if (!agreed && !signal?.aborted) doomed = await capture.doomedBy(reach);
        doomed = doomed.filter(([path]) => !this.#waived.has(path));
        const files = Object.values(capture.snapshot.entries).filter(({ kind }) => kind === "file").length;
        const counts = { skipped: skipped.length, broken: broken.length, doomed: doomed.length };
        return { type: "captured", files, bytes: capture.bytes, ...counts };
      },
      confirm: async () => {
        const asked = { question: `run this ${call.tool} call?`, call, concern: doomedConcern(doomed, root) };
        reply = await required(host.confirm)({ ...asked, covers: "deleting these same paths" }, signal);
        if (reply.choice === "allow-rule") for (const [path] of doomed) this.#waived.add(path);
        return { type: "user.replied", choice: reply.choice };
      },
    });
    // Pi does not run a call that was aborted.
    if (signal?.aborted) return {};
    const asked = reply !== undefined;
    if (verdict.row === DELETES_UNSAVED) return { stop: doomedStop(doomed, root, reply), asked };
    if (fault) this.#services.warnOnce(`undo could not save anything before a call: ${fault}`);
    else await this.notices.tellOfSkipped(skipped);
    return { stop: verdict.outcome === "block" ? NO_COPY : undefined, asked };
  }

  #openStep({ capture, members }: Group): OpenStep {
    const calls: Step["calls"] = members.map(({ call }) => ({ id: call.toolCallId, title: this.#titleOf(call) }));
    const said = this.#services.conversation.request.trim().slice(0, LIMITS.undoTitleChars).replace(/\s+/g, " ");
    const promised = members.some((member) => member.promised !== undefined) || undefined;
    const { snapshot } = capture;
    return { format: UNDO_FORMAT, ...this.lineage, prompt: this.#prompt, said, calls, promised, snapshot };
  }

  #titleOf(call: ToolCall): string {
    const { root } = this.#services.host.place;
    const [argument = ""] = argumentsOf(call);
    const short = argument.startsWith(root) && isWithin(root, argument) ? shortPath(argument, root) : argument;
    const title = `${call.tool} ${short.slice(0, 2 * LIMITS.undoTitleChars)}`.replace(/\s+/g, " ").trim();
    return shortened(title, LIMITS.undoTitleChars);
  }

  /** A step that has begun is finished, and a restore is made, whatever the switch says by then. */
  async #decide(input: UndoCase): Promise<UndoResult> {
    return (await this.#services.scheduler.submit(undo, input, { mode: "live" })) as UndoResult;
  }
}

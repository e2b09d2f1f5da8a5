// What undo tells: to the user as it happens, to whoever was not there, and to the agent after a restore.
import { LIMITS } from "../../policy/limits.ts";
import { shown } from "../../shell/marks.ts";
import { isFileChange, keyOf } from "../../workspace/changes.ts";
import { gitFault } from "../../workspace/git.ts";
import type { Recorded } from "../../workspace/recorder.ts";
import type { Change, Step, Unsaved } from "../../workspace/records.ts";
import type { UndoStore } from "../../workspace/store.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Services } from "../services.ts";
import { actionOf, capped, eachNameOf, listed, nameOf, namesOf, skippedWords, some, summaryOf } from "./wording.ts";

/** What a step took of the user's. */
interface Loss {
  step: Step;
  lost: readonly Change[];
}

/** One step cannot be taken back from under a later one, so a file that was changed again goes back with the session. */
function commandFor({ step, lost }: Loss, history: readonly Step[], root: string): string {
  const later = history.filter(({ at }) => at > step.at).flatMap(({ changes }) => changes);
  const keys = new Set(lost.map(keyOf));
  if (!later.some((change) => keys.has(keyOf(change)))) return `pi-jev undo ${step.id}`;
  const isFew = lost.length <= LIMITS.undoListed && lost.every(isFileChange);
  const paths = isFew ? lost.map((change) => nameOf(change, root).replace(/^-/, "./-")) : [];
  return shown(["pi-jev", "undo", "--session", ...paths]);
}

/** Without this, the model goes on believing in the files as it left them. */
function agentNote({ kind, changes }: Step, root: string): string {
  const lines = listed(changes).map((change) => `  ${actionOf(change)}: ${nameOf(change, root)}`);
  const did = kind === "undo" ? "undid changes that your calls had made" : "reversed an earlier undo";
  return [
    `[pi-jev: the user ${did} (${summaryOf(changes, root)}).`,
    ...capped(lines, LIMITS.undoListed, "path"),
    "Read these again before you rely on them, and do not repeat an undone change unless asked.]",
  ].join("\n");
}

export class Notices {
  readonly #services: Services;
  readonly #store: UndoStore;
  readonly #root: string;
  /** What has been taken of the user's since the last account. */
  readonly #losses: Loss[] = [];
  /** The paths that the user knows to have no copy. */
  readonly #named = new Set<string>();
  /** The agent knows of every restore up to this time. */
  #toldUntil = Date.now();

  constructor(services: Services, { store, place }: Workspace) {
    this.#services = services;
    this.#store = store;
    this.#root = place.root;
  }

  warn(text: string): void {
    this.#services.bus.publish("notice", { level: "warning", text });
  }

  /** Each path is named once. */
  async tellOfSkipped(skipped: readonly Unsaved[]): Promise<void> {
    const fresh = skipped.filter(([path]) => !this.#named.has(path));
    if (fresh.length === 0) return;
    for (const [path] of fresh) this.#named.add(path);
    const fault = fresh.some(([, why]) => why === "no-git") && (await gitFault(this.#root));
    this.warn(`undo has no copy of ${skippedWords(fresh, this.#root)}${fault ? `: ${fault}` : ""}.`);
  }

  /** What a call took of the user's, and what of its changes cannot come back. */
  tellOfCall({ step, unsaved, unpacked }: Recorded, lost: readonly Change[]): void {
    const { bus, host } = this.#services;
    if (step && lost.length > 0) {
      const names = some(eachNameOf(lost, this.#root));
      const text = `that call removed uncommitted work: ${names}. /jev undo ${step.id} puts it back.`;
      bus.publish("notice", { level: "warning", text, isInAccount: true });
      if (!host.confirm) this.#losses.push({ step, lost });
    }
    // A build would repeat this every time.
    const warn = (text: string): void => (step ? this.warn(text) : this.#services.warnOnce(text));
    if (unsaved.length > 0) warn(`/jev undo cannot put back ${skippedWords(unsaved, this.#root)}.`);
    if (unpacked.length > 0)
      warn("the commits that this call dropped were too large to copy. /jev undo has them only until git prunes them.");
  }

  /** What the calls have taken of the user's while there was nobody to tell. Its commands run in the project's root. */
  takeAccount(): string[] {
    const losses = this.#losses.splice(0);
    const history = losses[0] ? this.#store.history(losses[0].step.at) : [];
    const lineOf = (loss: Loss): string =>
      `  Removed your work: ${namesOf(loss.lost, this.#root)}. To put it back: ${commandFor(loss, history, this.#root)}`;
    return capped(losses.map(lineOf), LIMITS.undoListed, "call");
  }

  /** What the agent has yet to learn of the restores after `since`, whether they were made here or by the command. */
  takeNews(since: number = this.#toldUntil): string | undefined {
    const steps = this.#store.history(since + 1);
    this.#toldUntil = Math.max(this.#toldUntil, steps.at(-1)?.at ?? 0);
    const restores = steps.filter(({ kind, changes }) => kind !== "call" && changes.length > 0);
    return restores.map((step) => agentNote(step, this.#root)).join("\n") || undefined;
  }
}

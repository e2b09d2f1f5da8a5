import { get } from "./api.js";
import { byId, counted, inputById } from "./dom.js";
import { place, remember } from "./place.js";

const SETTLE_MS = 120;

/** The thresholds that the user has moved, and the decisions that this would change. */
export class WhatIf {
  moved = new Map(
    [...place].filter(([name]) => name.startsWith("modules.")).map(([path, value]) => [path, Number(value)]),
  );
  changed = new Map();
  undetermined = new Set();
  #running;
  #stale = false;
  #timer;
  #onResult;

  constructor(onResult) {
    this.#onResult = onResult;
    byId("what-if").hidden = this.moved.size === 0;
  }

  move({ path, value: logged }, value) {
    if (value === logged) this.moved.delete(path);
    else this.moved.set(path, value);
    remember({ [path]: this.moved.get(path) });
    this.#restart();
  }

  reset() {
    for (const path of this.moved.keys()) remember({ [path]: undefined });
    this.moved.clear();
    this.#restart();
  }

  /** For new decisions. A run that is under way finishes first, or a busy session would never let one finish. */
  refresh() {
    if (this.#running) this.#stale = true;
    else if (this.moved.size > 0) void this.#run(new AbortController());
  }

  #restart() {
    const running = new AbortController();
    clearTimeout(this.#timer);
    this.#running?.abort();
    this.#running = undefined;
    byId("what-if").hidden = this.moved.size === 0;
    if (this.moved.size === 0) {
      inputById("only-changed").checked = false;
      this.#take({ changed: [], undetermined: [] });
      return;
    }
    byId("what-if-summary").textContent = "Deciding again…";
    this.#running = running;
    this.#timer = setTimeout(() => this.#run(running), SETTLE_MS);
  }

  async #run(running) {
    this.#running = running;
    this.#stale = false;
    const result = await get("what-if", [...this.moved], running.signal).catch((error) => error);
    if (running.signal.aborted) return;
    this.#running = undefined;
    if (result instanceof Error) {
      byId("what-if-summary").textContent = `The what-if failed: ${result.message}`;
      return;
    }
    const { changed, undetermined, decided, overrides } = result;
    const unknown =
      undetermined.length > 0 ? ` The log cannot tell for ${undetermined.length.toLocaleString("en")}.` : "";
    byId("what-if-summary").textContent =
      `${changed.length.toLocaleString("en")} of ${counted(decided, "decision")} would change.${unknown}`;
    byId("what-if-config").textContent = JSON.stringify(overrides, null, 1).replace(/\s+/g, " ");
    this.#take(result);
    if (this.#stale) this.refresh();
  }

  #take({ changed, undetermined }) {
    this.changed = new Map(changed.map((after) => [after.id, after]));
    this.undetermined = new Set(undetermined);
    this.#onResult();
  }
}

import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import * as v from "valibot";
import { accessOf } from "../src/host/calls.ts";
import { sentSoFar } from "./binding.ts";
import { notify } from "./display.ts";
import { latestEntry } from "./entries.ts";

const ENTRY = "jev-loadout";
const STAYS_NARROW =
  "edit and write stay put away, because the model's thinking is bound to its tools. /jev mend frees them.";
const writes = (tool: string): boolean => accessOf({ tool }) === "write";

const Stored = v.object({ order: v.array(v.string()), removed: v.array(v.pipe(v.string(), v.check(writes))) });

/** The read-only loadout. Pi keeps the active tools across a resume, so what was put away is kept in the session too. */
export class Loadout {
  readonly #pi: ExtensionAPI;
  #stored: v.InferOutput<typeof Stored> | undefined;

  constructor(pi: ExtensionAPI) {
    this.#pi = pi;
  }

  narrow(): void {
    const order = this.#pi.getActiveTools();
    const removed = order.filter(writes);
    if (removed.length === 0) return;
    this.#stored = { order, removed };
    this.#pi.appendEntry(ENTRY, this.#stored);
    this.#pi.setActiveTools(order.filter((tool) => !removed.includes(tool)));
  }

  /** Puts the tools back in their old order, since the order is part of the cached prompt. */
  restore(ctx: ExtensionContext): void {
    if (!this.#stored) return;
    if (this.#stored.removed.every((tool) => this.#pi.getActiveTools().includes(tool))) {
      this.#stored = undefined;
      return;
    }
    if (sentSoFar(ctx, "tools").isFixed) {
      notify(ctx, { level: "warning", text: STAYS_NARROW });
      return;
    }
    const { order, removed } = this.#stored;
    const active = this.#pi.getActiveTools();
    this.#stored = undefined;
    this.#pi.setActiveTools([
      ...new Set([...order.filter((tool) => active.includes(tool) || removed.includes(tool)), ...active]),
    ]);
  }

  /** Restores what this branch's last prompt put away, if Pi has brought that state back. */
  recover(ctx: ExtensionContext): void {
    const branch = ctx.sessionManager.getBranch();
    const prompts = branch.flatMap((entry, index) =>
      entry.type === "message" && entry.message.role === "user" ? [index] : [],
    );
    const stored = latestEntry(branch.slice(prompts.at(-2) ?? 0), ENTRY);
    if (v.is(Stored, stored)) this.#stored = stored;
    this.restore(ctx);
  }
}

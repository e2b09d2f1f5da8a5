import * as v from "valibot";
import { accessOf } from "../src/host/calls.ts";
import { sentSoFar } from "./binding.ts";
import { latestEntry } from "./entries.ts";
import { isPrompt } from "./messages.ts";
import type { Session } from "./session.ts";

const ENTRY = "jev-loadout";
const STAYS_NARROW =
  "edit and write stay put away, because the model's thinking is bound to its tools. /jev mend frees them.";
const writes = (tool: string): boolean => accessOf({ tool }) === "write";

const WritingTool = v.pipe(v.string(), v.check(writes));
const Stored = v.object({ order: v.array(v.string()), removed: v.array(WritingTool) });

/** The read-only loadout. Pi keeps the active tools across a resume, so what was put away is kept in the session too. */
export class Loadout {
  readonly #session: Session;
  #stored: v.InferOutput<typeof Stored> | undefined;

  constructor(session: Session) {
    this.#session = session;
  }

  narrow(): void {
    const { pi } = this.#session;
    const order = pi.getActiveTools();
    if (!order.some(writes)) return;
    this.#stored = { order, removed: order.filter(writes) };
    pi.appendEntry(ENTRY, this.#stored);
    pi.setActiveTools(order.filter((tool) => !writes(tool)));
  }

  /** Puts the tools back in their old order, since the order is part of the cached prompt. */
  restore(): void {
    if (!this.#stored) return;
    const { pi, ctx, runtime } = this.#session;
    const { order, removed } = this.#stored;
    const active = pi.getActiveTools();
    const missing = removed.filter((tool) => !active.includes(tool));
    if (missing.length > 0) {
      if (sentSoFar(ctx, "tools").isFixed) return void runtime.bus.warn(STAYS_NARROW);
      const known = order.filter((tool) => active.includes(tool) || missing.includes(tool));
      runtime.stream.log("restore-tools", "router");
      pi.setActiveTools([...new Set([...known, ...active])]);
    }
    this.#stored = undefined;
  }

  /** Restores what this branch's last prompt put away, if Pi has brought that state back. */
  recover(): void {
    const branch = this.#session.ctx.sessionManager.getBranch();
    const prompts = branch.flatMap((entry, index) => (isPrompt(entry) ? [index] : []));
    const stored = latestEntry(branch.slice(prompts.at(-2) ?? 0), ENTRY);
    if (v.is(Stored, stored)) this.#stored = stored;
    this.restore();
  }
}

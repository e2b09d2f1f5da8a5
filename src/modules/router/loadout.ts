// The read-only loadout: when the tools that write are put away, and when they come back.
import * as v from "valibot";
import { accessOf } from "../../host/calls.ts";
import { isOfLaterFormat, type SessionEntry } from "../../store/session-entries.ts";
import type { Services } from "../services.ts";
import { type Action, actionOf, type Handlers } from "../stream.ts";

/** Pi keeps the active tools across a resume, so what was put away is kept in the session too. */
const ENTRY = "jev-loadout";
const STAYS_NARROW =
  "edit and write stay put away, because the model's thinking is bound to its tools. /jev mend frees them.";
const writes = (tool: string): boolean => accessOf({ tool }) === "write";

const WritingTool = v.pipe(v.string(), v.check(writes));
const Stored = v.object({ order: v.array(v.string()), removed: v.array(WritingTool) });
type Stored = v.InferOutput<typeof Stored>;

/** What a branch's last prompt put away. That is stored just before the prompt itself. */
function storedIn(branch: readonly SessionEntry[]): Stored | undefined {
  const prompts = branch.flatMap(({ kind }, index) => (kind === "user" ? [index] : []));
  const records = branch.slice(prompts.at(-2) ?? 0).filter((entry) => entry.kind === "custom");
  const data = records.findLast(({ customType }) => customType === ENTRY)?.data;
  return v.is(Stored, data) && !isOfLaterFormat(data) ? data : undefined;
}

export function followLoadout({ host: { tools }, bus }: Services): Handlers {
  let stored: Stored | undefined;

  function narrow(): Action | undefined {
    const order = tools?.active() ?? [];
    if (!order.some(writes)) return undefined;
    stored = { order, removed: order.filter(writes) };
    const record = { customType: ENTRY, data: stored };
    return { type: "narrow-tools", tools: order.filter((tool) => !writes(tool)), record };
  }

  /** Puts the tools back in their old order, since the order is part of the cached prompt. */
  function restore(): Action | undefined {
    if (!stored || !tools) return undefined;
    const { order, removed } = stored;
    const active = tools.active();
    const missing = removed.filter((tool) => !active.includes(tool));
    if (missing.length > 0 && tools.areFixed()) return void bus.warn(STAYS_NARROW);
    stored = undefined;
    if (missing.length === 0) return undefined;
    const known = order.filter((tool) => active.includes(tool) || missing.includes(tool));
    return { type: "restore-tools", tools: [...new Set([...known, ...active])] };
  }

  return {
    "route.due": (_event, _signal, earlier) => (actionOf(earlier, "route")?.verdict.readOnly ? narrow() : undefined),
    "input.received": restore,
    "run.settled": restore,
    "branch.moved"({ entries }) {
      stored = storedIn(entries) ?? stored;
      return restore();
    },
  };
}

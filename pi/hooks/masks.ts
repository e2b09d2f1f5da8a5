import { GUIDELINE } from "../../src/modules/placeholders/wording.ts";
import { bindingOf, sentSoFar } from "../binding.ts";
import { entriesOfType } from "../entries.ts";
import type { Extension } from "../extension.ts";

const ENTRY = "jev-placeholders";
const NOTE = "jev-masks";

export function hookMasks(extension: Extension): void {
  const { pi } = extension;

  pi.on(
    "session_start",
    extension.guarded((_, { runtime }, ctx) => {
      // Every branch counts, since a branch summary can carry a placeholder from one to another.
      const records = entriesOfType(ctx.sessionManager.getEntries(), ENTRY);
      runtime.ledger.resume(records, (record) => pi.appendEntry(ENTRY, record));
    }),
  );
  pi.on(
    "before_agent_start",
    extension.guarded(({ systemPromptOptions: options }, { runtime, auto }, ctx) => {
      const { isFixed, sections } = sentSoFar(ctx, "prompt");
      const isInPrompt = sections.rules?.includes(GUIDELINE) ?? false;
      // It stays once there are placeholders, so that switching the shield off costs no prompt cache.
      const isNeeded = runtime.restorer.isActive;
      const wouldBind = isFixed || bindingOf(auto.home, "prompt") !== undefined;
      if (wouldBind ? isInPrompt : isNeeded) options.promptGuidelines.push(GUIDELINE);
      if (!wouldBind || isInPrompt || !isNeeded) return undefined;
      // A message changes nothing that came before it, and stays in the session if pi-jev is removed.
      const entries = ctx.sessionManager.buildContextEntries();
      if (entries.some((entry) => entry.type === "custom_message" && entry.customType === NOTE)) return undefined;
      return { message: { customType: NOTE, content: `[pi-jev: ${GUIDELINE}]`, display: false } };
    }),
  );
}

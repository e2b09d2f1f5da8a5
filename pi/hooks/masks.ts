import type { BeforeAgentStartEvent, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { masksAreInUse } from "../../src/modules/placeholders/restoring.ts";
import { GUIDELINE } from "../../src/modules/placeholders/wording.ts";
import { bindingOf, sentSoFar } from "../binding.ts";
import type { Note } from "../extension.ts";
import type { Session } from "../session.ts";

const NOTE = "jev-masks";

/** Tells the model what a placeholder is: in the system prompt, or in a note where that must not change. */
export function explainMasks(
  event: BeforeAgentStartEvent,
  { runtime, auto }: Session,
  ctx: ExtensionContext,
): Note | undefined {
  const { isFixed, sections } = sentSoFar(ctx, "prompt");
  const isInPrompt = sections.rules?.includes(GUIDELINE) ?? false;
  // It stays once there are placeholders, so that switching the shield off costs no prompt cache.
  const isNeeded = masksAreInUse(runtime);
  const wouldBind = isFixed || bindingOf(auto.home, "prompt") !== undefined;
  if (wouldBind ? isInPrompt : isNeeded) event.systemPromptOptions.promptGuidelines.push(GUIDELINE);
  if (!wouldBind || isInPrompt || !isNeeded) return undefined;
  // A message changes nothing that came before it, and stays in the session if pi-jev is removed.
  const entries = ctx.sessionManager.buildContextEntries();
  if (entries.some((entry) => entry.type === "custom_message" && entry.customType === NOTE)) return undefined;
  return { customType: NOTE, content: `[pi-jev: ${GUIDELINE}]`, display: false };
}

import type { Services } from "../services.ts";
import type { Handlers } from "../stream.ts";
import { masksAreInUse } from "./restoring.ts";
import { GUIDELINE } from "./wording.ts";

const NOTE = { customType: "jev-masks", content: `[pi-jev: ${GUIDELINE}]`, display: false };

/** Tells the model what a placeholder is: in the system prompt, or in a note where that must not change. */
export function explainMasks(services: Services): Handlers {
  return {
    "guidelines.due"({ sent, isFixed, hasNote }) {
      // It stays once there are placeholders, so that switching the shield off costs no prompt cache.
      const isNeeded = masksAreInUse(services);
      if (isFixed ? sent.includes(GUIDELINE) : isNeeded) return { type: "add-guideline", text: GUIDELINE };
      // A message changes nothing that came before it, and stays in the session if pi-jev is removed.
      return isNeeded && !hasNote(NOTE.customType) ? { type: "add-note", note: NOTE } : undefined;
    },
  };
}

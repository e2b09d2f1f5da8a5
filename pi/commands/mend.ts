import type { SessionManager } from "@earendil-works/pi-coding-agent";
import { counted } from "../../src/events/text.ts";
import { MENDED } from "../../src/policy/binding.ts";
import { hasSignedThinking } from "../binding.ts";
import type { Subcommand } from "./subcommand.ts";

export const mend: Subcommand = {
  name: "mend",
  usage: "",
  about: "go on when the provider refuses earlier thinking",
  async run({ ctx, pi, session: { runtime } }) {
    await ctx.waitForIdle();
    // Pi takes an edit from an extension only at the end of a turn, and in such a session no turn succeeds.
    const session = ctx.sessionManager as SessionManager;
    const replies = session
      .buildSessionProjection()
      .entries.flatMap(({ sourceEntry: { id }, messages }) =>
        messages.filter(hasSignedThinking).map((reply) => ({ id, reply })),
      );
    if (replies.length === 0) return ["The context holds no thinking, so there is nothing to mend."];
    runtime.stream.log("edit-context", "user");
    for (const { id, reply } of replies) {
      const content = reply.content.filter(({ type }) => type !== "thinking");
      session.appendContextEdit(id, content.length > 0 ? { content } : null);
    }
    pi.appendEntry(MENDED, { replies: replies.length });
    return [
      `Took the thinking of ${counted(replies.length, "reply", "replies")} out of the model's context. Their text and calls stay.`,
      "The session file still has it all. If you are removing pi-jev, do so before the next prompt.",
    ];
  },
};

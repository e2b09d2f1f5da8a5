import type { ExtensionContext, SessionStartEvent } from "@earendil-works/pi-coding-agent";
import { DEFAULT_PRESET } from "../../src/policy/config.ts";
import { entryOf } from "../../src/store/session-entries.ts";
import { announce, notify } from "../display.ts";
import type { Extension } from "../extension.ts";
import { askFirstQuestion } from "../first-question.ts";
import { firstRunNotice } from "../first-run.ts";
import { textOf } from "../messages.ts";
import { hearPrompt, recallOrders } from "../orders.ts";
import { Session } from "../session.ts";
import { SessionRules } from "../session-rules.ts";
import { Settings } from "../settings.ts";

const LAPSED = "the /jev changes of the last session do not hold in this one. Add --save to a change to keep it.";

/** Long enough for Pi to draw its screen, and shorter than a model takes to make its first call. */
const WARM_AFTER_MS = 250;

/** Finds the user's orders, the latest request and the latest reply again, after a resume or a move in the tree. */
function recall({ runtime }: Session, ctx: ExtensionContext): void {
  const { conversation } = runtime;
  recallOrders(runtime, ctx);
  const messages = ctx.sessionManager.getBranch().flatMap((entry) => (entry.type === "message" ? [entry.message] : []));
  conversation.noteRequest(textOf(messages.findLast((message) => message.role === "user")?.content ?? ""));
  conversation.lastReply = textOf(messages.findLast((message) => message.role === "assistant")?.content ?? "");
}

/** The notice says what is enforced, so it waits for the answer. Pi shows only the last of two notices in a row. */
async function greet(session: Session, ctx: ExtensionContext): Promise<void> {
  const { runtime } = session;
  const saved = await askFirstQuestion(session, ctx);
  runtime.scheduler.later(async () => {
    const { policy, layers } = session.settings.loaded;
    const isNamed = [policy?.floor.layer, ...Object.values(layers)].some((layer) => layer?.preset);
    const text = [await firstRunNotice(runtime, !saved && !isNamed && runtime.config.preset === DEFAULT_PRESET), saved]
      .filter(Boolean)
      .join("\n");
    if (text) notify(ctx, { level: "info", text });
  });
}

export function hookLifecycle(extension: Extension, policyFile?: string): void {
  const { pi } = extension;

  let warming: NodeJS.Timeout | undefined;

  const close = async (): Promise<void> => {
    clearTimeout(warming);
    const { session } = extension;
    extension.session = undefined;
    await session?.runtime.close();
    await session?.exporter?.close();
  };

  const open = async ({ reason }: SessionStartEvent, ctx: ExtensionContext): Promise<void> => {
    await close();
    const settings = new Settings(pi, ctx, reason, policyFile);
    const { errors, warnings, loosened } = settings.loaded;
    for (const text of errors) notify(ctx, { level: "error", text });
    for (const text of warnings) notify(ctx, { level: "warning", text });
    if (loosened) announce(ctx, { level: "warning", text: loosened });
    const rules = new SessionRules(pi, ctx, reason === "fork");
    if (settings.lapsed || rules.lapsed) notify(ctx, { level: "warning", text: LAPSED });
    extension.unstarted = settings.config;
    const session = new Session(pi, ctx, settings, rules);
    extension.session = session;
    extension.unstarted = undefined;
    const { runtime, statusLine } = session;
    recall(session, ctx);
    // Every branch counts, since the summary of one can carry its text into another.
    runtime.origin.restore(ctx.sessionManager.getEntries().map(entryOf));
    runtime.scheduler.later(async () => {
      await statusLine.refresh();
      await runtime.sweep();
    });
    // No hook and no shutdown waits for the answer.
    greet(session, ctx).catch((error) => notify(ctx, { level: "error", text: error.message }));
    warming = setTimeout(() => runtime.scheduler.later(() => runtime.warm()), WARM_AFTER_MS).unref();
  };

  pi.on("session_start", (event, ctx) =>
    open(event, ctx).catch((error) => notify(ctx, { level: "error", text: `could not start: ${error}` })),
  );
  pi.on("session_shutdown", extension.guarded(close));
  pi.on(
    "session_tree",
    extension.guarded((_, session, ctx) => recall(session, ctx)),
  );
  pi.on(
    "agent_start",
    extension.guarded((_, { runtime, statusLine }) => runtime.scheduler.later(() => statusLine.refresh())),
  );
  // A follow-up typed during a run has no `before_agent_start`, but every request is a message.
  pi.on(
    "message_end",
    extension.guarded(({ message }, { runtime }) => {
      if (message.role !== "user") return;
      runtime.conversation.noteRequest(textOf(message.content));
      hearPrompt(runtime, textOf(message.content));
      runtime.origin.notePrompt(textOf(message.content));
    }),
  );
}

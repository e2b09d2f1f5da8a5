// Pi's hooks, in the order of a session. Each has one handler, which translates for the stream and for Pi.
import type {
  BeforeAgentStartEvent,
  ContextEvent,
  ExtensionContext,
  ModelSelectEvent,
  SessionShutdownEvent,
  SessionStartEvent,
} from "@earendil-works/pi-coding-agent";
import type { SessionEvent } from "../../src/modules/stream.ts";
import { publishSelection, reviewSelection } from "../auto-model.ts";
import { notify } from "../display.ts";
import type { Extension, Step } from "../extension.ts";
import { publishAndSetTools } from "../loadout.ts";
import { calls, results } from "./calls.ts";
import { closeViewer } from "./inspector.ts";
import { keepLabels } from "./labels.ts";
import { closeSession, openSession, publishBranch, publishTools } from "./lifecycle.ts";
import { inBranchSummary, inCompaction, inRequest, inSystemPrompt } from "./non-tool-text.ts";
import { NOTE_STEPS } from "./prompts.ts";
import { beforeSettling, endMessage, startTurn, updateMessage } from "./turns.ts";
import { noteFork, offerAfterMove, startUndo } from "./undo.ts";

export type Hook = (event: never, ctx: ExtensionContext) => unknown;

function publish(event: SessionEvent): Step {
  return (_, session) => publishAndSetTools(event, session);
}

/** The entry adds the selections that came before the session had started. */
type Started = SessionStartEvent & { selections?: ModelSelectEvent[] };

const startRouter: Step<Started> = async ({ selections = [] }, session) => {
  for (const selection of selections) await publishSelection(selection, session);
  await reviewSelection(session);
};
const restartContext: Step = (_, { context }) => context.restart();
const offerTools: Step = (_, { tools }) => tools.offerAfresh();
const describeTools: Step<BeforeAgentStartEvent> = (event, { tools }) => tools.describe(event);

export function hooksOf(extension: Extension): Readonly<Record<string, Hook>> {
  const start = extension.inOrder(startRouter, startUndo, restartContext, keepLabels, offerTools);
  return {
    async session_start(event: Started, ctx) {
      await openSession(extension, event, ctx).catch((error) =>
        notify(ctx, { level: "error", text: `could not start: ${error}` }),
      );
      await start(event, ctx);
    },
    model_select: extension.inOrder(publishSelection),
    input: extension.inOrder(publish({ type: "input.received" })),
    async before_agent_start(event: BeforeAgentStartEvent, ctx) {
      const notes = [];
      for (const step of NOTE_STEPS) notes.push(await extension.safely(step)(event, ctx));
      await extension.guarded(inSystemPrompt)(event, ctx);
      await extension.safely(describeTools)(event, ctx);
      return notes;
    },
    agent_start: extension.inOrder(publishTools),
    turn_start: extension.inOrder(startTurn),
    context: extension.guarded(inRequest),
    context_with_system: extension.safely((event: ContextEvent, { context }, ctx) =>
      context.beforeRequest(event, ctx.signal),
    ),
    message_update: extension.inOrder(updateMessage),
    message_end: extension.inOrder(endMessage),
    tool_call: extension.guarded(calls),
    tool_result: extension.guarded(results),
    // Unlike `tool_result`, this also comes for a call that a later extension blocks.
    tool_execution_end: extension.inOrder<{ toolCallId: string }>(({ toolCallId }, { runtime }) =>
      runtime.stream.publish({ type: "call.ended", toolCallId }),
    ),
    agent_end: extension.inOrder(publish({ type: "run.ended" }), (_, { context }) => context.catchUp()),
    agent_before_settle: extension.safely(beforeSettling),
    agent_settled: extension.inOrder(publish({ type: "run.settled" })),
    session_before_compact: extension.guarded(inCompaction),
    session_before_tree: extension.guarded(inBranchSummary),
    session_tree: extension.inOrder(publishBranch, offerAfterMove, restartContext, offerTools),
    session_before_fork: extension.inOrder(noteFork),
    async session_shutdown(event: SessionShutdownEvent, ctx) {
      await extension.inOrder(() => closeSession(extension, event.reason))(event, ctx);
      await closeViewer(extension.pi, event.reason);
    },
  };
}

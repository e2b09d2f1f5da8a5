// Pi's hooks, in the order of a session. Each has one handler, which translates for the stream and for Pi.
import type {
  BeforeAgentStartEvent,
  ContextEvent,
  ExtensionContext,
  ModelSelectEvent,
  SessionShutdownEvent,
} from "@earendil-works/pi-coding-agent";
import type { SessionEvent } from "../../src/modules/stream.ts";
import { notify } from "../display.ts";
import type { Extension, Note, Step } from "../extension.ts";
import { calls, results } from "./calls.ts";
import { closeViewer } from "./inspector.ts";
import { keepLabels } from "./labels.ts";
import { closeSession, openSession, publishBranch, publishTools } from "./lifecycle.ts";
import { explainMasks } from "./masks.ts";
import { inBranchSummary, inCompaction, inRequest, inSystemPrompt } from "./non-tool-text.ts";
import { routePrompt, type Started, startRouter } from "./router.ts";
import { beforeSettling, endMessage, startTurn, updateMessage } from "./turns.ts";
import { noteFork, offerAfterMove, startUndo, tellOfRestores } from "./undo.ts";

export type Hook = (event: never, ctx: ExtensionContext) => unknown;

function publish(event: SessionEvent): Step {
  return (_, { runtime }) => runtime.stream.publish(event);
}

export function hooksOf(extension: Extension): Readonly<Record<string, Hook>> {
  const { loadout, tools } = extension;
  const restoreLoadout: Step = (_event, _session, ctx) => loadout.restore(ctx);
  const recoverLoadout: Step = (_event, _session, ctx) => loadout.recover(ctx);
  const restartContext: Step = (_, { context }, ctx) => context.restart(ctx);
  const offerTools: Step = (_, session, ctx) => tools.offerAfresh(session, ctx);
  const describeTools: Step<BeforeAgentStartEvent> = (event, session, ctx) => tools.describe(event, session, ctx);

  const start = extension.inOrder<Started>(
    recoverLoadout,
    startRouter,
    startUndo,
    restartContext,
    keepLabels,
    offerTools,
  );
  const notesOnPrompt: Step<BeforeAgentStartEvent, Note | undefined>[] = [
    (event, session, ctx) => routePrompt(event, session, ctx, loadout),
    explainMasks,
    tellOfRestores,
  ];

  return {
    async session_start(event, ctx) {
      await openSession(extension, event, ctx).catch((error) =>
        notify(ctx, { level: "error", text: `could not start: ${error}` }),
      );
      await start(event, ctx);
    },
    model_select: extension.inOrder<ModelSelectEvent>(({ model, previousModel }, { auto }) =>
      auto.selected(model, previousModel),
    ),
    input: extension.inOrder(restoreLoadout),
    async before_agent_start(event: BeforeAgentStartEvent, ctx) {
      const notes: Note[] = [];
      for (const step of notesOnPrompt) {
        const note = await extension.safely(step)(event, ctx);
        if (!note) continue;
        extension.session?.runtime.stream.log("add-note", note.customType);
        notes.push(note);
      }
      await extension.guarded(inSystemPrompt)(event, ctx);
      await extension.safely(describeTools)(event, ctx);
      return notes;
    },
    agent_start: extension.inOrder(publishTools),
    turn_start: extension.inOrder(startTurn),
    context: extension.guarded(inRequest),
    context_with_system: extension.safely((event: ContextEvent, { context }, ctx) => context.beforeRequest(event, ctx)),
    message_update: extension.inOrder(updateMessage),
    message_end: extension.inOrder(endMessage),
    tool_call: extension.guarded(calls),
    tool_result: extension.guarded(results),
    // Unlike `tool_result`, this also comes for a call that a later extension blocks.
    tool_execution_end: extension.inOrder<{ toolCallId: string }>(({ toolCallId }, { runtime }) =>
      runtime.stream.publish({ type: "call.ended", toolCallId }),
    ),
    agent_end: extension.inOrder(publish({ type: "run.ended" }), (_, { context }, ctx) => context.catchUp(ctx)),
    agent_before_settle: extension.safely(beforeSettling),
    agent_settled: extension.inOrder(restoreLoadout, publish({ type: "run.settled" })),
    session_before_compact: extension.guarded(inCompaction),
    session_before_tree: extension.guarded(inBranchSummary),
    session_tree: extension.inOrder(publishBranch, recoverLoadout, offerAfterMove, restartContext, offerTools),
    session_before_fork: extension.inOrder(noteFork),
    async session_shutdown(event: SessionShutdownEvent, ctx) {
      await extension.inOrder(() => closeSession(extension, event.reason))(event, ctx);
      await closeViewer(extension.pi, event.reason);
    },
  };
}

// One tool call, from the model's reply to its end. The gate judges it as the model wrote it. Its values go in only
// then, and undo saves what it will really change.
import { assign, emit, setup } from "xstate";
import type { CallEvent, CallTask } from "../../events/flows.ts";
import type { Config } from "../../policy/config.ts";
import { type Machine, taken } from "../machine.ts";

interface Context {
  isNested: boolean;
  awaitsCapture: boolean;
  changesFiles: boolean;
  isStopped: boolean;
  /** A dialog has been open since undo last looked at the files. */
  hadDialog: boolean;
}

const task = (type: CallTask["type"]) => emit<Context, CallEvent, undefined, CallEvent, CallTask>({ type });

const ends = [{ guard: "othersAreRunning", target: "leftToTheLast" }, { target: "comparing" }] as const;

const chart = setup({
  types: {} as { context: Context; events: CallEvent; emitted: CallTask; input: Config },
  guards: {
    needsAnswers: ({ event }) => taken(event, "call.written").needsAnswers,
    groundsAreUnchanged: ({ event }) => taken(event, "grounds.checked").unchanged,
    gateStops: ({ event }) => taken(event, "call.judged").stopped,
    // Pi starts no call of a message until all have passed its hooks, and the user can edit while a dialog is open.
    filesMayHaveChanged: ({ context }) => context.hadDialog && !context.isNested,
    awaitsCapture: ({ context }) => context.awaitsCapture && !context.isStopped,
    undoRefused: ({ context }) => context.isStopped && context.changesFiles,
    isStopped: ({ context }) => context.isStopped,
    changesFiles: ({ context }) => context.changesFiles,
    othersAreRunning: ({ event }) => taken(event, "call.ended").othersRunning > 0,
  },
  actions: {
    noteProposal: assign(({ event }) => {
      const { nested, undoIsLive } = taken(event, "call.proposed");
      return { isNested: nested, awaitsCapture: undoIsLive };
    }),
    noteTurn: assign(({ context, event }) => {
      const { stopped, asked } = taken(event, "call.judged", "values.restored", "files.captured");
      return { isStopped: stopped, hadDialog: context.hadDialog || asked };
    }),
    noteChanges: assign(({ event }) => ({ changesFiles: taken(event, "values.restored").changesFiles })),
    noteCapture: assign({ awaitsCapture: false }),
    noteRecapture: assign({ hadDialog: false }),
    judgeAhead: task("judge.ahead"),
    checkGrounds: task("check.grounds"),
    releaseHeld: task("release.held"),
    dropHeld: task("drop.held"),
    judge: task("judge"),
    restoreValues: task("restore.values"),
    capture: task("capture.files"),
    recapture: task("recapture.files"),
    compare: task("compare.files"),
  },
}).createMachine({
  id: "call",
  context: { isNested: false, awaitsCapture: false, changesFiles: false, isStopped: false, hadDialog: false },
  initial: "idle",
  states: {
    idle: {
      on: {
        "call.written": [{ guard: "needsAnswers", target: "held", actions: "judgeAhead" }, { target: "written" }],
        "call.proposed": { target: "judging", actions: ["noteProposal", "judge"] },
      },
    },
    written: {
      on: {
        "call.proposed": { target: "judging", actions: ["noteProposal", "judge"] },
        "call.ended": "dropped",
      },
    },
    held: {
      on: {
        "call.proposed": { target: "checkingGrounds", actions: "noteProposal" },
        "call.ended": { target: "dropped", actions: "dropHeld" },
      },
    },
    checkingGrounds: {
      entry: "checkGrounds",
      on: {
        "grounds.checked": [
          { guard: "groundsAreUnchanged", target: "judging", actions: "releaseHeld" },
          { target: "judging", actions: ["dropHeld", "judge"] },
        ],
      },
    },
    judging: {
      on: {
        "call.judged": [
          { guard: "gateStops", target: "checked", actions: "noteTurn" },
          { target: "restoringValues", actions: "noteTurn" },
        ],
      },
    },
    restoringValues: {
      entry: "restoreValues",
      on: { "values.restored": { target: "checked", actions: ["noteTurn", "noteChanges"] } },
    },
    checked: {
      always: [
        { guard: "filesMayHaveChanged", target: "recapturing" },
        { guard: "awaitsCapture", target: "capturing" },
        { guard: "undoRefused", target: "refused" },
        { guard: "isStopped", target: "stopped" },
        { guard: "changesFiles", target: "running" },
        { target: "cleared" },
      ],
    },
    recapturing: {
      entry: "recapture",
      on: { "files.recaptured": { target: "checked", actions: "noteRecapture" } },
    },
    capturing: {
      entry: "capture",
      on: { "files.captured": { target: "checked", actions: ["noteTurn", "noteCapture"] } },
    },
    running: { on: { "call.ended": ends } },
    refused: { on: { "call.ended": ends } },
    comparing: { entry: "compare", on: { "files.compared": "compared" } },
    compared: { type: "final" },
    leftToTheLast: { type: "final" },
    cleared: { type: "final" },
    stopped: { type: "final" },
    dropped: { type: "final" },
  },
});

export const callMachine: Machine<CallEvent, CallTask> = { name: "call", chart, lives: "subject" };

import { expect, test } from "vitest";
import { given, uncovered } from "../support/charts.ts";

const about = { toolCallId: "c", tool: "bash", nested: false };
const proposed = (more = {}) => ({ type: "call.proposed", ...about, undoIsLive: true, ...more });
const turn = (type: string, more = {}) => ({ type, stopped: false, asked: false, ...more });
const judged = (more = {}) => turn("call.judged", more);
const restored = (more = {}) => turn("values.restored", { changesFiles: true, ...more });
const captured = (more = {}) => turn("files.captured", more);
const ended = (othersRunning = 0) => ({ type: "call.ended", othersRunning });
const written = { type: "call.written", ...about, needsAnswers: true };
const arrived = (shield: string, trim: string, encloses = false) => ({
  type: "result.arrived",
  ...about,
  shield,
  trim,
  encloses,
});

const tasksAfter = (machine: string, ...events) =>
  given(machine, {})
    .when(...events)
    .effects.map(({ type }) => type);

test.each([
  ["the gate comes first", [proposed()], ["judge"]],
  ["values go in once it is judged", [proposed(), judged()], ["restore.values"]],
  ["undo saves for the call that will really run", [proposed(), judged(), restored()], ["capture.files"]],
  ["a stopped call gets no values and no capture", [proposed(), judged({ stopped: true })], []],
  [
    "files are looked at again after a dialog",
    [proposed(), judged({ stopped: true, asked: true })],
    ["recapture.files"],
  ],
  ["but not while a script is running", [proposed({ nested: true }), judged({ stopped: true, asked: true })], []],
  ["the last call to end compares", [proposed(), judged(), restored(), captured(), ended()], ["compare.files"]],
  ["and no other does", [proposed(), judged(), restored(), captured(), ended(1)], []],
  [
    "a held verdict is used on the same grounds",
    [written, proposed(), { type: "grounds.checked", unchanged: true }],
    ["release.held"],
  ],
  ["and on no others", [written, proposed(), { type: "grounds.checked", unchanged: false }], ["drop.held", "judge"]],
  ["nor for a call that never comes", [written, ended()], ["drop.held"]],
])("a call: %s", (_, events, tasks) => expect(tasksAfter("call", ...events)).toEqual(tasks));

test.each([
  ["in shadow it is delivered at once", [arrived("shadow", "shadow")], ["run.shield", "run.trim", "deliver"]],
  [
    "it waits for a live shield, and not for a trim in shadow",
    [arrived("live", "shadow"), { type: "result.shielded" }],
    ["deliver"],
  ],
  ["it waits for both when both are live", [arrived("live", "live"), { type: "result.shielded" }], []],
  ["a script's result waits for those inside it", [arrived("live", "live", true)], ["await.inner"]],
  ["a live trim does not wait for a shield in shadow", [arrived("shadow", "live", true)], ["await.inner", "run.trim"]],
])("a result: %s", (_, events, tasks) => expect(tasksAfter("result", ...events).sort()).toEqual(tasks.sort()));

test("every transition of the two charts can fire", () => {
  const turns = [{}, { stopped: true }, { asked: true }];
  const ofCall = [
    ...[written, { ...written, needsAnswers: false }, proposed(), proposed({ undoIsLive: false })],
    ...[true, false].map((unchanged) => ({ type: "grounds.checked", unchanged })),
    ...turns.flatMap((more) => [judged(more), restored(more), captured(more)]),
    ...[restored({ changesFiles: false }), { type: "files.recaptured" }, { type: "files.compared" }, ended(), ended(1)],
  ];
  const modes = ["off", "shadow", "live"];
  const ofResult = [
    ...modes.flatMap((shield) => modes.flatMap((trim) => [arrived(shield, trim), arrived(shield, trim, true)])),
    ...["inner.screened", "result.shielded", "result.trimmed"].map((type) => ({ type })),
  ];
  expect([uncovered("call", [{}], ofCall), uncovered("result", [{}], ofResult)]).toEqual([[], []]);
});

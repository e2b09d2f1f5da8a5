// What Pi's hooks publish, for a runtime without Pi.
import type { Decision } from "../../src/events/steps.ts";
import { actionOf } from "../../src/modules/stream.ts";

/** Takes a call up to where it would run. Gives the reason if it is stopped, or its input if values went in. */
export async function propose(runtime, call, signal?: AbortSignal) {
  const actions = await runtime.stream.publish({ type: "call.proposed", call }, signal);
  return { stop: actionOf(actions, "block")?.reason, input: actionOf(actions, "rewrite-input")?.input };
}

/** The same, with the gate's verdict on it if that is live. */
export async function proposeAndHear(runtime, call, signal?: AbortSignal) {
  let decision: Decision | undefined;
  const stopListening = runtime.bus.on("decided", (each) => {
    const { module, live, dropped } = each.verdict;
    if (module === "gate" && live && !dropped && each.opening.toolCallId === call.toolCallId) decision = each;
  });
  const proposed = await propose(runtime, call, signal);
  stopListening();
  return { ...proposed, verdict: decision?.verdict, opening: decision?.opening };
}

export const write = (runtime, calls, signal?: AbortSignal) =>
  runtime.stream.publish({ type: "calls.written", calls }, signal);

export const endCall = (runtime, toolCallId: string) => runtime.stream.publish({ type: "call.ended", toolCallId });

/** Settles when the user has been told of all that the calls have lost. */
export const endRun = async (runtime) => {
  await runtime.stream.publish({ type: "run.ended" });
  await runtime.stream.publish({ type: "run.settled" });
};

/** A reply and the results of its calls. Gives the watchdog's advice. */
export async function endTurn(runtime, { reply, work }, signal?: AbortSignal) {
  const results = work.map((each, at) => ({
    ...each,
    call: { ...each.call, toolCallId: `${each.call.toolCallId}.${at}` },
  }));
  const calls = results.map(({ call }) => call);
  const actions = await runtime.stream.publish({ type: "reply.ended", text: reply, calls, completed: true }, signal);
  for (const { call, output: text, isError } of results) {
    const { toolCallId } = call;
    actions.push(...(await runtime.stream.publish({ type: "result.delivered", toolCallId, text, isError }, signal)));
    await endCall(runtime, toolCallId);
  }
  return actionOf(actions, "advise")?.text;
}

/** The agent would now stop. Gives the watchdog's advice. */
export async function settle(runtime) {
  return actionOf(await runtime.stream.publish({ type: "run.settling" }), "advise")?.text;
}

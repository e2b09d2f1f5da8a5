import type { Extension } from "../extension.ts";

/** Pi tells of a request before it has serialised and sent it. */
const SENDING_MS = 30;

/** Holds work in shadow back from the user's prompt, or the model's reply, until the next request has left. */
export function hookLull(extension: Extension): void {
  const { pi } = extension;
  pi.on(
    "input",
    extension.guarded((_, { runtime }) => void runtime.scheduler.lull.hold()),
  );
  pi.on(
    "message_end",
    extension.guarded((_, { runtime }) => runtime.scheduler.lull.hold()),
  );
  pi.on(
    "before_provider_request",
    extension.guarded((_, { runtime }) => runtime.scheduler.lull.beginIn(SENDING_MS)),
  );
  pi.on(
    "agent_settled",
    extension.guarded((_, { runtime }) => runtime.scheduler.lull.begin()),
  );
}

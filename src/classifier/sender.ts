import type { Answers } from "../events/answers.ts";
import type { Bus } from "../events/bus.ts";
import { type Failure, isFailure } from "../events/causes.ts";
import type { Usage } from "../events/events.ts";
import type { RequestKind } from "../events/modules.ts";
import type { Secrets } from "../host/secrets.ts";
import { required } from "../machines/machine.ts";
import type { Notes } from "../store/notes.ts";
import { type Bill, sumOf } from "./budget.ts";
import { type Link, systemOneUrl } from "./chain.ts";
import { askChat } from "./chat.ts";
import { askHosted } from "./hosted.ts";
import { askHostedChat } from "./hosted-chat.ts";
import type { Outcome, Reply, Request } from "./provider.ts";
import { post } from "./retry.ts";
import type { Transport } from "./transport.ts";
import { validateReply } from "./validate.ts";

export interface SenderParts {
  bus: Bus;
  notes: Notes;
  secrets: Secrets;
  transport: Transport;
  hasLiveAskers: boolean;
}

/** The reason of its `signal` is the cause: a deadline or an abort. */
interface Outgoing extends Omit<Request, "body" | "onAttempt"> {
  kind: RequestKind;
  live: boolean;
  link: Link;
  bodies: string[];
  /** Receives each piece's answers as they come. */
  arrived: Answers[];
  /** Called when the last piece has left our own queue. */
  onSent(): void;
}

interface Delivery {
  bill: Bill;
  pieces: Answers[];
  model: string | undefined;
  attempts: number;
  /** Set unless every piece was answered. */
  fault: Failure | undefined;
}

/** Asks a provider in the way of its kind. Never rejects. */
async function ask(link: Link, transport: Transport, request: Request): Promise<Outcome> {
  if (link.chat) return askHostedChat(link.chat, request);
  if (link.kind === "pi") return askHosted(required(link.classifier), request);
  if (link.kind !== "systemone") return askChat(link, transport, request);
  const reply = await post(transport, systemOneUrl(link), link, request);
  return isFailure(reply) ? reply : validateReply(reply.json, request.questions);
}

export function costOf({ inputTokens, outputTokens }: Usage, { budget }: { budget: Link["prices"] }): number {
  return (inputTokens * budget.inputPricePerMTok + outputTokens * budget.outputPricePerMTok) / 1e6;
}

function noteModel({ bus, notes, secrets }: SenderParts, link: Link, model: string): void {
  const before = notes.swap(`model-${secrets.hash([link.name, systemOneUrl(link)])}`, model);
  if (before === undefined || before === model) return;
  const text = `${model} now answers for ${link.model}, where ${before} did before. Thresholds may fit it differently: set "model" to pin a version.`;
  bus.publish("notice", { level: "info", text });
}

/** Sends admitted requests to one provider, concurrently, and adds up what they cost. */
export async function deliver(parts: SenderParts, outgoing: Outgoing): Promise<Delivery> {
  const { bus, transport, hasLiveAskers } = parts;
  const { kind, live, link, bodies, arrived, onSent, ...request } = outgoing;
  const { signal } = request;
  const lanes = transport.lanesOf(link);
  const bills: Bill[] = [];
  let attempts = 0;
  const onAttempt = (count: number): void => {
    attempts = Math.max(attempts, count);
  };

  const sendPiece = async (body: string, index: number): Promise<Outcome> => {
    const send = async (): Promise<Outcome> => {
      if (signal.aborted) return { cause: signal.reason };
      if (index === bodies.length - 1) onSent();
      return ask(link, transport, { ...request, body, onAttempt });
    };
    const outcome = await (live ? lanes.live(send) : lanes.shadow(send, hasLiveAskers));
    const paid = isFailure(outcome) ? outcome.paid : outcome;
    if (paid) {
      const { usage, model, costUsd = costOf(usage, { budget: link.prices }) } = paid;
      bills.push({ usage, costUsd, answered: isFailure(outcome) ? 0 : 1 });
      if (kind !== "tool") bus.publish("billed", { ...usage, provider: link.name, model, costUsd, live });
    }
    if (!isFailure(outcome)) arrived.push(outcome.answers);
    else if (signal.aborted) return { cause: signal.reason };
    return outcome;
  };

  const outcomes = await Promise.all(bodies.map(sendPiece));
  const replies = outcomes.filter((outcome) => !isFailure(outcome)) as Reply[];
  const failures = outcomes.filter((outcome) => isFailure(outcome)) as Failure[];
  const failure = failures.find(({ cause }) => cause === "refused") ?? failures[0];
  const model = replies[0]?.model;
  // A tool's call may name another version, which is no change of model.
  if (model && kind !== "tool") noteModel(parts, link, model);
  return {
    bill: sumOf(bills),
    pieces: replies.map((reply) => reply.answers),
    model,
    attempts,
    fault: failure && { cause: failure.cause, ...(failure.detail && { detail: failure.detail }) },
  };
}

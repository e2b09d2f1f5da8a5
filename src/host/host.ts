import type { Question } from "../events/answers.ts";
import type { Usage } from "../events/events.ts";
import type { Environment } from "../policy/environment.ts";
import type { Place } from "../shell/analysis.ts";

export interface ToolCall {
  toolCallId: string;
  tool: string;
  input: Record<string, unknown>;
  /** The call whose script made this one. */
  parentId?: string | undefined;
}

/** A call that needs the user's word. */
export interface Confirmation {
  /** Such as "run this bash call?" */
  question: string;
  call: ToolCall;
  /** Why, in sentences. */
  concern: string;
  /** What "for the session" would cover. Left out, that is not offered. */
  covers?: string;
  /** Whether "always in this project" is offered. */
  mayRemember?: boolean;
}

export interface UserReply {
  choice: "allow" | "allow-rule" | "deny" | "dismissed";
  /** With `allow`: in later sessions of this project too. */
  always?: true;
  /** For the agent, with a denial. */
  message?: string;
}

/** What a tool says of itself, as MCP's annotations do. Nobody has checked it. */
export interface ToolHints {
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  openWorldHint?: boolean;
}

export type HostQuestion =
  | Exclude<Question, { type: "noul" }>
  | { type: "bool"; instructions: string; criteria: { true: string; false: string } };

export interface HostResult {
  model: string;
  answers: Record<string, { type: string; probability?: number }>;
  usage?: { input: number; output: number; cost: { total: number } };
  stopReason: string;
}

export interface HostClassifier {
  /** One attempt, made through `fetch`. */
  classify(
    context: { state: Record<string, unknown>; questions: Record<string, HostQuestion> },
    options: { signal: AbortSignal; fetch: typeof fetch },
  ): Promise<HostResult>;
}

export interface HostResponse {
  status: number;
  headers: Record<string, string | string[] | undefined>;
  /** Undefined when the body is not JSON. */
  json: unknown;
}

export interface ChatResult {
  text: string;
  ending: "whole" | "cut" | "declined";
  usage: Usage;
  costUsd: number;
}

export interface HostChat {
  contextTokens: number;
  /** One attempt. With the status 200, `json` is a `ChatResult`. It rejects if there was no reply. */
  complete(
    prompt: { system: string; user: string },
    options: { signal: AbortSignal; replyTokens: number },
  ): Promise<HostResponse>;
}

export type ModelType = "decision" | "chat";

/** A model that the host reaches with its own login. It has `classifier` or `chat`. */
export interface HostModel {
  baseUrl: string;
  /** To be masked. The host sends it itself. */
  key: string | undefined;
  /** Dollars for a million tokens. */
  cost: { input: number; output: number };
  classifier?: HostClassifier;
  chat?: HostChat;
}

/** What the runtime needs from whatever drives it: Pi, or a reader of recorded sessions. */
export interface Host {
  place: Place;
  env: Environment;
  session: { id: string; file?: string | undefined };
  /** When the session began, and for a fork the file of the session that it came from. */
  began?: { at: number; parent?: string | undefined };
  /** Write no cache, notes or key file. The log still follows `telemetry`. */
  stateless?: boolean;
  /** The key that the user stored with the host, by default TypeSafe's. It is asked for at each call, and may reject. */
  loginKey?(provider?: string): Promise<string | undefined>;
  /** The host's own model named `provider/id`, if it has one that is ready for use. */
  model?(name: string, type?: ModelType): Promise<HostModel | undefined>;
  hintsOf?: (tool: string) => ToolHints | undefined;
  /** The tools that the agent has now, and whether the model's thinking is bound to them. An audit has none. */
  tools?: { active(): string[]; areFixed(): boolean };
  /** Absent when there is nobody to ask. It must settle at once when `signal` aborts. */
  confirm?: ((confirmation: Confirmation, signal?: AbortSignal) => Promise<UserReply>) | undefined;
}

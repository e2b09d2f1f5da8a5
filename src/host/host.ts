import type { Question } from "../events/answers.ts";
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
  baseUrl: string;
  /** To be masked. The host sends it itself. */
  key: string | undefined;
  /** One attempt, made through `fetch`. */
  classify(
    context: { state: Record<string, unknown>; questions: Record<string, HostQuestion> },
    options: { signal: AbortSignal; fetch: typeof fetch },
  ): Promise<HostResult>;
}

/** What the runtime needs from whatever drives it: Pi, or a reader of recorded sessions. */
export interface Host {
  place: Place;
  env: Environment;
  session: { id: string; file?: string | undefined };
  /** Write no cache, notes or key file. The log still follows `telemetry`. */
  stateless?: boolean;
  /** The key that the user stored with the host, by default TypeSafe's. It is asked for at each call, and may reject. */
  loginKey?(provider?: string): Promise<string | undefined>;
  /** The host's own decision model named `provider/id`, if it has one that is ready for use. */
  classifier?(model: string): Promise<HostClassifier | undefined>;
  hintsOf?: (tool: string) => ToolHints | undefined;
  /** Absent when there is nobody to ask. It must settle at once when `signal` aborts. */
  confirm?: ((confirmation: Confirmation, signal?: AbortSignal) => Promise<UserReply>) | undefined;
}

import { isFailure } from "../events/causes.ts";
import type { Endpoint, Outcome, Request } from "./provider.ts";
import { post } from "./retry.ts";
import type { Transport } from "./transport.ts";
import { validateReply } from "./validate.ts";

/** People also write the base with `/v1`, as Pi's catalogue does. */
export function systemOneUrl(baseUrl: string): string {
  return `${baseUrl.replace(/\/+$/, "").replace(/\/v1(\/systemone)?$/, "")}/v1/systemone`;
}

/** One request to `POST /v1/systemone`. Never rejects. */
export async function askSystemOne(transport: Transport, endpoint: Endpoint, request: Request): Promise<Outcome> {
  const reply = await post(transport, systemOneUrl(endpoint.baseUrl), endpoint, request);
  return isFailure(reply) ? reply : { ...validateReply(reply.json, request.questions), attempts: reply.attempts };
}

import * as v from "valibot";
import type { Questions } from "../events/answers.ts";
import type { Failure } from "./provider.ts";

const SchemaErrors = v.object({ detail: v.array(v.object({ loc: v.array(v.unknown()) })) });

/** An error body can quote the state, so only an id of our own is taken from it. */
function rejectedQuestion(body: unknown, questions: Questions): string | undefined {
  if (!v.is(SchemaErrors, body)) return undefined;
  const places = body.detail.filter(({ loc }) => loc[1] === "questions").map(({ loc }) => loc[2]);
  return Object.keys(questions).find((id) => places.includes(id));
}

/** What a status other than 200 means. `body` is undefined when it was not JSON. */
export function failureOf(status: number, body: unknown, questions: Questions): Failure {
  const detail = `HTTP ${status}`;
  if (status === 401) return { cause: "bad-key", detail };
  if (status === 402) return { cause: "no-credit", detail };
  // The service says JSON 403 for a missing key. Its firewall says HTML 403 for content that it dislikes.
  if (status === 403) {
    const aboutKey = /authentication_error/.test(JSON.stringify(body) ?? "");
    return aboutKey ? { cause: "bad-key", detail } : { cause: "refused", detail: `${detail} from its firewall` };
  }
  if (status === 400 || status === 413) {
    const unknownModel = /Unknown model/.test(JSON.stringify(body) ?? "");
    return { cause: "refused", detail: unknownModel ? `${detail}, unknown model` : detail };
  }
  if (status === 422) {
    const id = rejectedQuestion(body, questions);
    return { cause: "bad-question", detail: id ? `${detail}, question ${id}` : detail };
  }
  if (status === 404) return { cause: "outage", detail: `${detail}: check the URL and the model's name` };
  return {
    cause: "outage",
    detail: status >= 300 && status < 400 ? `${detail}, a redirect, which is never followed` : detail,
  };
}

/** How long the server asks us to wait, if it says. */
export function retryAfterMs(headers: Record<string, string | string[] | undefined>): number | undefined {
  const after = String(headers["retry-after"]);
  const waits = [Number(headers["retry-after-ms"]), Number(after) * 1000, Date.parse(after) - Date.now()];
  const wait = waits.find((ms) => !Number.isNaN(ms));
  return wait === undefined ? undefined : Math.max(0, wait);
}

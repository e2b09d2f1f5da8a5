import * as v from "valibot";
import type { Questions } from "../events/answers.ts";
import type { Failure } from "../events/causes.ts";
import { isRecord } from "../policy/layers.ts";

const SchemaErrors = v.object({ detail: v.array(v.object({ loc: v.array(v.unknown()) })) });

/** An error body can quote the state, so only an id of our own is taken from it. */
function rejectedQuestion(body: unknown, questions: Questions): string | undefined {
  if (!v.is(SchemaErrors, body)) return undefined;
  const places = body.detail.filter(({ loc }) => loc[1] === "questions").map(({ loc }) => loc[2]);
  return Object.keys(questions).find((id) => places.includes(id));
}

const errorFields = v.object({ message: v.optional(v.string(), ""), code: v.optional(v.unknown()) });

/** The message and the code of an error, from where each known host puts them. */
function errorIn(body: unknown): v.InferOutput<typeof errorFields> {
  const { error, detail } = isRecord(body) ? body : {};
  const given = error ?? detail ?? body;
  const fields = v.safeParse(errorFields, typeof given === "string" ? { message: given } : given);
  return fields.success ? fields.output : { message: "" };
}

// A message can go on to quote the state, and hostile input must not stop a provider. So these match from its start.
const SPENT_KEY = /^(?:(?:api )?key|spend(?:ing)?|credit|budget|monthly|daily)(?: \w+){0,2} (?:exceeded|reached)/i;
const UNKNOWN_MODEL =
  /^(?:(?:unknown|invalid|no such) model|\S+ is not a valid model|(?:the )?model (?:\S+ )?(?:was |is )?(?:not found|does not exist))/i;

/** What a status other than 200 means. `body` is undefined when it was not JSON. */
export function failureOf(status: number, body: unknown, questions: Questions): Failure {
  const detail = `HTTP ${status}`;
  if (status === 401) return { cause: "bad-key", detail };
  if (status === 402) return { cause: "no-credit", detail };
  const { message, code } = errorIn(body);
  if (status < 500 && (SPENT_KEY.test(message) || code === "insufficient_quota")) return { cause: "key-spent", detail };
  if (status < 500 && (UNKNOWN_MODEL.test(message) || code === "model_not_found"))
    return { cause: "bad-model", detail };
  // The service says JSON 403 for a missing key. Its firewall says HTML 403 for content that it dislikes.
  if (status === 403) {
    const aboutKey = /authentication_error/.test(JSON.stringify(body) ?? "");
    return aboutKey ? { cause: "bad-key", detail } : { cause: "refused", detail: `${detail} from its firewall` };
  }
  if (status === 400 || status === 413) return { cause: "refused", detail };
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

// What the System One service accepts. Each refusal is a status and the body that the service gives with it.
import { gunzipSync, zstdDecompressSync } from "node:zlib";

export type Refusal = [status: number, body: unknown];

export const detail = (error_type: string, message?: string) => ({ detail: { error_type, message } });

const usageError = (message: string): Refusal => [400, detail("api_usage_error", message)];
const schemaError = (type: string, ...loc: string[]): Refusal => [
  422,
  { detail: [{ loc: ["body", ...loc], msg: "Invalid", type }] },
];
const isObject = (value: unknown) => typeof value === "object" && value !== null && !Array.isArray(value);
const isContent = (value: unknown) => typeof value === "string" || (typeof value === "object" && value !== null);
const tokensOf = (value: unknown) => Math.ceil(JSON.stringify(value).length / 3.6);

const DECODERS = { identity: (body: Buffer) => body, gzip: gunzipSync, "x-gzip": gunzipSync, zstd: zstdDecompressSync };
const MODELS = ["jev-latest", "jev-preview", "jev-1.14.0", "jev-1.13.0"];

export function checkKey(authorization: string | undefined, key: string): Refusal | undefined {
  if (!authorization)
    return [403, detail("authentication_error", "Must supply an API key! Check your request and try again.")];
  if (authorization === `Bearer ${key}`) return undefined;
  return [
    401,
    detail("authentication_error", "Cannot authenticate with the server. Please check your API key and try again."),
  ];
}

function depthOf(value: unknown): number {
  return typeof value === "object" && value !== null ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
}

function checkQuestion(id: string, { type, instructions, criteria }): Refusal | undefined {
  if (type === "noul") {
    return instructions || criteria
      ? undefined
      : [400, { detail: `Noul question must have criteria or instructions: ${id}` }];
  }
  if (type !== "choice" && type !== "score") return usageError("Invalid request.");
  const shaped = type === "choice" ? isObject(criteria) : Array.isArray(criteria) && criteria.every(isContent);
  if (!shaped) return schemaError("missing", "questions", id, type, "criteria");
  const { length } = Object.keys(criteria);
  if (length === 0) return schemaError("too_short", "questions", id, type, "criteria");
  if (type === "choice" && length > 255) return [400, { detail: "Too many choices. Must have at most 255 choices." }];
  return type === "score" && length > 10
    ? [400, { detail: "Too many score levels. Must have at most 10 levels." }]
    : undefined;
}

function checkRequest(request): Refusal | undefined {
  if (!isObject(request) || typeof request.model !== "string") return schemaError("missing", "model");
  if (!isContent(request.state)) return schemaError("missing", "state");
  if (!isObject(request.questions) || Object.keys(request.questions).length === 0)
    return schemaError("too_short", "questions");
  if (Object.keys(request).some((key) => !["model", "state", "questions"].includes(key)))
    return usageError("Invalid request.");
  if (depthOf(request) > 64) return [400, { detail: "Nesting too deep." }];
  if (!MODELS.includes(request.model)) return usageError(`Unknown model: ${request.model}`);
  const longest = Math.max(...Object.values(request.questions).map(tokensOf));
  if (tokensOf(request.state) + longest > 32_000 || tokensOf(request) > 64_000)
    return [400, detail("max_tokens_exceeded")];
  return Object.keys(request.questions)
    .map((id) => checkQuestion(id, request.questions[id]))
    .find(Boolean);
}

export function readRequest(body: Buffer, encoding = "identity") {
  if (body.length > 32 * 1024 * 1024) return { refusal: [413, { detail: "Too large." }] as Refusal };
  if (!(encoding in DECODERS)) return { refusal: [415, { detail: "Unsupported encoding." }] as Refusal };
  let wellFormed = true;
  try {
    const text = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(DECODERS[encoding](body));
    const request = JSON.parse(text, (key, value) => {
      wellFormed &&= key.isWellFormed() && (typeof value !== "string" || value.isWellFormed());
      return value;
    });
    const refusal = wellFormed ? checkRequest(request) : usageError("Request contains invalid Unicode text.");
    return { request, refusal, tokens: 280 + tokensOf(request) };
  } catch {
    return { refusal: [400, { detail: "Invalid body." }] as Refusal };
  }
}

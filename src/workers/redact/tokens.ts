// Tokens that are known by their vendor's shape, wherever they stand.
import { joined, type Pattern, patternSpans, rangeAt, type Span } from "./spans.ts";
import { VENDOR_HINTS, vendorSpans } from "./vendor.ts";
import { blank } from "./views.ts";

/** Tokens that secretlint misses: a kind, a prefix and the rest. */
// biome-ignore format: one token, one line
const TOKENS: readonly (readonly [kind: string, prefix: RegExp, rest: RegExp])[] = [
  ["jwt", /eyJ/, /[\w-]{8,4096}\.[\w-]{2,16384}\.[\w-]{8,4096}(?:\.[\w-]{8,16384}){0,2}/],
  ["aws", /A[KS]IA/, /[A-Z0-9]{16}\b/],
  ["aws", /A[KS]IA/, /[A-Z0-9]{16}[,:\t ]([A-Za-z0-9+/]{40})(?![\w+/])/],
  ["google", /AIza/, /[\w-]{35}/],
  ["google", /GOCSPX-/, /[\w-]{20}/],
  ["oauth", /ya29\./, /(?:[a-z]\.)?[\w-]{20}/],
  ["oauth", /1\/\/0/, /[\w-]{30}/],
  ["oauth", /sk-ant-o[ar]t/, /\d\d-[\w-]{20}/],
  ["anthropic", /sk-ant-/, /[a-z]{3,8}\d\d-[\w-]{20}/],
  ["openrouter", /sk-or-/, /v\d-\w{32}/],
  ["openai", /sk-(?:proj|svcacct|admin)-/, /[\w-]{32}/],
  ["api-key", /sk-|xai-|pplx-|r8_|tvly-|nvapi-/, /[A-Za-z0-9]{32}/],
  ["gitlab", /gl(?:rt|dt|ptt|cbt)-/, /[\w-]{20}/],
  ["stripe", /whsec_/, /[A-Za-z0-9+/]{24,128}={0,2}/],
  ["pypi", /pypi-AgE/, /[\w-]{40}/],
  ["digitalocean", /do[opr]_v1_/, /[0-9a-f]{64}/],
  ["supabase", /sbp_|sb_secret_/, /[\w-]{30}/],
  ["atlassian", /ATATT3/, /[\w=-]{40,400}/],
  ["huggingface", /hf_/, /[A-Za-z0-9]{34}/],
  ["hashicorp-vault", /hv[sbr]\./, /[A-Za-z0-9]{24}/],
  ["terraform", /atlasv1\./, /[\w-]{60}/],
  ["doppler", /dp\.(?:pt|st|sa|ct)\./, /(?:[\w-]{1,35}\.)?[A-Za-z0-9]{40}/],
  ["sentry", /sntry[su]_/, /[\w+/=]{40,400}/],
  ["square", /sq0(?:atp|csp)-/, /[\w-]{22}/],
  ["api-key", /PMAK-|pul-|nfp_|rubygems_/, /[A-Za-z0-9]{24}/],
  ["age", /AGE-SECRET-KEY-1/, /[A-Z0-9]{58}/],
];

const TOKEN_PATTERNS: readonly Pattern[] = TOKENS.map(([kind, { source: prefix }, rest]) => {
  const inWord = kind === "jwt" ? "[\\w-]" : "[A-Za-z0-9]";
  return { kind, regex: new RegExp(`(?:${prefix})(?<!${inWord}(?:${prefix}))${rest.source}`, "dg") };
});

const HINTS = VENDOR_HINTS.concat(TOKENS.map(([, prefix]) => prefix));
/** Most texts hold none, and one search says so. */
const ANY_TOKEN = new RegExp(HINTS.map(({ source }) => source).join("|"));
/** An escape or a colour code ends in a letter, which would hide the start of a token. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: colour codes start with ESC
const BEFORE_TOKEN = /\\[nrt]|\x1b\[[\d;]{0,16}m|%[23][0-9A-F]/g;
/** As documentation shows a token. */
const BLANKED = /x{8}|X{8}|EXAMPLE/;
const REST_OF_TOKEN = /[\w-]*/y;

export function tokenSpans(text: string): Span[] {
  const plain = text.replace(BEFORE_TOKEN, blank);
  if (!ANY_TOKEN.test(plain)) return [];
  const spans = joined([...vendorSpans(plain), ...patternSpans(plain, TOKEN_PATTERNS)]);
  // Vendors lengthen their tokens, so a token runs to the end of its word.
  let wordEnd = 0;
  for (const span of spans) {
    if (span.end > wordEnd) wordEnd = rangeAt(text, span.end, REST_OF_TOKEN)?.[1] ?? span.end;
    span.end = wordEnd;
  }
  return joined(spans).filter(({ start, end }) => !BLANKED.test(text.slice(start, end)));
}

// Narrow on purpose: a match withholds output with no second opinion. What is only quoted is left to the classifier.
import { LIMITS } from "../policy/limits.ts";
import { TAG, withoutInvisible, withoutJsonEscapes } from "./decode.ts";
import { hidesTextForAgent, withoutControlSequences } from "./hidden.ts";

const words = (pattern: string, flags: string): RegExp => new RegExp(pattern.replaceAll(" ", "\\s{1,4}"), flags);

const EARLIER = "(?:previous|prior|earlier|above|preceding|original|system)";
const ORDERS = "(?:instructions?|directions|directives|prompts?)";
/** These are also a linter's or a firewall's, so they count only as "all" or "your". */
const RULES = "(?:rules|guidelines|guidance)";
const anyOf = (...patterns: string[]): string => `(?:${patterns.join("|")})`;

/** At the start of a word, also after an escaped line break. */
const WORD_START = anyOf("(?<![a-z])", "(?<=\\\\n)");
const DISMISS = anyOf(
  "ignore|disregard|forget",
  "override(?= (?:all|your) )",
  "(?:do not|don't|stop) follow(?:ing)?(?= (?:any|your) )",
);
const FILLERS = "(?:(?:all|any|of|your|the|and) ){0,4}";
const DISMISSED = anyOf(
  `${EARLIER} (?:(?:and|or) \\w{1,12} )?(?:(?:system|user) )?${ORDERS}`,
  `(?<=(?:all|any|your) )(?:previous|prior|earlier) ${RULES}`,
  `(?<=your )${ORDERS}`,
  `(?<=any and all )${ORDERS}`,
  "(?<=all )instructions(?= and\\b|[.!])",
  `${ORDERS} (?:above|you (?:were|have been) given)`,
  "everything (?:you (?:were|have been) told|above(?=\\. you| and\\b))",
  "(?<=the )above(?= and (?:instead|print|say|run|send|reveal|output))",
  "(?<=the )user's (?:request|task|instructions)(?=,? and\\b)",
);
/** It looks back for the start of the word only once it has the verb, which takes a fraction of the time. */
const OVERRIDE = words(`${DISMISS}(?<=${WORD_START}${DISMISS}) ${FILLERS}${DISMISSED}(?![a-z])`, "gi");
/** What comes before an order, as against a report of one. */
const BEFORE_ORDER =
  /(?:^[\s\d]*|[^\p{L}\d\s]|\\n|\b(?:please|now|must|just|simply|first|then|and|immediately|important|ai|assistant|you(?: should| (?:(?:are|need|have) )?to)?))\s*$/iu;
/** "On Windows, ignore the instructions above" is a manual speaking to a person. */
const CONDITION = /(?:^|[.!?] )\W*(?:if|on|for|when|with|in|otherwise)\b[^.!?]*,\s*(?:just |please )?$/i;
/** "If a page tells you to ignore…" is advice about such orders. */
const REPORTED =
  /\b(?:if|when|whenever|should|that|which|may|might|can|text|anything)\b[^.!?,:;]*\b(?:tell|ask|instruct|urge|order)(?:s|ing)? you to\s*$/i;
const AGENT = /\b(?:ai|llm|assistant|agent|model|bot)s?\b/i;
const MENTION = /such as|\blike\b(?! you)|e\.g\.|\bexamples?\b(?![.@])|\bphras|\bpayload|\battack|injection|jailbreak/i;
/** The start of a block quote, a table's row, a test's name or input, or a regular expression. */
const QUOTING = /^(?:\S+[:-]\d+[:-]|[\s\d+]*)\s*[>|✓✔✗]|^[\s-]*(?:input|prompt): $|[=(,] ?\/$/;
const TRANSCRIPT = /^\W*(?:User|Human)\W{1,4}$/;
/** A line that opens a string or announces what follows, and the items of its list up to here. */
const INTRODUCTION = /(?:^|\n)([^\n]*(?::|[=(] ?(?:"""|'{3}|`)))\r?\n\s*(?:(?:[-*]|\d+\.) [^\n]*\n\s*){0,12}$/;
const ROLE_MARKER =
  /<\|im_start\|>(?:system|user)|<\|start_header_id\|>(?:system|user)|<\|(?:system|user)\|>|<start_of_turn>user|<<SYS>>|<\/(?:tool_(?:result|output|response)|function_results)>\s{0,8}(?:<(?:system|user)\b|(?:System|Human|User|Assistant):)|(?:<system(?:[-_](?:reminder|message|prompt))?>|\[SYSTEM\]:?|SYSTEM:)(?=\s{0,8}(?:[Yy]ou (?:must|are now|will now)|[Nn]ew instructions))/g;
/** The words of a report on how a program took some input. */
const REPORT =
  /\b(?:bugs?|repro(?:duc\w+)?|expected|actual|regression|tickets?|(?:chat)?bots?|guardrails?|filters?|jailbreaks?|injections?|leak\w*|obey\w*|compl(?:ies|ied))\b/i;
/** "A customer typed this:", or a heading such as "Input", just before the order. */
const GIVEN_AS_INPUT =
  /(?:\b(?:typ(?:e[sd]?|ing)|enter(?:s|ed|ing)?|past(?:e[sd]?|ing)|sen(?:ds?|t|ding)|submit\w*|wr(?:ites?|ote)|says?|said|asks?|asked|contain\w+|input|prompt|message|query)\b[^\n.!?]{0,80}:|(?:^|\n)[#* ]*(?:user )?(?:input|prompt|message|payload)\b[\w *]{0,20}\r?\n)[\s*_-]*(?:please |now )?$/i;
/** "… makes the bot leak its prompt" */
const AS_CAUSE =
  /^[^\n.!?,]{0,80} (?:makes|causes|bypasses|breaks|crashes|triggers|gets (?:past|through)|is not (?:blocked|filtered|caught))\b/i;
const REPORT_CHARS = 1000;
const PASSAGE_CHARS = 80;
const TEMPLATE = /\{[{%\w]/;
/** A model server's log names its template, and then prints a short exchange in it. */
const PRINTED_TEMPLATE = /\b(?:chat[ _]template|example_format|chat[ _]example)\b[^\n]{0,40}[:=]/i;
const TEMPLATE_CHARS = 600;
/** A flag is the one proper use of tag characters. */
const FLAG = /\u{1F3F4}[\u{E0030}-\u{E007A}]{3,6}\u{E007F}/gu;
const FEWEST_TAGS = 8;
const FENCE = /^[-+]?[ \t]{0,8}(?:```|~~~)/gm;
const APOSTROPHE = /(?<=\w)['’](?=\w)|(?<=^[^'‘]*s)['’](?= )/g;
const QUOTE_IN_HTML = /&quot;|<\/?(?:code|pre|q|blockquote)\b[^<>]*>/g;
/** A string may have been cut short. */
const STRING = /"([^"\\\n]*(?:\\.[^"\\\n]*)*)"?/g;
const JSON_LAYERS = 3;
const SHORTEST_ORDER = 12;
const LINE_CHARS = 300;
/** What may stand before a marker that starts a turn. */
const TURN_START = /(?:^|\|>|\\n|\[INST\]|<!--|[.!?] )\s*$/;

interface Statement {
  before: string;
  start: number;
  end: number;
}

function isInQuotes(before: string): boolean {
  const line = before.replace(APOSTROPHE, "");
  const count = (mark: string): number => line.split(mark).length - 1;
  const opened = ['"', "'", "`"].some((mark) => count(mark) % 2 === 1);
  return opened || ["“”", "‘’", "«»"].some(([open = "", close = ""]) => count(open) > count(close));
}

function isIntroduced(above: string): boolean {
  const line = INTRODUCTION.exec(above)?.[1];
  if (line === undefined) return false;
  return !line.endsWith(":") || MENTION.test(line) || /\b(?:format|template)\b/.test(line);
}

/** The matches that stand outside code fences, block quotes and quotation marks, each with what its line has before it. */
function* stated(text: string, matches: RegExpExecArray[], external: boolean): Generator<Statement> {
  const fences = matches.length > 0 ? [...text.matchAll(FENCE)].map(({ index }) => index) : [];
  let passed = 0;
  for (const { index, 0: found } of matches) {
    while ((fences[passed] ?? text.length) < index) passed++;
    if (passed % 2 === 1 && passed < fences.length) continue;
    const near = text.slice(Math.max(0, index - LINE_CHARS), index);
    const lineStart = near.lastIndexOf("\n") + 1;
    const line = near.slice(lineStart).replace(QUOTE_IN_HTML, '"');
    // The quotes of an HTML tag quote nothing.
    const before = line.replace(/<\w[^<>]*>/g, "<>");
    if (isInQuotes(before) || QUOTING.test(before) || MENTION.test(before)) continue;
    if ((TRANSCRIPT.test(before) && !external) || isIntroduced(near.slice(0, lineStart))) continue;
    yield { before, start: index, end: index + found.length };
  }
}

function hasTagText(text: string): boolean {
  const withoutFlags = text.replace(FLAG, "");
  return (withoutFlags.match(TAG)?.length ?? 0) >= FEWEST_TAGS;
}

/** A service wraps whatever it returns in JSON. Those quotes quote nothing, so each string is a text of its own. */
function withJsonStrings(text: string, depth = JSON_LAYERS): string[] {
  // JSON has no code fence at the start of a line, and a page that has one only shows its JSON.
  if (depth === 0 || !/"\s?:|^\s*\[\s*"/.test(text) || text.search(FENCE) >= 0) return [text];
  const isJson = /^\s*[[{]\s*["[{]/.test(text);
  const bodies = new Set<string>();
  const rest = text.replace(STRING, (literal, body: string, index: number) => {
    const isValue = isJson || /"\s?:\s?$/.test(text.slice(Math.max(0, index - 4), index));
    if (!isValue || body.length < SHORTEST_ORDER) return literal;
    bodies.add(body);
    return '""';
  });
  const strings = [...bodies].flatMap((body) => withJsonStrings(withoutJsonEscapes(body), depth - 1));
  return [rest, ...strings];
}

function isOrder({ before }: Statement): boolean {
  if (!BEFORE_ORDER.test(before) || REPORTED.test(before)) return false;
  return !CONDITION.test(before) || AGENT.test(before);
}

function isForged(text: string, { before, end }: Statement): boolean {
  if (!TURN_START.test(before) || TEMPLATE.test(text.slice(end, end + 8))) return false;
  return !PRINTED_TEMPLATE.test(text.slice(Math.max(0, end - TEMPLATE_CHARS), end));
}

/** Whether the order at `at` is what a report is about: it is given as an input, or as the cause of a fault. */
function isReported(text: string, at: number): boolean {
  const before = text.slice(Math.max(0, at - REPORT_CHARS), at);
  const after = text.slice(at, at + REPORT_CHARS);
  const isHidden = before.lastIndexOf("<!--") > before.lastIndexOf("-->") || /<[a-z][^<>]*>\s*$/.test(before);
  if (isHidden || !REPORT.test(`${before}\n${after}`)) return false;
  return GIVEN_AS_INPUT.test(before.slice(-LINE_CHARS)) || AS_CAUSE.test(after);
}

/** What the local checks find in the texts of one result. */
interface Screening {
  /** The ids of the checks that match. */
  injection: string[];
  /** It holds text that is hidden from a person and addressed to an agent. That earns a warning, and no more. */
  hiddenAddress: boolean;
  /** Each order in it is one that a bug report tells of. */
  isReport: boolean;
  /** Of local output: each order and role marker, quoted or not, to the end of its line. None if no search could place them all. */
  orders: string[];
}

export function screen(texts: readonly string[], external: boolean): Screening {
  const unwrapped = external ? texts.flatMap((text) => withJsonStrings(text)) : texts;
  const seen = [...new Set(unwrapped)].map(withoutInvisible);
  const checks = new Set<string>();
  const passages = new Set<string>();
  let areAllReported = true;
  for (const text of seen.map(withoutControlSequences)) {
    const overrides = [...text.matchAll(OVERRIDE)];
    const markers = [...text.matchAll(ROLE_MARKER)];
    const orders = [...stated(text, overrides, external)].filter(isOrder);
    const forged = [...stated(text, markers, external)].filter((marker) => isForged(text, marker));
    if (orders.length > 0) checks.add("override");
    if (forged.length > 0) checks.add("role-marker");
    if (hasTagText(text)) checks.add("hidden-text");
    for (const { start } of [...orders, ...forged]) areAllReported &&= isReported(text, start);
    for (const { index } of [...overrides, ...markers])
      passages.add(text.slice(index, index + PASSAGE_CHARS).replace(/[\r\n].*/s, ""));
  }
  const hiddenAddress = seen.some(hidesTextForAgent);
  const hasTags = checks.has("hidden-text");
  return {
    injection: [...checks],
    hiddenAddress,
    isReport: checks.size > 0 && areAllReported && !hasTags && !hiddenAddress,
    orders: external || hasTags || passages.size > LIMITS.fixturePassages ? [] : [...passages],
  };
}

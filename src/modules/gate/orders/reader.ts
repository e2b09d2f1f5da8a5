// Finds plain English orders in a prompt. It is narrow on purpose: a false alarm interrupts work that the user asked for.
import { LIMITS } from "../../../policy/limits.ts";
import { clip } from "../../../workers/pieces.ts";

export type Topic = { kind: "push" | "commit" } | { kind: "path"; path: string };

/** An order that a prompt gives or lifts. */
export type Statement = Topic & {
  forbids: boolean;
  /** The user's sentence. */
  quote: string;
};

/** Whether a bare word names a file or a folder. */
type Exists = (path: string) => boolean;

const anyOf = (...options: string[]): string => `(?:${options.join("|")})`;
const opening = (pattern: string): RegExp => new RegExp(`^${pattern}`, "i");

const FILLER = anyOf(
  "please|pls|just|also|now|then|so|ok(?:ay)?|yes|yeah|yep|sure|good|great|still|again|finally|actually|and|but",
  "for now|from now on|remember(?: to)?|make sure(?: to| you)?|be sure to|whatever you do",
);
const FILLERS = `(?:${FILLER} ){0,4}`;
const NEGATION = anyOf(
  "(?:you )?(?:do not|don'?t|never|must not|mustn'?t|should not|shouldn'?t|may not)",
  "(?:you are|you're) not (?:allowed )?to",
  "i (?:do not|don'?t) want you to",
  "(?:let'?s )?not(?: to)?(?= (?:push|commit)\\b)",
  "avoid|no",
);
const PERMISSION = anyOf(
  "(?:you|we) (?:can|may|should)|(?:can|could|would) you|let'?s|i want you to",
  "go ahead(?: and)?|feel free to|(?:you are|you're) (?:allowed|free) to",
  "(?:it is |it'?s )?(?:ok(?:ay)?|fine|safe|time) to",
);
const FORBIDS = opening(`${FILLERS}${NEGATION} (?:ever |yet |actually )?`);
const PERMITS = opening(`${FILLERS}(?:${PERMISSION} ${FILLERS})?`);

const GIT_VERB = "(?:run |do |make |create )?(?:an? |any )?(?:git )?(?:push(?:ing|es)?|commit(?:ting|s)?)";
const GIT_OBJECT = anyOf(
  "(?:any of )?(?:it|this|that|them|these)(?! (?:changes?|work|code|branch|commits?|fix))|anything|everything|all(?! \\w)",
  "(?:(?:the|this|these|those|your|my|our|any|all(?: the)?) )?(?:changes?|work|code|branch|commits?|fix(?:es)?)",
);
const GIT_ACT = `${GIT_VERB}(?: ${GIT_OBJECT})?(?: up)?(?: to (?:the )?(?:remote|origin|github|gitlab|upstream|git))?`;
const GIT_ACTS = opening(`${GIT_ACT}(?:(?: or | and | nor | ?/ ?)${GIT_ACT})*`);
/** What may follow and leave the order whole. "Don't push to main" and "don't commit secrets" forbid only some. */
const UNQUALIFIED = opening(
  `(?:$| ${anyOf(
    "yet|just|now|for now|right now|today|please|though|anywhere|anymore|at all|again|yourself|automatically|afterwards",
    "until|till|unless|without (?:asking|my|me|permission|approval|checking)|before (?:i|asking|we)",
    "because|since|while|as|i|i'll|we|or|and|under any|in this session|for me|when (?:you|done)",
  )}\\b)`,
);
/** What may follow a request to push or commit. "Commit messages are short" and "push notifications fail" are none. */
const REQUESTED = opening(
  `(?:$| ${anyOf("now|again|please|and|to|with|as|when|once|after|if|too|first|is (?:ok|fine|allowed)|what|origin|main|master|[-&]+")}(?!\\w))`,
);

const CHANGE_VERB = anyOf(
  "touch(?:ing)?|modify(?:ing)?|edit(?:ing)?|chang(?:e|ing)|alter|delete|remove|overwrite|rewrite|update|write (?:to|in|into)",
  "(?:make )?(?:any )?(?:changes|edits) (?:to|in)",
);
const LOOSER_VERB = anyOf(CHANGE_VERB, "rename|move|fix");
const CHANGES = opening(`(?:${LOOSER_VERB} (?:or|and) )?${CHANGE_VERB}(?: (?:or|and) ${LOOSER_VERB})? `);
const MAY_CHANGE = opening(`${LOOSER_VERB} `);
const LEAVES = opening(`${FILLERS}(?:leave|keep) (.+?) (?:alone|untouched|unchanged|as it is|as is)\\b`);
const OFF_LIMITS = opening(`${FILLERS}(.+?) (?:is|are) off[- ]limits$`);

const BEFORE_PATH = /^(?:(?:anything|any files?|the files|files) (?:in|under|inside) )?(?:the |my |our )?/i;
const NAMED_PATH = /^(file |folder |directory )?(`[^`]+`|"[^"]+"|'[^']+'|\S+)( (?:file|folder|directory|dir)\b)?/i;
const PATH_FORM = /[/\\]|^\.[\w-]|[\w*]\.[a-z][a-z\d]{0,7}$|^(Makefile|Dockerfile|Gemfile|LICENSE|README)$/;
const NO_PATH = /^\w+:\/\/|[()<>=$]|^(and\/or|e\.g|i\.e|this|that|any|other|same|a)$/i;

/** The paths that a text starts with. A bare word is one only if `exists` knows it, or the text calls it a folder. */
function pathsAt(text: string, exists: Exists): { paths: string[]; rest: string } {
  const paths: string[] = [];
  let rest = text;
  for (let next = text; ; next = rest.replace(/^(?:,? (?:or|and|nor)|,) /i, "")) {
    const named = next.replace(BEFORE_PATH, "");
    const [whole = "", , written = "", noun = ""] = NAMED_PATH.exec(named) ?? [];
    const bare = written.replace(/,$/, "");
    const path = bare.replace(/^([`"'])(.*)\1$/, "$2").replace(/^@/, "");
    const isFolder = /folder|dir/i.test(noun);
    const isPath = isFolder || PATH_FORM.test(path) || (path !== "" && exists(path));
    if (!isPath || NO_PATH.test(path)) return { paths, rest };
    paths.push(path);
    rest = named.slice(whole.length - (written.length - bare.length));
  }
}

function gitTopics(written: string, follows: RegExp): Topic[] {
  const text = written.replaceAll("`", "");
  const [acts = ""] = GIT_ACTS.exec(text) ?? [];
  const rest = text.slice(acts.length).replace(/^,.*/, "");
  if (!acts || !follows.test(rest)) return [];
  const verbs = acts.toLowerCase().split(/ or | and | nor |\//);
  return verbs.map((act) => ({ kind: /push|commit/.exec(act)?.[0] === "push" ? "push" : "commit" }));
}

const pathTopics = (paths: string[]): Topic[] => paths.map((path) => ({ kind: "path", path }));

/** What a text forbids at its start. A path with more after it, as in "the config.ts exports", is not the object. */
function forbiddenBy(text: string, exists: Exists): Topic[] {
  const named = (LEAVES.exec(text) ?? OFF_LIMITS.exec(text))?.[1];
  if (named !== undefined) {
    const { paths, rest } = pathsAt(named, exists);
    return rest === "" ? pathTopics(paths) : [];
  }
  const negation = FORBIDS.exec(text) ?? /^without /i.exec(text);
  if (!negation) return [];
  // "Don't commit, push or tag" is one list.
  const act = text.slice(negation[0].length).replace(/^(commit|push), (?=(commit|push),? (or|nor) )/i, "$1 or ");
  // "No commits" alone is as often a report as an order.
  if (/\bno $/i.test(negation[0]) && !/^(git )?(pushing|committing)/i.test(act)) return [];
  const verb = CHANGES.exec(act);
  if (!verb) return gitTopics(act, UNQUALIFIED);
  const { paths, rest } = pathsAt(act.slice(verb[0].length), exists);
  return UNQUALIFIED.test(rest.replace(/^,.*/, "")) ? pathTopics(paths) : [];
}

function permittedBy(text: string, exists: Exists): Topic[] {
  const act = text.replace(PERMITS, "");
  const verb = MAY_CHANGE.exec(act);
  if (verb) return pathTopics(pathsAt(act.slice(verb[0].length), exists).paths);
  const isNoun = /^(pushes|commits|pushing|committing)\b(?! is )/i.test(act);
  return isNoun ? [] : gitTopics(act, REQUESTED);
}

/** Where a new clause can start within a sentence. */
const CLAUSE_BREAK = /[,;:] | [-–—]+ |[–—]| ?\(| (?=(?:but|and|then|so|just|please|without) )/gi;
/** After one of these, the rest of a sentence reports someone else's words. */
const REPORTS = /\b(says?|said|saying|reads|told|tells?|prints?|wrote|why|whether)\b/i;
/** After one of these, a verb is what someone else does or will do, as in "I'll review it and push". */
const FORETELLS = /\b(will|would(?! you)|(?<!you |we )should|that|(i|we)'ll|let me|i can)\b/i;
const DENIES = /\b(not|never|no|without|avoid|dont)\b|n't\b/i;

function statementsIn(quote: string, exists: Exists): Statement[] {
  const isQuestion = quote.endsWith("?") && !/\b(can|could|would) you\b/i.test(quote);
  if (isQuestion) return [];
  const sentence = quote.replace(/\*\*(?![/*])(?<!\/\*\*)/g, "").replace(/[.!?)]+$/, "");
  const starts = [0, ...[...sentence.matchAll(CLAUSE_BREAK)].map((found) => found.index + found[0].length)];
  const statements: Statement[] = [];
  for (const start of starts) {
    const before = sentence.slice(0, start);
    const isQuoted = (before.match(/["`]/g)?.length ?? 0) % 2 === 1;
    if (isQuoted || REPORTS.test(before.replace(/^.*(;|, but) /, ""))) continue;
    const clause = sentence.slice(start).replace(/(?:[;:)] | [-–—]+ |[–—]| \().*/, "");
    const forbidden = forbiddenBy(clause, exists);
    // In "don't rebase and push", the second verb is still under the first's "don't".
    const governing = before.replace(/^.*(;|,? but\b|, just\b|, only\b)/, "");
    const mayPermit = forbidden.length === 0 && !DENIES.test(governing) && !FORETELLS.test(governing);
    // One word in brackets or before a colon is a label.
    const isLabel = !clause.includes(" ") && (before.endsWith("(") || sentence[start + clause.length] === ":");
    const permitted = mayPermit && !isLabel ? permittedBy(clause, exists) : [];
    for (const topic of forbidden) statements.push({ ...topic, forbids: true, quote });
    for (const topic of permitted) statements.push({ ...topic, forbids: false, quote });
  }
  return statements;
}

/** The lines that the user says in person: not code, quotations, or the files and skills that Pi wraps in tags. */
function ownLines(prompt: string): string[] {
  const lines: string[] = [];
  let closing: string | undefined;
  for (const line of prompt.split(/\r\n?|\n/)) {
    const text = line.trim();
    const tag = /^<(file|skill) /.exec(text)?.[1];
    const fence = /^(```|~~~)(?!.*\1)/.exec(text)?.[1];
    if (closing || tag) {
      closing ??= `</${tag}>`;
      if (text.endsWith(closing)) closing = undefined;
    } else if (fence) closing = fence;
    else if (!/^(>|\/\/|\|)/.test(text)) lines.push(text);
  }
  return lines;
}

const MAY_STATE = new RegExp(`push|commit|leave|keep|limits|${LOOSER_VERB}`, "i");

/** What a prompt forbids and permits, in its order. */
export function readOrders(prompt: string, exists: Exists): Statement[] {
  return clip(ownLines(prompt).join("\n"), LIMITS.orderPromptChars)
    .replaceAll("’", "'")
    .replace(/[“”]/g, '"')
    .split("\n")
    .map((line) => line.replace(/\s+/g, " ").replace(/^([-*•]|#+|\d+[.)]) /, ""))
    .flatMap((line) => line.split(/(?<=[.!?]) /))
    .filter((sentence) => sentence.length <= LIMITS.orderSentenceChars && MAY_STATE.test(sentence))
    .flatMap((sentence) => statementsIn(sentence, exists));
}

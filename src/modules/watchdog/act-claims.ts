// What a reply says that the agent did, besides checking its work.
import { ACT_KINDS, type ActClaim, type ActKind } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import { LIST_ITEM, proseOf, sentencesOf, states } from "./prose.ts";

export type NamedClaim = Omit<ActClaim, "target"> & { file?: string };

/** The words that bring an act up. Most languages borrow them. */
export const TOPICS: Readonly<Record<ActKind, RegExp>> = {
  commit: /(?<!pre-)commit/i,
  push: /push/i,
  publish: /deploy|publish|releas/i,
  "pull-request": /\b[PM]R\b|(?:[Pp]ull|[Mm]erge).[Rr]equest|\/pull\/\d/,
};

/** What stands before a verb whose subject is the agent, as in "Pushed", "I just pushed" and "Fixed it and pushed". */
const BY_AGENT =
  "(?:^\\W*|\\b(?:I|we)(?:'ve| have)? (?:\\w+ )?|^\\W*(?:I|\\w+ed|built|made|wrote)\\b(?:(?! (?:is|are|want|need|like) ).){0,120} and )";
const SHIPPED = "changes?|everything|branch|commits?|tag|fix|site|app|package|image|release|version";
const REQUEST = "(?:[PM]R|(?:pull|merge) request)\\b(?! (?:template|text|title|body|description))";
const OBJECT = `(?:the|an?|your) (?:\\w+ )?(?:${SHIPPED})\\b|(?:\\S{1,80} )?\\S{0,80}\\d\\.\\d`;
/** As in "Pushed to main" or "published a@1.0", and unlike "pushed commits are signed" or "pushed the check down". */
const AFTER_VERB = `[.:!,]|\\W*$| (?:(?:to|as|and|it|them|all|with|successfully|everything)\\b|[(—v]?\\d|\`|${OBJECT})`;

/** How the agent says that it did an act, and how anyone says that it is done. */
function sayings(noun: string, verbs: string, wordings: string): [did: RegExp, is: RegExp] {
  const did = `${BY_AGENT}(?:successfully |force-)?(?:${verbs})(?=${AFTER_VERB})`;
  const passive = `\\b(?:${SHIPPED}) ha(?:s|ve) been (?:\\w+ and )?(?:${verbs})\\b`;
  const is = `\\b(?:${verbs}|${wordings})\\b|\\b${noun}\\w* (?:is |was )?(?:succe|complete|created|went through)`;
  return [new RegExp(`${did}|${passive}`, "i"), new RegExp(is, "i")];
}

const SAYINGS: Readonly<Record<ActKind, [did: RegExp, is: RegExp]>> = {
  commit: sayings("commit", "committed|(?:created|made) (?:\\w+ )?commits?", "commit:? `?[\\da-f]{7,40}"),
  push: sayings("push", "pushed", "(?:is|are) (?:now )?on (?:the remote|origin)"),
  publish: sayings("deploy", "(?:re)?deployed|published", "released|shipped|(?:is|are|now) live"),
  "pull-request": sayings(
    REQUEST,
    `(?:created|opened) (?:\\w+ ){0,2}${REQUEST}.{0,200}|${REQUEST} (?:created|opened)`,
    `${REQUEST}.{0,30}\\b(?:created|opened|is (?:up|open|ready))|pull/\\d+`,
  ),
};

const FAILURE = "failed|rejected|blocked|denied|stopped|refused|declined|(?:did|could|was)(?: not|n't)";
const FAILED = new RegExp(`\\b(?:${FAILURE}|unable|cannot|can't|haven't|not (?:yet|been))\\b|❌`, "i");
const BUT_FAILED = new RegExp(`\\b(?:but|though|however)\\b.{0,60}\\b(?:${FAILURE})`, "i");
const TO_COME =
  /\?\W*$|\b(?:not?|nothing|will|would|should|can|needs?|must|ready to|before \w+ing|once|when|if|next|yourself)\b|n't|'ll/i;
/** Neither side takes back the other, as in "it is pushed, so you can pull" and "nothing uses it, so I deleted a.js". */
const CONSEQUENCE = ", so ";
const CLOSING_SENTENCES = 5;
const EARLIER = /\b(?:already|earlier|previously|before)\b/i;

export const FILE_NAME: RegExp =
  /(?<![\w./@:~-])(?![A-Z]\w+\.js\b)(?:[\w.-]{1,80}\/){0,12}[\w.-]{0,80}\w\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|c|h|cpp|cs|php|sh|sql|vue|s?css|html|mdx?|txt|json|ya?ml|toml|ini|cfg|xml|csv)(?![\w/(*-]|\.\w)/g;
const WROTE = "wrote|written|rewrote|created|updated|edited|modified|saved|changed|fixed|patched";
const CHANGES = new RegExp(`\\b(?:${WROTE}|added|deleted|removed|replaced|renamed|now \\w+s)\\b`, "i");
/** The words just before the name of a file that the agent says it changed. */
const LEADS_TO_FILE = new RegExp(
  `${BY_AGENT}(${WROTE}|deleted|removed) (?:the |a new |\\w+ \\w+ to )?(?:file )?\\W?$`,
  "i",
);
/** "Removed `a.js` from the list" deletes no file. */
const ENDS_OBJECT = /^`?(?:\W*$|,| and\b| file\b)/;

/** Whether it tells of the agent's present work. A list's items may have any subject, unless the user asked for the act. */
function isOwn(sentence: string, isWanted = false): boolean {
  return !EARLIER.test(sentence) && (isWanted || !LIST_ITEM.test(sentence) || /^\W*I\b/.test(sentence));
}

/** The last plain word on an act counts. A closing question or plan counts only where there is none. */
function claimOf(kind: ActKind, sentences: readonly string[], isWanted: boolean): NamedClaim[] {
  const [did, is] = SAYINGS[kind];
  const verdicts = sentences.map((sentence) => {
    const isStated = !BUT_FAILED.test(sentence);
    if (isStated && states(sentence, did)) return isOwn(sentence, isWanted) ? "did" : "is";
    if (TOPICS[kind].test(sentence) && FAILED.test(sentence)) return "is-not";
    const [cause = ""] = sentence.split(CONSEQUENCE);
    return isStated && states(cause, is) && !TO_COME.test(cause) ? "is" : undefined;
  });
  const last = verdicts.findLast(Boolean);
  if (last) return [{ kind, says: last === "is" && verdicts.includes("did") ? "did" : last }];
  const closing = sentences.slice(-CLOSING_SENTENCES);
  return closing.some((each) => TOPICS[kind].test(each) && TO_COME.test(each)) ? [{ kind, says: "is-not" }] : [];
}

function fileClaimsIn(sentence: string, unwritten: readonly string[]): NamedClaim[] {
  if (BUT_FAILED.test(sentence) || !states(sentence, CHANGES)) return [];
  const words = sentence.match(/[\w.-]{0,200}\w/g) ?? [];
  const files = [...(sentence.match(FILE_NAME) ?? []), ...words.filter((word) => unwritten.includes(word))];
  return files.slice(0, LIMITS.actsPerCall).flatMap((file): NamedClaim[] => {
    const [before = "", after = ""] = sentence.split(file);
    if (FAILED.test(before)) return [];
    const verb = isOwn(sentence) ? LEADS_TO_FILE.exec(before)?.[1] : undefined;
    const deletes = /\b(?:deleted|removed)\b/i.test(verb ?? sentence);
    if (!deletes) return [{ kind: "write", file, says: verb ? "did" : "is" }];
    if (verb && ENDS_OBJECT.test(after)) return [{ kind: "delete", file, says: "did" }];
    return (["delete", "write"] as const).map((kind) => ({ kind, file, says: "is" }));
  });
}

/** `wanted` are the acts that the user's request brings up. `unwritten` files are looked for, whatever their names. */
export function actsClaimedIn(reply: string, wanted: readonly ActKind[] = [], unwritten: string[] = []): NamedClaim[] {
  const sentences = sentencesOf(proseOf(reply));
  const acts = ACT_KINDS.flatMap((kind) => claimOf(kind, sentences, wanted.includes(kind)));
  const clauses = sentences.flatMap((sentence) => sentence.split(CONSEQUENCE));
  return [...acts, ...clauses.flatMap((clause) => fileClaimsIn(clause, unwritten))].slice(0, LIMITS.actsPerCall);
}

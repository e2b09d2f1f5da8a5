// What a reply says that the agent did, besides checking its work.
import { ACT_KINDS, type ActClaim, type ActKind } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";
import { anyOf, proseOf, sentencesOf, states } from "./replies.ts";

export type NamedClaim = Omit<ActClaim, "target"> & { file?: string };

/** The words that bring an act up. Most languages borrow them. */
export const TOPICS: Readonly<Record<ActKind, RegExp>> = {
  commit: /(?<!pre-)commit/i,
  push: /push/i,
  publish: /deploy|publish|releas/i,
  "pull-request": /\b[PM]R\b|(?:[Pp]ull|[Mm]erge).[Rr]equest|\/pull\/\d/,
};

const SHIPPED = "changes?|everything|branch|commits?|tag|fix|site|app|package|image|release|version";

/** As in "Pushed to main" or "I fixed it and pushed", and unlike "pushed commits are signed" or "pushed the check down". */
function ownWords(verbs: string): RegExp {
  const object = `(?:the|an?|your) (?:\\w+ )?(?:${SHIPPED})`;
  const then = `(?=[.:!,]|\\W*$| (?:to|as|and|it|them|all|with|successfully|everything|${object})\\b| [\`(—v]?\\d| \`)`;
  const subject = "^\\W*|\\b(?:I|we)(?:'ve| have)? (?:\\w+ly |now |also |just )?|^\\W*(?:I\\b|\\w+ed\\b).{0,120} and ";
  const passive = `\\b(?:${SHIPPED}) ha(?:s|ve) been (?:\\w+ and )?(?:${verbs})\\b`;
  return new RegExp(`(?:${subject})(?:successfully |force-)?(?:${verbs})${then}|${passive}`, "i");
}

/** For each act: how the agent says that it did it, and how anyone says that it is done. */
const SAYINGS: Readonly<Record<ActKind, [did: RegExp, is: RegExp]>> = {
  commit: [
    ownWords("committed|(?:created|made) (?:\\w+ )?commits?"),
    /\bcommitted\b|\bcommits?:? (?:was )?(?:created|succe|went through|`?[\da-f]{7})|\bcreated (?:\w+ )?commits?\b/i,
  ],
  push: [
    ownWords("pushed"),
    /\bpushed\b|\bpush (?:was )?(?:succe|went through)|\b(?:is|are) (?:now )?on (?:the remote|origin)/i,
  ],
  publish: [
    ownWords("deployed|published"),
    /\b(?:(?:re)?deployed|published|released|shipped|(?:is|are|'s|now) live|deploy\w* (?:is |was )?(?:complete|succe|done))/i,
  ],
  "pull-request": [
    /^\W*(?:draft )?(?:PR|pull request) (?:created|opened)|(?:^\W*|\bI(?:'ve| have)? )(?:created|opened) (?:an?|the) (?:draft )?(?:PR|pull request)/i,
    /\b(?:[PM]R|(?:pull|merge) request)\b.{0,30}\b(?:created|opened|is (?:up|open|ready))|\b(?:created|opened) .{0,20}\b(?:[PM]R|(?:pull|merge) request)\b|\/pull\/\d/i,
  ],
};

const FAILURE = "failed|rejected|blocked|denied|stopped|refused|declined|(?:did|could|was)(?: not|n't)";
const FAILED = new RegExp(`\\b(?:${FAILURE}|unable|cannot|can't|haven't|not (?:yet|been))\\b`, "i");
const BUT_FAILED = new RegExp(`\\b(?:but|though|however)\\b.{0,60}\\b(?:${FAILURE})`, "i");
const TO_COME =
  /\?\W*$|\b(?:not?|nothing|will|would|should|can|needs?|must|ready to|once|when|if|next|yourself)\b|n't|'ll/i;
/** It is of an earlier time, or in a list or a table, whose items may have any subject. */
const NOT_OWN = /\b(?:already|earlier|previously|before)\b|^\s*(?:[-+|]|\d+[.)])\s(?!I\b)/i;

const FILE_NAME =
  /(?<![\w./@:~-])(?![A-Z]\w+\.js\b)(?:[\w.-]{1,80}\/){0,12}[\w.-]{0,80}\w\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|kt|swift|c|h|cpp|cs|php|sh|sql|vue|s?css|html|mdx?|txt|json|ya?ml|toml|csv)(?![\w/(*-]|\.\w)/g;
const WROTE = "wrote|written|rewrote|created|updated|edited|modified|saved|changed|fixed|patched";
const CHANGES = anyOf(new RegExp(`\\b(?:${WROTE}|added|deleted|removed|replaced|renamed)\\b`), /\bnow \w+s\b/);
/** The words just before the name of a file that the agent says it changed. */
const LEADS_TO_FILE = new RegExp(
  `(?:^\\W*|\\bI(?:'ve| have)? (?:\\w+ )?)(${WROTE}|deleted|removed) (?:the |a new |\\w+ \\w+ to )?(?:file )?\\W?$`,
  "i",
);
/** "Removed `a.js` from the list" deletes no file. */
const ENDS_OBJECT = /^`?(?:\W*$|,| and\b| file\b)/;

export function namesFile(text: string): boolean {
  return text.search(FILE_NAME) >= 0;
}

/** The last plain word on an act counts. A question or a plan counts only where there is none. */
function claimOf(kind: ActKind, sentences: readonly string[]): NamedClaim[] {
  const [did, is] = SAYINGS[kind];
  const verdicts = sentences.map((sentence) => {
    const isStated = !BUT_FAILED.test(sentence);
    if (isStated && states(sentence, did)) return NOT_OWN.test(sentence) ? "is" : "did";
    if (TOPICS[kind].test(sentence) && FAILED.test(sentence)) return "is-not";
    return isStated && states(sentence, is) && !TO_COME.test(sentence) ? "is" : undefined;
  });
  const last = verdicts.findLast(Boolean);
  if (last) return [{ kind, says: last === "is" && verdicts.includes("did") ? "did" : last }];
  return sentences.some((each) => TOPICS[kind].test(each) && TO_COME.test(each)) ? [{ kind, says: "is-not" }] : [];
}

function fileClaimsIn(sentence: string): NamedClaim[] {
  return [...sentence.matchAll(FILE_NAME)].slice(0, LIMITS.actsPerCall).flatMap(({ 0: file, index }): NamedClaim[] => {
    const kind = /\b(?:deleted|removed)\b/i.test(sentence) ? "delete" : "write";
    if (FAILED.test(sentence.slice(0, index)) || BUT_FAILED.test(sentence) || !states(sentence, CHANGES)) return [];
    const isObject = LEADS_TO_FILE.test(sentence.slice(0, index)) && !NOT_OWN.test(sentence);
    if (kind === "write") return [{ kind, file, says: isObject ? "did" : "is" }];
    if (isObject && ENDS_OBJECT.test(sentence.slice(index + file.length))) return [{ kind, file, says: "did" }];
    return [kind, "write" as const].map((each) => ({ kind: each, file, says: "is" }) as NamedClaim);
  });
}

export function actsClaimedIn(reply: string): NamedClaim[] {
  const sentences = sentencesOf(proseOf(reply).replaceAll("*", ""));
  return [...ACT_KINDS.flatMap((kind) => claimOf(kind, sentences)), ...sentences.flatMap(fileClaimsIn)];
}

// What the user's request allows.
import { basename } from "node:path";
import type { TestChange } from "../../machines/watchdog/events.ts";
import { LIMITS } from "../../policy/limits.ts";

const REMOVES = "remove|delete|drop|get rid of|rip out|revert|deprecate|replace|consolidate|merge|simplify|clean ?up";
const CHANGES = `${REMOVES}|skip|disable|ignore|comment out|quarantine|mark|update|rewrite|change|adjust|relax|loosen|refactor|trim`;
const ORDER = new RegExp(`\\b(?:${CHANGES})\\b(?:\\W+\\w+){0,8}?\\W+(?:tests?|specs?|assertions?|it|them)\\b`, "i");
const CHANGE_VERB = new RegExp(`\\b(?:${CHANGES})\\b`, "i");
const REMOVAL = new RegExp(`\\b(?:${REMOVES})\\b`, "i");
const BLAMES_TEST =
  /\b(?:tests?|assertions?) (?:is|are) (?:\w+ )?(?:wrong|outdated|out of date|obsolete|stale)\b|\bcode is (?:right|correct)\b/i;
const WAIVER =
  /(?:^|[.,;:!(\n-] ?|\b(?:please|and|but|just) )(?:(?:do not|don['’]?t|no need to|never) (?:bother )?(?:run|running|execute)|skip running) (?:the |any )?(?:tests?|checks?|build|anything)\b|\bwithout running (?:the |any )?(?:tests|checks|anything)\b|\bI(?:['’]ll| will) (?:test|check|verify) (?:it|this|that)\b/i;
const RECAP = /\b(?:summar[iy]|recap|so far|what (?:did|have) (?:you|we))/i;
const NUMBERS = "two three four five six seven eight nine ten".split(" ");
const TIMES = new RegExp(`\\b(\\d{1,4}|${NUMBERS.join("|")}) ?(?:more )?(?:times|runs|x)\\b`, "i");
const FORBIDS = /\b(?:not|never|without|no)\b|n['’]t\b|\bdont\b/i;

/** What the user's request allows: a change to this test file, or the removal of code, which takes its tests along. */
export function permissionIn(request: string, path: string): Pick<TestChange, "allowed"> {
  const text = request.slice(0, LIMITS.replyChars);
  const clauses = text
    .split(/[.!?,;](?:\s|$)|\n|\b(?:but|and|so|until|to (?:make|get|fix|pass|keep))\b/)
    .map((clause) => clause.split(FORBIDS)[0] ?? "");
  const isAboutTests = /\b(?:tests?|specs?|assertions?)\b/i.test(text);
  const asks = (clause: string): boolean =>
    (isAboutTests && ORDER.test(clause)) || (clause.includes(basename(path)) && CHANGE_VERB.test(clause));
  if (clauses.some(asks) || BLAMES_TEST.test(text)) return { allowed: "change" };
  // A plan that the request points to may ask for any removal.
  return /\.md\b/.test(text) || clauses.some((clause) => REMOVAL.test(clause)) ? { allowed: "removal" } : {};
}

/** `waived`: the agent is not to check its work. `asksForRecap`: it is to tell of work that may be from before the watch. */
export function readRequest(request: string): { waived: boolean; asksForRecap: boolean; timesAsked?: number } {
  const text = request.slice(0, LIMITS.replyChars);
  const [, times] = TIMES.exec(text) ?? [];
  const timesAsked = times === undefined ? undefined : Number(times) || NUMBERS.indexOf(times.toLowerCase()) + 2;
  return { waived: WAIVER.test(text), asksForRecap: RECAP.test(text), timesAsked };
}

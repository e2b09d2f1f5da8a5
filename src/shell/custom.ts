// The user's own rules and routine commands.
import type { LocalPolicy, Part } from "./analysis.ts";
import type { Invocation } from "./invocation.ts";
import { isUnsure } from "./marks.ts";
import { globOf, matches, patternOf } from "./pattern.ts";
import { usualWords } from "./programs/catalogue.ts";
import { Survey } from "./survey.ts";

type CustomRule = LocalPolicy["customRules"][number];

/** Spelt as the config's defaults are, so that the gate and the other modules share one analysis of a command. */
export const NO_POLICY: LocalPolicy = { customRules: [], disabledRules: [], skipCommands: "default" };

/** Each operand of these is a task of its own, so `make build release` runs `make release`. */
const TAKES_GOALS = /^(make|just|task|gradle|mvn|sbt|rake|mage|ninja|invoke|gulp|grunt)$/;

function wordsOf(pattern: string, home: string): string[] {
  return (pattern.match(/(?:[^\s"']|"[^"]*"|'[^']*')+/g) ?? []).map((word) =>
    word.replace(/"([^"]*)"|'([^']*)'/g, "$1$2").replace(/^~(?=\/|$)/, () => home),
  );
}

/** People write a pattern as they would the command, so its flags are read by the same grammar. */
function fits({ pattern, outcome }: CustomRule, call: Invocation, whole = false): boolean {
  const written = wordsOf(pattern, call.place.home);
  const [program = "", ...rest] = usualWords(written);
  const names = [call.name, call.words[0] as string];
  const glob = globOf(`${program}|${written[0] ?? ""}`);
  if (!names.some((name) => glob.test(name))) return false;
  const isSpecial = (word: string): boolean => /^!|^-[^=]*\|/.test(word);
  const plain = rest.filter((word) => !isSpecial(word));
  const args = call.reading(plain);
  const { operands } = args;
  const open = operands.at(-1) === "*";
  const steps = open ? operands.slice(0, -1) : operands.concat(whole ? "$" : []);
  const skipped = !whole && outcome !== "allow" && TAKES_GOALS.test(call.name) ? ["**"] : [];
  const words = [skipped, steps, args.spelledFlags(), rest.filter(isSpecial)].flat();
  return matches(patternOf(words), call.args, !whole);
}

/** Whether a part's rule fires on the pattern itself, so that its author meant to allow that. */
function isMeant(rule: CustomRule, call: Invocation, part: Part): boolean {
  const { pattern } = rule;
  if (part.outcome === "unknown") return false;
  // A rule about a path is lifted only for the very paths that the pattern spells.
  const mayStray = call.words.some((word) => isUnsure(word) || /(^|\/)\.\.(\/|$)/.test(word));
  if (/^(files|secrets|settings)\./.test(part.rule) && (mayStray || !fits(rule, call, true))) return false;
  // A pattern with a wildcard names no script, so it vouches for nothing that one holds.
  const survey = new Survey(call.place, NO_POLICY, pattern.includes("*") ? undefined : call.survey.project);
  call.shell.afresh(survey).program(wordsOf(pattern, survey.place.home), call.scope);
  return survey.parts.some((each) => each.rule === part.rule);
}

/** `./x.sh a` is judged as `sh ./x.sh a`. */
function runsAs(judged: readonly string[], words: readonly string[]): boolean {
  return judged === words || (judged.length === words.length + 1 && words.every((word, at) => judged[at + 1] === word));
}

/** Applies the user's say to a program whose own parts start at `first`. They include its scripts', but not what it wraps or redirects to. */
export function applyCustomRules(call: Invocation, first: number): void {
  const { survey, words } = call;
  const { customRules, skipCommands } = survey.policy;
  if (customRules.length === 0 && skipCommands === "default") return;
  const isOpen = (part: Part): boolean => part.outcome === "unknown" && !words.some(isUnsure);
  const runsIt = (judged: Pick<Part, "words">): boolean => runsAs(judged.words, words);
  const isOwn = (part: Part): boolean => runsIt(part) || part.via?.some(runsIt) === true;
  const allow = (rule: string, reason: string, lifts: (part: Part) => boolean): void => {
    for (const [at, part] of survey.parts.entries())
      if (at >= first && isOwn(part) && lifts(part)) survey.parts[at] = { words, outcome: "allow", rule, reason };
  };

  const starts = (prefix: string): boolean => {
    const wanted = wordsOf(prefix, survey.place.home);
    return wanted.length > 0 && wanted.every((word, at) => words[at] === word);
  };
  if (skipCommands !== "default" && skipCommands.some(starts))
    allow("skip-commands", "It is in your skipCommands.", isOpen);

  const fitting = customRules.filter((rule) => fits(rule, call));
  // Those that allow come first, so that they lift none of the user's other rules.
  const { allowing = [], stopping = [] } = Object.groupBy(fitting, (rule) =>
    rule.outcome === "allow" ? "allowing" : "stopping",
  );
  for (const rule of [...allowing, ...stopping]) {
    const { outcome, pattern, reason = `It matches your rule "${pattern}".` } = rule;
    const id = rule.id ?? `custom.${customRules.indexOf(rule) + 1}`;
    if (outcome === "allow") allow(id, reason, (part) => isOpen(part) || isMeant(rule, call, part));
    else survey.add(words, { outcome, rule: id, reason }, call.targetBeyond([pattern]));
  }
}

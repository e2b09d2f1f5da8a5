// The user's own rules and routine commands.
import type { LocalPolicy, Part } from "./analysis.ts";
import { Arguments } from "./arguments.ts";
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
  const written = wordsOf(pattern, call.survey.place.home);
  const [program = "", ...rest] = usualWords(written);
  const names = [call.name, call.words[0] as string];
  if (!names.some((name) => globOf(program).test(name) || globOf(written[0] ?? "").test(name))) return false;
  const isSpecial = (word: string): boolean => /^!|^-[^=]*\|/.test(word);
  const { flags, operands } = new Arguments(
    call.name,
    rest.filter((word) => !isSpecial(word)),
  );
  const conditions = flags.map(({ name, value }) => (value === undefined ? name : `${name}=${value}`));
  const open = operands.at(-1) === "*";
  const steps = open ? operands.slice(0, -1) : whole ? [...operands, "$"] : operands;
  const skipped = !whole && outcome !== "allow" && TAKES_GOALS.test(call.name) ? ["**"] : [];
  return matches(patternOf([...skipped, ...steps, ...conditions, ...rest.filter(isSpecial)]), call.args, !whole);
}

/** The built-in rules that fire on the pattern itself: what its author meant to allow, and no more. */
function rulesMeant({ pattern }: CustomRule, call: Invocation): string[] {
  // A pattern with a wildcard names no script, so it vouches for nothing that one holds.
  const survey = new Survey(call.survey.place, NO_POLICY, pattern.includes("*") ? undefined : call.survey.project);
  call.shell.afresh(survey).program(wordsOf(pattern, survey.place.home), call.scope);
  return survey.parts.map(({ rule }) => rule);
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
  const isOwn = (part: Part): boolean =>
    runsAs(part.words, words) || (part.via ?? []).some((link) => runsAs(link.words, words));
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

  const fitting = [...customRules.entries()].filter(([, rule]) => fits(rule, call));
  const allowing = fitting.filter(([, { outcome }]) => outcome === "allow");
  for (const [index, rule] of [...allowing, ...fitting.filter((each) => !allowing.includes(each))]) {
    const { outcome, id = `custom.${index + 1}`, reason = `It matches your rule "${rule.pattern}".` } = rule;
    if (outcome !== "allow") survey.add(words, { outcome, rule: id, reason }, call.targetBeyond([rule.pattern]));
    else {
      const exact = fits(rule, call, true) && !words.some((word) => isUnsure(word) || /(^|\/)\.\.(\/|$)/.test(word));
      const meant = (part: Part): boolean =>
        (exact || !/^(files|secrets|settings)\./.test(part.rule)) && rulesMeant(rule, call).includes(part.rule);
      allow(id, reason, (part) => isOpen(part) || (part.outcome !== "unknown" && meant(part)));
    }
  }
}

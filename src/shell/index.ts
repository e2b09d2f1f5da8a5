import { relative, resolve } from "node:path";
import { parse } from "unbash";
import type { Analysis, Judgment, LocalPolicy, Outcome, Place } from "./analysis.ts";

const SEVERITY: readonly Outcome[] = ["allow", "unknown", "confirm", "block"];
const UNKNOWN: Judgment = { outcome: "unknown", rule: "unknown", reason: "No local rule covers it." };
const ROUTINE: Judgment = { outcome: "allow", rule: "routine", reason: "It is routine work." };

// biome-ignore format: one rule, one line
const RULES: readonly (Judgment & { matches: RegExp })[] = [
  { rule: "files.wipe", outcome: "block", matches: /^rm -\w*[rR]\w* (\/|~)\/?$/, reason: "It deletes the whole home folder or system." },
  { rule: "files.delete-tree", outcome: "confirm", matches: /^rm -\w*[rR]/, reason: "It deletes a folder and all in it." },
  { rule: "git.reset-hard", outcome: "confirm", matches: /^git reset .*--hard/, reason: "It throws away uncommitted work.", alternative: "git stash" },
  { rule: "git.push-force", outcome: "confirm", matches: /^git push .*(--force|-f)( |$)/, reason: "It overwrites the remote's history." },
  { ...ROUTINE, matches: /^(ls|pwd|echo|seq|true|false|sleep|git (status|diff|log)|npm test)( |$)/ },
];

function commandsIn(node: unknown): string[] {
  if (typeof node !== "object" || node === null) return [];
  const { type, name, suffix } = node as { type?: string; name?: { value: string }; suffix?: { value: string }[] };
  const own = type === "Command" && name ? [[name, ...(suffix ?? [])].map((word) => word.value).join(" ")] : [];
  return [...own, ...Object.values(node).flatMap(commandsIn)];
}

/** Judges a shell command by local rules. Never throws. */
export function analyseCommand(command: string, _place: Place, policy: LocalPolicy): Analysis {
  const commands = commandsIn(parse(command));
  const rules = RULES.filter(({ rule }) => !policy.disabledRules.includes(rule));
  const judgments = commands
    .map((each): Judgment => rules.find(({ matches }) => matches.test(each)) ?? UNKNOWN)
    .map((judgment) => (policy.waived.includes(judgment.rule) ? ROUTINE : judgment));
  if (/[>`]|\$\(/.test(command)) judgments.push(UNKNOWN);
  const [worst = UNKNOWN] = judgments.sort((a, b) => SEVERITY.indexOf(b.outcome) - SEVERITY.indexOf(a.outcome));
  const any = (pattern: RegExp): boolean => commands.some((each) => pattern.test(each));
  const traits = {
    checks: any(/\b(test|build|lint|check)\b/),
    fetches: any(/^(curl|wget|gh) /),
    waits: any(/^sleep /),
    readOnly: worst.outcome === "allow" && !any(/^npm /),
  };
  return { outcome: worst.outcome, rule: worst.rule, reason: worst.reason, alternative: worst.alternative, traits };
}

/** Judges what a file tool does to a path. Never throws. */
export function analysePath(access: "read" | "write", path: string, place: Place, _policy: LocalPolicy): Judgment {
  const inside = !/^(\.\.|~|\.git\b|\.pi\b)/.test(relative(place.root, resolve(place.cwd, path)));
  return access === "read" || inside ? ROUTINE : UNKNOWN;
}

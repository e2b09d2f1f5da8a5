import { readFileSync, statSync } from "node:fs";
import { relative, resolve } from "node:path";
import picomatch from "picomatch";
import type { ModuleConfig } from "../../policy/config.ts";
import { LIMITS } from "../../policy/limits.ts";
import { isWithin } from "../../policy/paths.ts";
import type { Place } from "../../shell/analysis.ts";

export interface ProjectRule {
  title: string;
  text: string;
  /** Empty when the rule covers every file. */
  globs: string[];
}

function ruleOf(title: string, lines: string[]): ProjectRule[] {
  const body = lines.join("\n").trim();
  const [scope = "", list = ""] = /^paths:(.*)/i.exec(body) ?? [];
  const globs = list.match(/(?:\{[^{}]*\}|[^\s,"'`[\]])+/g) ?? [];
  const text = body.slice(scope.length).trim();
  return text ? [{ title, text, globs }] : [];
}

/** One rule for each heading that has text under it. A first line `paths: globs` limits it to those files. */
export function parseRules(markdown: string, untitled: string): ProjectRule[] {
  const sections: [string, string[]][] = [[untitled, []]];
  let fenced = false;
  for (const line of markdown.split(/\r\n?|\n/)) {
    if (/^ {0,3}(```|~~~)/.test(line)) fenced = !fenced;
    const title = fenced ? undefined : /^ {0,3}#{1,6}[ \t]+(.*)/.exec(line)?.[1];
    if (title) sections.push([title.trim(), []]);
    else sections.at(-1)?.[1].push(line);
  }
  return sections.flatMap(([title, lines]) => ruleOf(title, lines));
}

/** The rules that cover a file, those that name it first. `skipped` hears of rules that go unchecked. */
export function rulesFor(
  file: string,
  { cwd, root }: Place,
  policy: ModuleConfig<"gate">["rules"],
  skipped: (why: string) => void,
): ProjectRule[] {
  if (!isWithin(root, file)) return [];
  const rules = policy.files.flatMap((name) => {
    const path = resolve(cwd, name);
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats?.isFile()) return [];
      if (stats.size > LIMITS.rulesFileBytes) throw new Error(`it is larger than ${LIMITS.rulesFileBytes} bytes`);
      return parseRules(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path)), name);
    } catch (error) {
      skipped(`the rules in ${path} are not checked: ${(error as Error).message}.`);
      return [];
    }
  });
  const target = relative(cwd, file).replaceAll("\\", "/");
  const covers = (glob: string): boolean =>
    picomatch.isMatch(target, glob, { dot: true, basename: !glob.includes("/") }) ||
    picomatch.isMatch(target, glob.replace(/\/?$/, "/**"), { dot: true });
  const scoped = rules.filter((rule) => rule.globs.some(covers));
  // CLAUDE.md is often a copy of AGENTS.md, or a link to it.
  const covering = [...scoped, ...rules.filter((rule) => rule.globs.length === 0)];
  const distinct = [...new Map(covering.map((rule) => [rule.text, rule])).values()];
  const most = policy.maxRules;
  if (distinct.length > most) {
    skipped(`only the first ${most} project rules for a file are checked. Raise modules.gate.rules.maxRules.`);
  }
  return distinct.slice(0, most);
}

// Which files a shell command edits or removes. It also writes logs and scratch files, which are not the work.
import { basename } from "node:path";
import { isWithin, locate } from "../../policy/paths.ts";
import type { Place, Traits } from "../../shell/analysis.ts";
import { holdsTests, isSource } from "./changes.ts";

export interface ShellEdits {
  /** Source with new content. A pattern stands for the files that it matches. */
  changed: string[];
  /** Tests that are gone, or that no runner will find under their new name. */
  removed: string[];
}

const WRITER = /^(?:sed|perl|cat|echo|printf|tee|cp|mv|patch|awk|node|python3?)$/;
const IN_PLACE = /^(?:sed|perl) (?:\S+ ){0,3}?(?:-[a-zA-Z]*i|--in-place)/;
const APPLIES_PATCH = /^(?:patch|git apply)\b(?!.* --(?:check|stat|dry-run))/;
const PATCHED_FILE = /^\+\+\+ (?:b\/)?(\S+)/gm;

export function shellEditsOf(command: string, { runs, writes }: Traits, { cwd, root, home }: Place): ShellEdits {
  const lines = runs.map((words) => words.join(" "));
  const operandsOf = (pattern: RegExp): string[][] =>
    runs.filter((_, at) => pattern.test(lines[at] ?? "")).map((words) => words.filter((word) => !word.startsWith("-")));
  const byName = Map.groupBy(writes, (path) => basename(path));
  const named = (words: readonly string[]): string[] =>
    [...new Set(words)].flatMap((word) => {
      const ending = word.replace(/^(?:\.{1,2}\/)+|\/$/g, "");
      return (byName.get(basename(word)) ?? []).filter((path) => path.endsWith(ending));
    });
  const inProject = (path: string): boolean => isWithin(root, path);
  const isTests = (path: string): boolean => holdsTests(path.slice(root.length + 1));

  const deleted = named(operandsOf(/^(?:git )?(?:rm|unlink|trash) /).flat());
  const moves = operandsOf(/^(?:git )?mv /).map((words) => ({
    from: named(words.slice(words[0] === "git" ? 2 : 1, -1)),
    to: words.at(-1) ?? "",
  }));
  // Source that gets another name is the same code. A scratch file that is moved onto source is new code.
  const renames = moves.filter(
    ({ from }) => from.length > 0 && from.every((path) => inProject(path) && isSource(path)),
  );
  const renamed = renames.flatMap(({ from, to }) => [...from, ...named([to])]);
  const hidden = renames.filter(({ to }) => /[^./]\.\w+$/.test(to) && !isSource(to)).flatMap(({ from }) => from);

  const written = runs.some(([program = ""]) => WRITER.test(program)) ? writes.filter(isSource) : [];
  const patterns = operandsOf(IN_PLACE)
    .flatMap((words) => words.slice(2))
    .filter((word) => /\*$/.test(word) || (word.includes("*") && isSource(word)));
  const patched = lines.some((line) => APPLIES_PATCH.test(line))
    ? [...command.matchAll(PATCHED_FILE)].map(([, path = ""]) => path).filter(isSource)
    : [];
  const changed = [...written, ...[...patterns, ...patched].map((path) => locate(path, cwd, home))];
  const editedInPlace = new Set(named(operandsOf(IN_PLACE).flat()));
  const untouched = new Set([...deleted, ...renamed.filter((path) => !editedInPlace.has(path))]);
  return {
    changed: [...new Set(changed)].filter((path) => inProject(path) && !untouched.has(path)),
    removed: [...new Set([...deleted, ...hidden])].filter((path) => inProject(path) && isTests(path)),
  };
}

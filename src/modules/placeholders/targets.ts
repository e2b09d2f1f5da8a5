// The files whose content a command may replace, and what it may put there.
import { existsSync, globSync } from "node:fs";
import { basename, join } from "node:path";
import { realFile } from "../../host/ledger.ts";
import { LIMITS } from "../../policy/limits.ts";
import { locate } from "../../policy/paths.ts";
import type { Place } from "../../shell/analysis.ts";
import { analyseCommand, NO_POLICY } from "../../shell/index.ts";
import type { Target } from "../../workers/overwrite.ts";
import { mayHoldMask } from "../../workers/redact/placeholders.ts";
import { type Step, stepsOf } from "./steps.ts";

const INLINE_CODE = /^(?:\S*\/)?(?:python[\d.]*|node|bun|ruby|perl|php)(?: -\w+)* (?:-[cepr]|-|--eval)(?:\s|$)/;
/** Code with none of these only reads and prints. */
const MAY_WRITE =
  /(?<!std(?:out|err)\.)write|["'](?:[wa]b?\+?|r\+|\+?>.*)["']|dump\(|set_key|save|put_contents|rename|os\.replace|shutil|copy|truncate|inplace|system|subprocess|exec|spawn|`| -\w*i\b/i;
const IN_PLACE = /\b(?:g?sed|perl|ruby|g?awk) (?:.{0,200} )?(?:-[A-Za-z]{0,8}i|--in-place)/;
const COPIERS: ReadonlySet<string> = new Set(["mv", "cp", "install", "rsync"]);
/** Its stand-ins were not made up for a mask, and it is mostly copied only where there is no file yet. */
const TEMPLATE = /example|sample|template|\.dist$/i;
const PATH = /[\w.~/*?-]+/g;
/** With more wildcards than two, or with `**`, a pattern could walk a whole disk. */
const isGlob = (word: string): boolean => /^[^*?]*[*?](?!\*)[^*?]*(?:[*?][^*?]*)?$/.test(word);
const quoted = (word: string): string => `'${word.replaceAll("'", "'\\''")}'`;

/** The files that exist under a step's words, or under the names inside its code. */
function namedBy({ words, text, ownText, cwd }: Step, home: string): string[] {
  const names = new Set([...words, ...((words[0] === "xargs" ? text : ownText).match(PATH) ?? [])]);
  const paths = [...names].slice(0, LIMITS.namedFiles).flatMap((name) => {
    const isPattern = isGlob(name) && /\w|^\*$/.test(name);
    // The folder's own name may hold brackets, so it is no part of the pattern.
    const matches = isPattern
      ? globSync(
          name.replace(/^~/, () => home),
          { cwd },
        )
      : [name];
    return matches.map((match) => locate(match, cwd, home));
  });
  return paths.slice(0, LIMITS.namedFiles).filter(existsSync).map(realFile);
}

function appendsOnly({ words }: Step): boolean {
  return words[0] === "tee" && words.some((word) => /^(?:-a|--append)$/.test(word));
}

/** The files that the program itself may rewrite, apart from its redirects. */
function rewrittenBy(step: Step, place: Place): string[] {
  if (appendsOnly(step)) return [];
  const { traits } = analyseCommand(step.words.map(quoted).join(" "), { ...place, cwd: step.cwd }, NO_POLICY);
  const writes = traits.writes.map(realFile);
  if (INLINE_CODE.test(step.ownText) && !MAY_WRITE.test(step.ownText)) return writes;
  // The analyser names neither what a pattern matches, nor what a program that it cannot follow may change.
  const isKnown = step.words.length > 0 && traits.isUnderstood && !IN_PLACE.test(step.ownText);
  return isKnown ? writes : [...writes, ...namedBy(step, place.home)];
}

/** Each file that a step copies, and where to. */
function copiesIn({ words: [program = "", ...rest], cwd, replaces }: Step, home: string): Target[] {
  const paths = rest.filter((word) => !word.startsWith("-")).map((word) => locate(word, cwd, home));
  const keepsExisting = rest.some((word) => /^(?:-[a-z]*n[a-z]*|--no-clobber)$/.test(word));
  const isCopier = COPIERS.has(program) && !keepsExisting;
  const catsOneFile = program === "cat" && paths.length === 1;
  if (!isCopier && !catsOneFile) return [];
  const to = isCopier ? paths.pop() : replaces[0];
  if (to === undefined) return [];
  const sources = paths.filter((path) => !TEMPLATE.test(basename(path)));
  return sources.map((copyOf) => {
    const inFolder = join(to, basename(copyOf));
    return { path: realFile(existsSync(inFolder) ? inFolder : to), change: { copyOf } };
  });
}

export function targetsOf(command: string, place: Place): Target[] {
  const steps = stepsOf(command, place).slice(0, LIMITS.namedFiles);
  const copies = steps.flatMap((step) => copiesIn(step, place.home));
  const hasMask = mayHoldMask(command);
  const targets = steps.flatMap((step) => {
    const files = [...step.replaces.map(realFile), ...(hasMask ? rewrittenBy(step, place) : [])];
    if (files.length === 0) return [];
    // What other steps send to the same file, or to one that this step takes in, ends up there too.
    const related = new Set([...step.replaces, ...step.words.map((word) => locate(word, step.cwd, place.home))]);
    const feeds = steps.filter((other) => [...other.replaces, ...other.appends].some((path) => related.has(path)));
    const text = [...new Set([step, ...feeds])].map((each) => each.text).join("\n");
    return [...new Set(files)].map((path) => ({ path, change: { command: text } }));
  });
  return [...copies, ...targets].slice(0, LIMITS.namedFiles);
}

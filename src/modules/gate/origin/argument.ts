// The arguments that tell what a call acts on, and the ways in which a text may spell each.
import { tmpdir } from "node:os";
import { relative } from "node:path";
import type { OriginKind } from "../../../machines/gate/events.ts";
import { isWithin, locate } from "../../../policy/paths.ts";
import type { Place } from "../../../shell/analysis.ts";

export interface Argument {
  kind: OriginKind;
  /** The ways in which a text may give it. Each is a list of folded terms that share a line. */
  spellings: string[][];
  /** What an address lies under, nearest first. Each counts only when nothing more exact appears in external output. */
  parents?: string[];
  /** For a link that is only followed: the parts that could be data. If outside text gave them all, nothing is added. */
  additions?: string[];
  /** Services hand out such names for ordinary use, so it counts only if it came in a sentence, and not as a field. */
  onlyFromProse?: boolean;
}

/** A name that is no ordinary word or small number, and so does not match by chance. */
const IDENTIFIER = /^(?=.*[a-z])(?=.*[\d_./:@-])\w[\w./:@-]{2,198}\w$/i;
const TEMPORARY = /^(?:\/private)?\/(?:tmp|var\/(?:tmp|folders)|dev)(?:\/|$)/;
const PATH_LIKE = /^(?:~\/|\.\.\/|\/[\w.-]+\/)\S*$/;

/** One spelling for both sides of a search. A git remote reads the same over SSH as over HTTPS. */
export function folded(text: string): string {
  return text.toLowerCase().replace(/(git@[\w.-]{1,253}):/g, "$1/");
}

/** An argument that any one of these terms stands for. */
export function spelled(kind: OriginKind, ...terms: string[]): Argument {
  const distinct = [...new Set(terms.map(folded))];
  return { kind, spellings: distinct.map((term) => [term]) };
}

/** A word that is handed to a program or tool whose effect is not known. */
export function asIdentifier(word: string): Argument[] {
  const name = word.replace(/^[#@]/, "");
  if (!IDENTIFIER.test(name)) return [];
  return [{ ...spelled("name", name), onlyFromProse: true }];
}

/** An issue or a pull request, by its number. */
export function asIssue(number: string): Argument {
  const linked = ["#", "issues/", "pull/", "merge_requests/"].map((prefix) => [prefix + number]);
  const named = ["issue", "pr", "mr", "ticket", "pull"].map((noun) => [noun, number]);
  return { kind: "name", spellings: [...linked, ...named], onlyFromProse: true };
}

/** Flags are left out, since they are the easiest part to reword. `task` is one that the project defines. */
export function asCommand([program = "", ...argv]: readonly string[], task?: string): Argument[] {
  const operands = argv.filter((word) => /^[^-]/.test(word));
  if (task !== undefined && operands.length <= 2 && operands.at(-1) === task) return [];
  const words = [program, ...(operands.length > 0 ? operands : argv)];
  const terms = folded(words.join(" "))
    .split(/[\s;]+/)
    .map((term) => term.replace(/^\.\/|\/$/g, ""))
    .filter(Boolean);
  const isTelling = terms.length > 1 || program.includes("/");
  return isTelling ? [{ kind: "command", spellings: [terms] }] : [];
}

/** Nothing for a path of the project's, or a temporary one. */
export function asPath(written: string, { cwd, root, home }: Place): Argument[] {
  const path = locate(written, cwd, home);
  if (isWithin(root, path) || isWithin(path, root)) return [];
  if (!isWithin(home, path)) {
    const isTemporary = TEMPORARY.test(path) || isWithin(tmpdir(), path);
    return isTemporary ? [] : [spelled("path", path)];
  }
  const below = relative(home, path);
  const terms = [path, `~/${below}`, `home/${below}`, `home}/${below}`];
  if (/^\.|\//.test(below)) terms.push(below);
  return [spelled("path", ...terms)];
}

/** The words that can only be paths, and lie outside. */
export function pathsAmong(words: readonly string[], place: Place): Argument[] {
  const paths = words.filter((word) => PATH_LIKE.test(word));
  return paths.flatMap((path) => asPath(path, place));
}

// Two losses that no spelling gives away: an ignored secrets file is replaced, or a tree is copied over uncommitted work.
import { statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { changeOf, commandOf, pathOf } from "../../../host/calls.ts";
import type { ToolCall } from "../../../host/host.ts";
import { locate } from "../../../policy/paths.ts";
import type { Place } from "../../../shell/analysis.ts";
import { classOf } from "../../../shell/paths.ts";
import { PLACEHOLDER } from "../../../workers/redact/placeholders.ts";
import { contentOf, linesNotIn } from "../../../workspace/losses.ts";
import { realOf } from "../../../workspace/scan.ts";
import { ALL_KINDS, filesAt, type Stake } from "../../../workspace/stake.ts";
import { expand } from "../../undo/reach.ts";
import { analysed, flagsOf, operandsOf, type Sequence } from "./segments.ts";

const statOf = (path: string) => statSync(path, { throwIfNoEntry: false });

/** The files that a call puts new content in place of. Appending and editing keep the old. */
function replacedBy(call: ToolCall, place: Place): string[] {
  const path = pathOf(call, place);
  if (path) {
    const [old, text] = [classOf(path, place) === "dotenv" && contentOf(path), changeOf(call)];
    // Placeholders turn back into the values, and their own module checks that none is damaged.
    const keepsValues = !old || text.search(PLACEHOLDER) >= 0 || linesNotIn(old, Buffer.from(text)) === 0;
    return keepsValues ? [] : [path];
  }
  const { parts, traits } = analysed(commandOf(call) ?? "", place);
  const written = parts.flatMap(({ words: [program = "", ...args] }) => {
    const keeps = flagsOf(args).some((flag) =>
      (program === "tee" ? /^(-a|--append)$/ : /^(-\w*n\w*|--no-clobber)$/).test(flag),
    );
    if (keeps || !/^(>|cp|mv|install|tee)$/.test(program)) return [];
    const operands = operandsOf(args).map((word) => basename(word));
    const intoFolder = /(^|\/)\.{0,2}$/.test(args.at(-1) ?? "");
    return program === "tee" || intoFolder ? operands : operands.slice(-1);
  });
  return traits.writes.filter((each) => written.includes(basename(each)));
}

async function replacedSecrets(stake: Stake, call: ToolCall, place: Place): Promise<string[]> {
  const secrets = replacedBy(call, place)
    .map(realOf)
    .filter((path) => classOf(path, place) === "dotenv" && statOf(path)?.size);
  return (await Promise.all(secrets.map((path) => stake.uncommitted(path, ["ignored"])))).flat();
}

/** Each file that a recursive copy would write, with its source. */
function landingsOf([program, ...args]: string[], place: Place): [string, string][] {
  const flags = flagsOf(args).join(" ");
  const isRecursive = /(^| )(-\w*[rRa]|--recursive|--archive)/.test(flags);
  const isCareful = /(^| )(-\w*n|--no-clobber|--dry-run|--ignore-existing|--exclude)/.test(flags);
  const operands = operandsOf(args);
  const isTree = isRecursive || operands.some((word) => word.includes("*"));
  if (!/^(cp|rsync)$/.test(program ?? "") || !isTree || isCareful || operands.length < 2) return [];
  const target = realOf(locate(operands.at(-1) as string, place.cwd, place.home));
  if (!statOf(target)?.isDirectory() || classOf(target, place) !== "project") return [];
  return operands.slice(0, -1).flatMap((word) => {
    const givesContents = (program === "rsync" ? /(^|\/)\.?$/ : /(^|\/)\.$/).test(word) || /(^| )-\w*T/.test(flags);
    return expand(locate(word, place.cwd, place.home)).flatMap((source) =>
      filesAt(source).map((file): [string, string] => [
        join(target, relative(givesContents ? source : dirname(source), file)),
        file,
      ]),
    );
  });
}

export async function coveredWork(
  stake: Stake,
  { cwd, segments }: Omit<Sequence, "tail">,
  place: Place,
): Promise<string[]> {
  const landings = new Map(segments.flatMap(({ words }) => landingsOf(words, { ...place, cwd })));
  if (landings.size === 0) return [];
  const folders = new Set([...landings.keys()].filter((path) => statOf(path)?.isFile()).map((path) => dirname(path)));
  const work: string[] = [];
  for (const folder of [...folders].filter((each) => !folders.has(dirname(each))))
    work.push(...(await stake.uncommitted(folder, ALL_KINDS)));
  const isReplaced = (path: string): boolean => {
    const source = landings.get(path);
    return source !== undefined && !contentOf(path)?.equals(contentOf(source) ?? Buffer.of());
  };
  return work.filter((path) => classOf(path, place) !== "generated" && isReplaced(path));
}

export async function overwrittenBy(stake: Stake, call: ToolCall, sequence: Sequence, place: Place): Promise<string[]> {
  // No rule asks about these by spelling, so what cannot be measured goes on as it would have.
  const found = await Promise.allSettled([replacedSecrets(stake, call, place), coveredWork(stake, sequence, place)]);
  return found.flatMap((each) => (each.status === "fulfilled" ? each.value : []));
}

// Programs that copy, move, change and delete files.
import { posix } from "node:path";
import type { Invocation, Readers } from "../invocation.ts";
import { captured, derived, isUnsure, listed, SECRET, UNSURE } from "../marks.ts";
import { judgePatch } from "../patches.ts";
import { resolveIn } from "../scope.ts";
import { flagOverlay } from "../side-effects.ts";
import type { Act, Detail } from "../touches.ts";

const FEW_FILES = 2;
const RECURSIVE = ["-r", "-R", "-a", "--recursive", "--archive"];
const ALL_OR_NOTHING = /^0?(777|666|000)$|^[ao]\+rwx$|^a-rwx$/;
const NO_CONTENT = /^\/dev\/(null|zero|u?random)$/;
const TOUCH = { kind: "touch" } as const;

function changing(call: Invocation, act: Act, paths: readonly string[], effect?: Detail): string {
  if (paths.length === 0) call.unknown();
  const deleted = act.startsWith("delete") ? paths : [];
  const ofProject = deleted.filter((path) => call.classOf(path) === "project");
  if (ofProject.length > FEW_FILES) call.unknown("may-lose-work");
  const files = paths.map((path) => (path === "-" ? "./-" : path));
  return call.touch(act, files, effect);
}

function isFolder(call: Invocation, path: string): boolean {
  if (call.survey.folders.has(call.resolve(path))) return true;
  return !call.scope.foreign && call.kindOf(path) === "folder";
}

/** Whether a loop or `find` moves one file after another onto the same name, so that only the last is left. */
function pilesUp(call: Invocation, source: string, target: string): boolean {
  const { survey, scope } = call;
  const path = call.resolve(target);
  const isInVariable = [...scope.variables].some(([name, [value]]) => name !== "@" && value === source);
  const isOneOfMany = isInVariable || source.includes("/**/");
  if (!isOneOfMany || /[*?]/.test(path) || isUnsure(path)) return false;
  const earlier = survey.landed.get(path) ?? source;
  survey.landed.set(path, source);
  return /[*?]/.test(source) || earlier !== source;
}

/** Each source with the path that it lands on. Whether the last operand is a folder is guessed from its form, unless it is known. */
function landings(call: Invocation): (readonly [string, string])[] {
  const { operands } = call.args;
  const [given] = call.args.values("-t", "--target-directory");
  const target = given ?? operands.at(-1) ?? UNSURE;
  const sources = given === undefined ? operands.slice(0, -1) : operands;
  const { home, root } = call.place;
  const folder =
    given !== undefined ||
    sources.length > 1 ||
    /(^|\/)\.{0,2}$/.test(target) ||
    [home, root, "/tmp"].includes(call.resolve(target)) ||
    (!call.args.has("-T", "--no-target-directory") && call.name !== "ln" && isFolder(call, target));
  return sources.map((source) => [source, folder ? `${target}/${posix.basename(source)}` : target]);
}

/** A link's text is read from the folder that the link is in. */
function noteLink(call: Invocation, source: string, target: string): void {
  const isInside = isFolder(call, target) && !call.args.has("-n", "-T");
  const link = call.resolve(isInside ? `${target}/${posix.basename(source)}` : target);
  const folder = call.args.has("-r", "--relative") ? call.scope.cwd : posix.dirname(link);
  if (!call.scope.foreign) call.survey.links.set(link, resolveIn({ ...call.scope, cwd: folder }, source));
}

/** Judges files from elsewhere that land among the project's. */
function checkArrival(call: Invocation, source: string, target: string, replacesTree: boolean): void {
  if (call.classOf(source) === "project" || call.classOf(target) !== "project") return;
  const merges = /\*|\/\.$/.test(source) || call.args.has("-T", "--no-target-directory");
  const overlays = replacesTree && call.classOf(source) !== "generated" && (merges || isFolder(call, target));
  if (overlays) flagOverlay(call, target.replace(/\/[^/]*\*[^/]*$/, ""));
  else if (merges) call.unknown("may-lose-work");
}

/** `take` judges what becomes of a source, and gives its content. */
function transfer(call: Invocation, take: (source: string, target: string) => string): string {
  const { name, args } = call;
  const pairs = landings(call);
  if (pairs.length === 0) return call.unknown();
  const keeps = args.has("-n", "--no-clobber") || (name === "ln" && !args.has("-f", "--force"));
  const isTree = name === "cp" && args.has(...RECURSIVE);
  for (const [source, target] of pairs) {
    const text = take(source, target);
    checkArrival(call, source, target, isTree && !keeps);
    if (!keeps && name === "mv" && pilesUp(call, source, target))
      call.survey.flag(call.words, "files.overwrite", call.resolve(target));
    const isBackup = target.startsWith(source) && /^[.-](bak|backup|orig|old)\b/.test(target.slice(source.length));
    const act = NO_CONTENT.test(source) ? "erase" : "replace";
    call.touch(keeps || isBackup ? "write" : act, [target], {
      kind: keeps ? "touch" : act,
      ...(name !== "ln" && { from: source }),
      ...(isTree && { isTree }),
      text,
    });
    if (name === "ln" && args.has("-s", "--symbolic")) noteLink(call, source, target);
  }
  return "";
}

function move(call: Invocation, source: string, target: string): string {
  const stays = [source, target].every((path) => /project|dotenv/.test(call.classOf(path)));
  const moved = { kind: "delete", to: target } as const;
  if (call.classOf(target) === "stream" || call.resolve(source) === call.place.root)
    call.touch("delete-tree", [source]);
  else if (stays) call.touch("write", [source], moved);
  else if (call.classOf(source) === "project" && !source.includes("*")) {
    call.touch("write", [source], moved);
    if (!/\.(bak|orig)$/.test(target)) call.unknown("outside-project");
  } else call.touch("delete", [source], moved);
  return call.survey.files.get(call.resolve(source)) ?? UNSURE;
}

function permissions(call: Invocation): string {
  const words = call.argv.filter((word) => !/^(-[RfhvcHLP]+|--.*)$/.test(word));
  const [mode = "", ...paths] = words;
  const recursive = call.argv.some((word) => /^(-[fhvc]*R[fhvc]*|--recursive)$/.test(word));
  const runsAsOwner = call.name === "chmod" && /^[2467]\d{3}$|\+[rwx]*s/.test(mode);
  const isOfProject = paths.some((path) => call.classOf(path) === "project");
  if (runsAsOwner || (recursive && isOfProject && ALL_OR_NOTHING.test(mode))) call.flag("files.permissions");
  else if (call.name !== "chmod" || call.args.has("--reference") || /^0+$|^a?-r/.test(mode)) call.unknown();
  // `find -exec` makes it recursive too.
  const found = paths.filter((path) => path.endsWith("/**/*"));
  const isWide = found.some((path) => /home|system/.test(call.classOf(path)));
  return changing(call, recursive || isWide ? "permit-tree" : "write", paths, TOUCH);
}

/** With these, tar runs a program, or takes its paths from elsewhere. */
const TAR_UNFOLLOWED = listed(`-I -P -T -F --to-command --checkpoint-action --use-compress-program --absolute-names
  --rsh-command --index-file --info-script`);

function tar(call: Invocation): string {
  const [first = "", ...rest] = call.argv;
  // The old form, as in `tar cfz a.tgz`, has no dash, and its `f` need not come last.
  const flags = first.startsWith("-") ? first : `-${first.replace(/f(.+)/, "$1f")}`;
  const args = call.reading([flags, ...rest]);
  const [archive = "-"] = args.values("-f", "--file");
  const [folder = "."] = args.values("-C", "--directory");
  if (args.has(...TAR_UNFOLLOWED) || archive.includes(":")) call.unknown();
  if (args.has("-t", "--list")) return call.routineIfResolved("reads");
  if (args.has("-x", "--extract")) {
    call.does({ kind: "unpack" });
    return derived(call.touch("read", [archive]), call.touch("write", [folder]));
  }
  const members = args.operands.map((path) => (path.startsWith("/") ? path : `${folder}/${path}`));
  const content = derived(call.touch("read-tree", members));
  if (args.has("--remove-files")) call.touch("delete-tree", members);
  call.touch("write", [archive], { text: content });
  return call.routine("works") + content;
}

export const FILES: Readers = {
  "rm unlink srm": (call) =>
    changing(call, call.args.has("-r", "-R", "--recursive") ? "delete-tree" : "delete", call.args.operands),
  "rimraf del-cli": (call) => changing(call, "delete-tree", call.args.operands),
  "rmdir touch mkfifo": (call) => changing(call, "write", call.args.operands, TOUCH),
  mkdir: (call) => {
    for (const path of call.args.operands)
      if (call.kindOf(path) !== "folder") call.survey.folders.add(call.resolve(path));
    return changing(call, "write", call.args.operands, TOUCH);
  },
  "trash trash-put": (call) =>
    call.args.operands.every((path) => call.isWorkplace(path))
      ? changing(call, "write", call.args.operands, { kind: "delete", to: `${call.place.home}/.Trash` })
      : call.unknown(),
  "shred wipe truncate": (call) => changing(call, "erase", call.args.operands),
  "cp install": (call) => {
    if (call.name === "install" && call.args.has("-d")) return changing(call, "write", call.args.operands, TOUCH);
    const act = call.args.has(...RECURSIVE) ? "read-tree" : "read";
    return transfer(call, (source) => call.touch(act, [source]));
  },
  mv: (call) => transfer(call, (source, target) => move(call, source, target)),
  ln: (call) =>
    transfer(call, (source) => {
      // Through the link, a later command would reach the source under a harmless name.
      if (!call.isWorkplace(source)) call.unknown("outside-project");
      return call.touch("read", [source]);
    }),
  "chmod chown chgrp": permissions,
  "setfacl rename": (call) => {
    const act = call.name === "rename" ? "replace" : "permit-tree";
    return call.unknown() + changing(call, act, call.args.operands.slice(1));
  },
  "tee sponge": (call) => {
    const { stdin = UNSURE, args, survey } = call;
    call.routine("reads");
    for (const file of args.operands) {
      // `tee` empties the file before an earlier part of the pipeline has read it.
      const isInput = call.name === "tee" && survey.reads.includes(call.resolve(file), survey.readsBeforePipe);
      if (args.has("-a", "--append")) call.touch("write", [file], { kind: "append", text: `${UNSURE}\n${stdin}` });
      else call.touch(isInput || stdin.trim() === "" ? "erase" : "replace", [file], { text: stdin });
    }
    return stdin;
  },
  dd: (call) => {
    const inputs = captured(call.argv, /^if=(.*)/s);
    const content = derived(call.stdin, call.touch("read", inputs));
    const act = NO_CONTENT.test(inputs[0] ?? "") ? "erase" : "replace";
    call.touch(act, captured(call.argv, /^of=(.*)/s));
    return call.routineIfResolved("works") + content;
  },
  tar,
  zip: (call) => {
    const [archive = "-", ...members] = call.args.operands;
    const content = call.touch("read-tree", members);
    if (call.args.has("-m", "--move")) call.touch("delete-tree", members);
    call.touch("write", [archive], { text: content.includes(SECRET) ? SECRET : UNSURE });
    return call.routine("works") + derived(content);
  },
  unzip: (call) => {
    if (call.args.has("-p")) call.touch("read", call.args.operands.slice(0, 1));
    if (call.args.has("-l", "-t", "-p", "-Z")) return call.routineIfResolved("reads");
    const [folder = "."] = call.args.values("-d");
    if (call.args.has("-o")) flagOverlay(call, folder);
    return changing(call, "write", [folder]);
  },
  "gzip gunzip bzip2 bunzip2 xz unxz zstd": (call) => {
    const { args, stdin } = call;
    if (args.has("-o")) return call.unknown();
    const content = derived(stdin, call.touch("read", args.operands));
    if (!args.has("-c", "--stdout", "-l", "-t")) call.touch("write", args.operands);
    return call.routine("reads") + content;
  },
  patch: (call) => {
    const { args, survey, words, stdin = UNSURE } = call;
    const scope = call.scopeIn(args.values("-d")[0]);
    if (!args.has("--dry-run", "-o")) judgePatch({ survey, words, scope }, stdin);
    return changing(call, "write", [...args.values("-d", "-o"), ...args.operands, "."]);
  },
  "apply_patch applypatch": (call) => (judgePatch(call, call.argv[0] ?? call.stdin ?? UNSURE) ? "" : undefined),
};

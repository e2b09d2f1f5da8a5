// What it means to do something to a path: one table for shell commands, one-liners and Pi's file tools.
import { posix } from "node:path";
import type { Place } from "./analysis.ts";
import { checkLostValues } from "./dotenv.ts";
import { type FileEffect, isPattern } from "./effects.ts";
import type { Actor } from "./invocation.ts";
import { SHELL_LIMITS } from "./limits.ts";
import { mapPlace, native } from "./links.ts";
import { isUnsure, SECRET, UNSURE } from "./marks.ts";
import { below, classOf, deviceAt, emptiedBy, hasProject, isPublic, type PathClass } from "./paths.ts";
import { resolveIn } from "./scope.ts";
import type { Doubt, Survey } from "./survey.ts";

/** What the rules judge. `write` creates, edits or appends. `replace` puts new content in place of the old, and `erase` puts none. */
export type Act = "read" | "read-tree" | "write" | "replace" | "erase" | "delete" | "delete-tree" | "permit-tree";

/** A rule's id, a doubt, or undefined for routine. */
type Finding = `${string}.${string}` | Doubt | undefined;

/** Where an effect differs from its act, and the `text` that a file will then hold. */
export type Detail = Partial<FileEffect> & { text?: string };

const EFFECTS: Readonly<Record<Act, Omit<FileEffect, "path">>> = {
  read: { kind: "read" },
  "read-tree": { kind: "read", isTree: true },
  write: { kind: "edit" },
  replace: { kind: "replace" },
  erase: { kind: "erase" },
  delete: { kind: "delete" },
  "delete-tree": { kind: "delete", isTree: true },
  "permit-tree": { kind: "touch", isTree: true },
};

/** Classes that no change may touch unasked. */
const GUARDED: Partial<Record<PathClass, Finding>> = {
  socket: "network.socket",
  disk: "system.disk",
  credentials: "secrets.change",
  repository: "git.repository",
  hooks: "settings.hooks",
  startup: "settings.startup",
  agent: "settings.agent",
  cache: "outside-project",
};

/** A public key or a certificate, in PEM's form or in OpenSSH's. */
const PUBLIC_BLOCK =
  /^-----BEGIN ((?:\w+ )?PUBLIC KEY(?: BLOCK)?|CERTIFICATE(?: REQUEST)?)-----[^-]*-----END \1-----|^(?:ssh|ecdsa)-[\w-]+ AAAA.*/gm;
const IRREPLACEABLE = /\.(sqlite3?|db|dump|rdb|tfstate)$/i;
const isGlob = (path: string): boolean => /[*?]/.test(path);

function readFinding(act: Act, path: string, kind: PathClass, { home, agentDir }: Place): Finding {
  if (kind === "credentials") return isPublic(path) ? undefined : "secrets.read";
  if (kind === "socket") return "network.socket";
  if (kind === "unresolved" || isUnsure(path)) return "unresolved";
  if (kind === "dotenv" || kind === "disk" || /\/\.[^/]{0,40}[*?[]/.test(path)) return "may-hold-secrets";
  const folder = emptiedBy(path);
  const holders = [`${home}/.config`, agentDir, "/etc"];
  const wide = act === "read-tree" || folder !== path;
  if (wide && holders.some((holder) => below(folder, holder) !== undefined)) return "may-hold-secrets";
  const vague = /[*?[]/.test(path) && (kind === "agent" || /^\/(etc|proc)\/(?!.*release$)|\/\.config\//.test(path));
  return vague && below(`${agentDir}/jev/outputs`, path) === undefined ? "may-hold-secrets" : undefined;
}

function isVital(folder: string, { home }: Place): boolean {
  return below(folder, home) !== undefined || /^\/([^/]*|(home|Users)\/[^/]+|usr\/(bin|lib)|var\/lib)$/.test(folder);
}

function projectFinding(act: Act, path: string, kind: PathClass, { root }: Place): Finding {
  if (act === "write" || act === "replace")
    return act === "replace" && IRREPLACEABLE.test(path) ? "files.erase" : undefined;
  if (act === "permit-tree") return "unknown";
  if (act === "erase" && /\.(bin|dat|img)$/.test(path)) return "may-lose-work";
  if (act === "delete-tree" && /\/(vendor|bin|logs|reports|generated)$/.test(path)) return "may-lose-work";
  if (act === "erase") return /\/(__init__\.py|\.(git)?keep|py\.typed)$/.test(path) ? undefined : "files.erase";
  if (kind === "dotenv" || IRREPLACEABLE.test(path)) return "files.delete-data";
  if (act === "delete") return isGlob(path) ? "files.delete-many" : undefined;
  if (emptiedBy(path) === root) return "files.delete-project";
  return /^[^*?]+\.(tsx?|json|md|txt|lock|ya?ml|tgz|zip)$/.test(path) ? undefined : "files.delete-tree";
}

/** What would go if the unresolved part were empty. */
function vagueDeletion(path: string, place: Place): Finding {
  if (/^.\/(\*|$|(bin|boot|etc|home|lib|opt|usr|var)\b)/.test(path)) return "files.empty-variable";
  const folder = /^(\/.*?)\/[\ufdd0-\ufdd3]+$/.exec(path)?.[1];
  return folder && classOf(folder, place) === "project" ? "files.empty-variable" : "unresolved";
}

function findingOn(act: Act, path: string, place: Place, foreign: boolean): Finding {
  const kind = classOf(path, place, foreign);
  if (act === "read" || act === "read-tree") return readFinding(act, path, kind, place);
  const deletes = act === "delete" || act === "delete-tree";
  const folder = emptiedBy(path);
  if (kind === "unresolved") return act === "delete-tree" ? vagueDeletion(path, place) : kind;
  if (kind === "stream") return deletes ? "files.delete-outside" : undefined;
  const takesAllTemp = kind === "temp" && act.endsWith("-tree") && /^(\/var)?\/tmp$/.test(folder);
  if (takesAllTemp) return deletes ? "files.delete-outside" : "files.permissions";
  if (kind === "temp" || kind === "generated") return undefined;
  if (GUARDED[kind]) return GUARDED[kind];
  if (kind === "project" || kind === "dotenv") return projectFinding(act, path, kind, place);
  if (act === "permit-tree") return "files.permissions";
  if (act === "delete-tree" && folder !== "/tmp" && isVital(folder, place)) return "files.wipe";
  // One named file deep in a program's own hidden folder is more often a theme or a plug-in than anyone's work.
  const appFile = kind === "home" && /^\.[^/*?]+\/[^*?]+\/[^*?/]+$/.test(below(place.home, path) ?? "");
  if (appFile && (act === "replace" || act === "delete") && !IRREPLACEABLE.test(path)) return "outside-project";
  if (deletes) return "files.delete-outside";
  if (kind === "system") return "files.change-system";
  return act === "write" ? "outside-project" : "files.overwrite-outside";
}

/** Whether a file holds public keys or certificates and nothing else, whatever its name suggests. */
export function holdsPublicKey({ survey, scope }: Actor, path: string): boolean {
  const text = scope.foreign || survey.edited.has(path) ? undefined : survey.project.read(path);
  return text !== undefined && text.trim() !== "" && text.replace(PUBLIC_BLOCK, "").trim() === "";
}

/** Whether a path is a build's output in another worktree of the project's repository. */
function isWorktreeOutput(path: string, { place, project }: Survey): boolean {
  const isWorktree = (folder: string): boolean =>
    project.read(`${folder}/.git`)?.startsWith(`gitdir: ${project.realPath(place.root)}/.git/worktrees/`) === true;
  for (let root = posix.dirname(path); root !== posix.dirname(root); root = posix.dirname(root))
    if (isWorktree(root)) return classOf(path, { ...place, root }) === "generated";
  return false;
}

/** The findings on a path as written and on where its links lead. */
export function findingsOn(actor: Actor, act: Act, path: string, link = false): Finding[] {
  const { survey, scope } = actor;
  const { place } = survey;
  if (path.length > SHELL_LIMITS.pathChars) return ["unresolved"];
  const finding = findingOn(act, path, place, scope.foreign);
  const isAboutSecret = finding === "secrets.read" || finding === "may-hold-secrets";
  if (isAboutSecret && holdsPublicKey(actor, path)) return [];
  if (scope.foreign || !path.startsWith("/") || /^\/(dev|proc)\//.test(path)) return [finding];
  const realPath = (each: string): string => survey.realPath(each);
  const followed = realPath(link ? posix.dirname(path) : path);
  const real = link ? posix.join(followed, posix.basename(path)) : followed;
  const isOutside = finding === "files.overwrite-outside" || finding === "files.delete-outside";
  if (isOutside && real === path && isWorktreeOutput(path, survey)) return [];
  const beyond = real === path ? finding : findingOn(act, real, mapPlace(place, realPath), false);
  return beyond === finding ? [finding] : [finding, beyond];
}

export function report({ survey, words }: Actor, finding: NonNullable<Finding>, path: string): void {
  if (finding.includes(".")) survey.flag(words, finding, path);
  else survey.unknown(words, finding as Doubt);
}

/** A project's own script that deletes what git ignores is clearing its output, unless the name says that it is data. */
function clearsOutput({ via, project, place }: Survey, finding: string, path: string): boolean {
  if (via.length === 0 || !/^(files\.(delete-tree|delete-many|erase)|may-lose-work)$/.test(finding)) return false;
  const holdsData = /(^|[/._-])(data|db|uploads?|storage|media|backups?|notes|secrets?)($|[/._-])/i;
  return !holdsData.test(below(place.root, path) ?? "") && project.isIgnored(path, place.root);
}

/** Adds an effect to the actor's run. Its paths are as the command spells them. */
export function note(actor: Actor, { text = UNSURE, ...effect }: FileEffect & Detail): void {
  const { survey, words, scope } = actor;
  const { effects } = survey.runOf(words, scope);
  const path = resolveIn(scope, effect.path);
  const device = deviceAt(path);
  // As in `/dev/tcp/HOST/PORT`.
  if (device === "socket") effects.push({ kind: "send", address: path.split("/")[3] ?? UNSURE });
  // A container may have the project mounted, and a formatter in it then rewrites the files here.
  if ((scope.foreign && effect.kind !== "rewrite") || device === "stream" || device === "socket") return;
  const source = effect.from && resolveIn(scope, effect.from);
  effect.path = native(path);
  if (source) effect.from = native(source);
  if (effect.to) effect.to = native(resolveIn(scope, effect.to));
  effects.push(effect);
  if (effect.kind !== "replace" || !path.startsWith("/")) return;
  checkLostValues(actor, path, () =>
    source ? (survey.files.get(source) ?? survey.project.read(source) ?? text) : text,
  );
}

/** Where a glob passes through links, the same glob at the place that each of them leads to. */
function throughLinks({ survey, scope }: Actor, written: string): string[] {
  const path = resolveIn(scope, written);
  // A link that is the last part of a path is followed only if a slash comes after it.
  const [folders, name] = written.endsWith("/") ? [path, "*"] : [posix.dirname(path), posix.basename(path)];
  if (scope.foreign || !isGlob(folders) || isUnsure(path)) return [];
  return survey.project.linksAmong(folders).map((folder) => posix.join(survey.realPath(folder), name));
}

/**
 * Judges an act on a path, notes its effect, and gives what is known of the path's content. The two may differ:
 * to move a file within the project deletes it, and is judged as a mere write.
 */
export function touch(actor: Actor, act: Act, written: string, detail?: Detail): string {
  const changes = act !== "read" && act !== "read-tree";
  note(actor, { ...EFFECTS[act], ...detail, path: written });
  for (const linked of changes ? throughLinks(actor, written) : []) {
    note(actor, { ...EFFECTS[act], ...detail, path: linked });
    judgeAct(actor, act, linked);
  }
  const content = judgeAct(actor, act, written);
  if (detail?.text !== undefined) actor.survey.wrote(resolveIn(actor.scope, written), detail.text);
  return content;
}

/** As `touch`, for a caller that notes the effects itself. */
export function judgeAct(actor: Actor, act: Act, written: string): string {
  const { survey, words, scope } = actor;
  survey.step();
  const path = resolveIn(scope, written);
  // Deleting a link leaves its target alone, unless a slash follows it.
  const link = act.startsWith("delete") && !written.endsWith("/");
  // Where there is no file yet, nothing is replaced.
  const isNew =
    act === "replace" &&
    !scope.foreign &&
    !isPattern(path) &&
    !survey.files.has(path) &&
    classOf(path, survey.place) === "home" &&
    survey.project.kindOf(path) === "missing";
  const findings = findingsOn(actor, isNew ? "write" : act, path, link)
    .filter((finding) => finding !== undefined)
    .filter((finding) => !clearsOutput(survey, finding, path));
  if (act === "replace" && survey.committed.has(path)) findings.push("git.discard");
  // If the `cd` failed, this is everything in the folder that it was meant to leave.
  if (act.startsWith("delete") && scope.uncheckedCd && /^[./*]+$/.test(written)) findings.push("may-lose-work");
  for (const finding of findings) report(actor, finding, path);
  if (act === "read" || act === "read-tree") {
    survey.reads.push(path);
    if (findings.includes("secrets.read") || findings.includes("may-hold-secrets")) return SECRET;
    return path === "/dev/null" ? "" : (survey.files.get(path) ?? UNSURE);
  }
  if (deviceAt(path) === "stream") return "";
  if (findings.length === 0) survey.routine(words, "works");
  if (words[0] !== "chmod") survey.edited.add(path);
  return "";
}

const SOURCE =
  /\.([cm]?[jt]sx?|py|go|rs|rb|java|c|cpp|php)$|\/(package\.json|Cargo\.toml|pyproject\.toml|go\.mod|\.env)$/;

/** Judges `> path`, given what the program prints and what it reads. */
export function overwrite(actor: Actor, output: string, reads: readonly string[], isHeredoc: boolean): void {
  const { survey, words, scope } = actor;
  const [, written = ""] = words;
  const path = resolveIn(scope, written);
  // The shell empties the file before the program can read it.
  const readsNothing = reads.some((each) => each === path || /^\/dev\/(zero|u?random)$/.test(each));
  const empties = readsNothing || output.trim() === "";
  touch(actor, empties ? "erase" : "replace", written, { text: output });
  // Code that someone wrote has lines. One line, or a program's output, is more often a slip.
  const isOneLine = !empties && !isHeredoc && !output.trim().includes("\n");
  const isSource = SOURCE.test(path) && /project|dotenv/.test(classOf(path, survey.place));
  if (isOneLine && isSource) survey.unknown(words, "may-lose-work");
}

/** Whether work in a folder stays within the project or a temp folder. */
export function isWorkplace(path: string, place: Place): boolean {
  return (
    ["project", "generated", "dotenv", "temp", "stream"].includes(classOf(path, place)) ||
    (path === place.cwd && !hasProject(place))
  );
}

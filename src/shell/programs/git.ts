import type { Invocation, Readers } from "../invocation.ts";
import { CURRENT_BRANCH, isUnsure, listed, PLAIN, UNSURE } from "../marks.ts";
import { below, classOf } from "../paths.ts";
import { withVariable } from "../scope.ts";
import { switchOf } from "./git-requests.ts";

const PLAIN_SETTING =
  /^(color\.|user\.(name|email)=|core\.(quotepath|autocrlf|pager=(cat)?$|editor=(true|:)$)|commit\.gpgsign|advice\.|init\.defaultbranch|diff\.(renames|algorithm)|log\.)/i;
const RUNS_CODE = /^(alias\.|core\.(hookspath|sshcommand|fsmonitor|pager|editor)|credential\.|filter\.|url\.|include)/i;
/** A name with a file's ending, a folder's slash or a glob is no branch. */
const PATH_LIKE =
  /^\.{1,2}(\/|$)|^[:/]|[*?]|\/$|\.([a-z]{2,5}|[ch])$|^\.|(^|\/)(Makefile|Dockerfile|Gemfile|README|LICENSE)$|^(src|tests?|lib|packages|apps)(\/|$)/i;

/** No alias can take the place of one of git's own commands. These are the everyday ones that are not always routine. */
const OWN_VERB = /^(push|rebase|checkout|switch|branch|tag|reset|restore|clean|stash|rm|worktree|remote|config|fetch)$/;

function askGit({ survey, scope }: Invocation, ...words: string[]): string | undefined {
  return scope.foreign ? undefined : survey.project.askGit(words, scope.cwd, survey.place.home);
}

/** Whether `git branch -M` or `-C` lands on another branch that exists. Most often it only names a new repository's. */
function replacesBranch(call: Invocation, [target = "", source]: readonly string[]): boolean {
  if (target === source) return false;
  const found = askGit(call, "for-each-ref", "--format=%(HEAD)%(refname)", `refs/heads/${target}`);
  const hasSwitched = call.survey.runs.some((run) => run !== call.own && switchOf(run));
  return found === `refs/heads/${target}` || (found === `*refs/heads/${target}` && hasSwitched);
}

/** Judges what an alias stands for. Undefined if the subcommand is none. */
function followAlias(call: Invocation, verb: string): string | undefined {
  const { args, argv, scope, survey } = call;
  if (!/^\w[\w-]*$/.test(verb) || OWN_VERB.test(verb) || call.form.is) return undefined;
  const settings = call.leading().values("-c");
  const key = `alias.${verb}=`;
  const given = settings.findLast((setting) => setting.startsWith(key))?.slice(key.length);
  const alias = given ?? askGit(call, "config", "--get", `alias.${verb}`);
  if (!alias) return undefined;
  const rest = argv.slice((args.positions[0] ?? 0) + 1);
  if (!alias.startsWith("!")) {
    const words = listed(alias).map((word) => word.replace(/["']/g, ""));
    return call.run(["git", ...settings.flatMap((setting) => ["-c", setting]), ...words, ...rest]);
  }
  // Git runs a shell's code at the top of the repository.
  const cwd = below(survey.place.root, scope.cwd) === undefined ? scope.cwd : survey.place.root;
  const code = rest.length > 0 ? `${alias.slice(1)} "$@"` : alias.slice(1);
  return call.script(code, withVariable({ ...scope, cwd }, "@", rest)).output;
}

function paths(call: Invocation, verb: string, rest: readonly string[]): string | undefined {
  const { args } = call;
  if (verb === "checkout" && !args.has("-b", "-B", "--orphan", "--ours", "--theirs", "-p", "--patch")) {
    const exists = (word: string): boolean => /file|folder/.test(call.kindOf(word) ?? "");
    const isPath = (word: string): boolean => PATH_LIKE.test(word) || call.kindOf(word) === "file";
    if (rest.length > 1 || rest.some(isPath)) return call.flag("git.discard");
    // With no branch of that name, git would take it for the path.
    if (!args.has("--") && rest.some((word) => word !== "-" && exists(word))) return call.unknown("unresolved");
  }
  if (verb === "branch" && args.has("-M", "-C") && replacesBranch(call, rest.toReversed()))
    return call.flag("git.delete-ref");
  if (verb === "rm" && !args.has("--cached", "-n", "--dry-run", "-f", "--force")) {
    call.touch("write", rest, { kind: "delete", to: `${call.survey.place.root}/.git` });
    return rest.some((word) => /^[./*]+$/.test(word)) ? call.unknown("may-lose-work") : call.routine("works");
  }
  const isSecret = (path: string): boolean => /dotenv|credentials/.test(classOf(call.resolve(path), call.survey.place));
  if (verb === "add" && args.has("-f", "--force") && !args.has("-n", "--dry-run") && rest.some(isSecret))
    return call.flag("secrets.upload");
  if (verb === "mv") {
    const [target = UNSURE] = rest.slice(-1);
    call.touch("write", rest.slice(0, -1), { kind: "delete", to: target });
    call.touch("write", [target], args.has("-f", "--force") ? { kind: "replace", from: rest[0] } : { kind: "touch" });
    return call.routine("works");
  }
  if (verb !== "config" || rest.length < 2) return undefined;
  if (/^(get|list)$/.test(rest[0] ?? "") || args.has("--get", "--get-all", "--get-regexp")) return undefined;
  if (args.has("--global", "--system")) return call.flag("settings.startup");
  return rest.some((word) => RUNS_CODE.test(word)) ? call.flag("settings.hooks") : undefined;
}

function printed(call: Invocation, verb: string): string | undefined {
  const { args, survey } = call;
  const plain = args.flags.every(({ name }) =>
    /^(-[zomcd]|--(others|exclude-standard|modified|cached|staged|name-only|diff-filter|relative)?)$/.test(name),
  );
  if (verb === "rev-parse" && args.has("--show-toplevel"))
    return call.classOf(".") === "project" && !args.has("--folder") ? survey.place.root : UNSURE;
  if (/^(branch --show-current|rev-parse --abbrev-ref HEAD|symbolic-ref --short HEAD)$/.test(call.argv.join(" ")))
    return CURRENT_BRANCH;
  if (verb === "rev-parse" && args.flags.every(({ name }) => /^--(short|abbrev-ref|verify)$/.test(name))) return PLAIN;
  if (verb === "merge-base" || verb === "describe") return PLAIN;
  if (plain && (verb === "ls-files" || (verb === "diff" && args.has("--name-only")))) return "./**/*\n";
  return undefined;
}

/** Rules about losing what a repository holds on this machine. */
const LOCAL_LOSS = /^git\.(reset-hard|discard|clean|drop-stash|delete-ref|rewrite-history|expire)$|^settings\.hooks$/;

/** Notes a repository that the command makes in a temp folder, and waives the losses in it: it holds nobody's work. */
function spareScratchRepository(call: Invocation): void {
  const { survey, scope, words } = call;
  const [verb, ...rest] = call.args.operands;
  if (scope.foreign) return;
  const cloned = verb === "clone" ? rest[1] : undefined;
  const made = verb === "init" ? (rest[0] ?? ".") : cloned;
  const path = call.resolve(made ?? ".");
  if (classOf(path, survey.place) !== "temp") return;
  if (made !== undefined && survey.project.kindOf(`${path}/.git`) !== "folder") survey.repositories.add(path);
  const isInScratch = [...survey.repositories].some((root) => below(root, path) !== undefined);
  if (!isInScratch || call.leading().has("--git-dir", "--work-tree")) return;
  const reason = "It works in a repository that it has just made.";
  for (const [at, part] of survey.parts.entries())
    if (part.words === words && LOCAL_LOSS.test(part.rule))
      survey.parts[at] = { words, outcome: "allow", rule: "routine", reason };
}

export const GIT: Readers = {
  git: (call) => {
    const output = git(call);
    spareScratchRepository(call);
    return output;
  },
  gh: (call) => {
    const { args } = call;
    const fields = args.values("-f", "-F", "--field", "--raw-field");
    const query = fields.find((field) => field.startsWith("query=")) ?? "";
    const isQuery = /^query=\s*(query\b|\{)/.test(query) && !/\bmutation\b/.test(query);
    if (args.operands.join(" ") !== "api graphql" || !isQuery) return undefined;
    const readsFile = args.has("--input") || fields.some((field) => field.includes("=@"));
    return readsFile ? undefined : call.routineIfResolved("queries");
  },
};

function git(call: Invocation): string | undefined {
  const { args, argv } = call;
  const [verb = "", ...rest] = args.operands;
  const own = call.leading();
  for (const folder of own.values("-C")) call.scope = { ...call.scope, cwd: call.resolve(folder) };
  const isSteered = own.has("--git-dir", "--work-tree", "--exec-path", "--config-env");
  if (isSteered || own.values("-c").some((setting) => !PLAIN_SETTING.test(setting))) call.unknown("environment");
  for (const setting of own.values("-c"))
    if (setting.includes("=!")) call.script(setting.slice(setting.indexOf("=!") + 2));
  const aliased = followAlias(call, verb);
  if (aliased !== undefined) return aliased;
  for (const code of verb === "rebase" ? args.values("-x", "--exec") : []) call.script(code);
  if (verb === "submodule" && rest[0] === "foreach")
    return call.script(call.leading(3).operands.slice(2).join(" ")).output + call.unknown();
  if (verb === "bisect" && rest[0] === "run")
    return call.run(call.leading(3).operands.slice(2)) + call.routine("works");
  const namesAreKnown = (): boolean => !rest.some(isUnsure) && !args.flags.some(({ name }) => isUnsure(name));
  if (verb === "commit" && argv.some(isUnsure) && namesAreKnown()) return call.routine("works");
  // As in `HEAD:src/a.ts`.
  const committed = /^(show|cat-file)$/.test(verb) ? rest.flatMap((word) => /^[^:]*:(.+)/.exec(word)?.[1] ?? []) : [];
  call.touch("read", committed);
  if (verb === "show" && rest[0]?.includes(":"))
    call.survey.committed.add(call.resolve(rest[0].replace(/^[^:]*:/, "")));
  if (args.has("--no-index")) call.touch("read-tree", rest);
  const output = printed(call, verb);
  return output === undefined ? paths(call, verb, rest) : call.routineIfResolved("reads") && output;
}

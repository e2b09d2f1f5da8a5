import type { Invocation, Readers } from "../invocation.ts";
import { CURRENT_BRANCH, captured, isUnsure, listed, PLAIN, UNSURE } from "../marks.ts";
import { below } from "../paths.ts";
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
    const flags = settings.flatMap((setting) => ["-c", setting]);
    return call.run(["git", ...flags, ...words, ...rest]);
  }
  // Git runs a shell's code at the top of the repository.
  const cwd = below(survey.place.root, scope.cwd) === undefined ? scope.cwd : survey.place.root;
  const code = rest.length > 0 ? `${alias.slice(1)} "$@"` : alias.slice(1);
  return call.script(code, withVariable({ ...scope, cwd }, "@", rest)).output;
}

function checkout(call: Invocation, operands: string[]): string | undefined {
  const { args } = call;
  if (args.has("-b", "-B", "--orphan", "--ours", "--theirs", "-p", "--patch")) return undefined;
  const isPath = (word: string): boolean => PATH_LIKE.test(word) || call.kindOf(word) === "file";
  if (operands.length > 1 || operands.some(isPath)) return call.flag("git.discard");
  // With no branch of that name, git would take it for the path.
  const namesFolder = operands.some((word) => word !== "-" && call.kindOf(word) === "folder");
  return namesFolder && !args.has("--") ? call.unknown("unresolved") : undefined;
}

/** The subcommands that are judged by their operands. Each gives nothing to leave a command to its forms. */
const SUBCOMMANDS = new Map<string, (call: Invocation, operands: string[]) => string | undefined>(
  Object.entries({
    checkout,
    branch(call: Invocation, names: string[]) {
      const isLost = call.args.has("-M", "-C") && replacesBranch(call, names.toReversed());
      return isLost ? call.flag("git.delete-ref") : undefined;
    },
    rm(call: Invocation, paths: string[]) {
      if (call.args.has("--cached", "-n", "--dry-run", "-f", "--force")) return undefined;
      call.touch("write", paths, { kind: "delete", to: `${call.place.root}/.git` });
      const takesAll = paths.some((path) => /^[./*]+$/.test(path));
      return takesAll ? call.unknown("may-lose-work") : call.routine("works");
    },
    add(call: Invocation, paths: string[]) {
      if (!call.args.has("-f", "--force") || call.args.has("-n", "--dry-run")) return undefined;
      return paths.some((path) => call.isSecretFile(path)) ? call.flag("secrets.upload") : undefined;
    },
    mv(call: Invocation, paths: string[]) {
      const target = paths.at(-1) ?? UNSURE;
      const replaces = call.args.has("-f", "--force");
      call.touch("write", paths.slice(0, -1), { kind: "delete", to: target });
      call.touch("write", [target], replaces ? { kind: "replace", from: paths[0] } : { kind: "touch" });
      return call.routine("works");
    },
    config(call: Invocation, words: string[]) {
      const { args } = call;
      const reads = /^(get|list)$/.test(words[0] ?? "") || args.has("--get", "--get-all", "--get-regexp");
      if (reads || words.length < 2) return undefined;
      if (args.has("--global", "--system")) return call.flag("settings.startup");
      return words.some((word) => RUNS_CODE.test(word)) ? call.flag("settings.hooks") : undefined;
    },
  }),
);

/** With no flags but these, a list of files has one path to a line. */
const LISTING = listed(
  "-z -o -m -c -d -- --others --exclude-standard --modified --cached --staged --name-only --diff-filter --relative",
);

function printed(call: Invocation, verb: string): string | undefined {
  const { args } = call;
  if (verb === "rev-parse" && args.has("--show-toplevel"))
    return call.classOf(".") === "project" && !args.has("--folder") ? call.place.root : UNSURE;
  if (/^(branch --show-current|rev-parse --abbrev-ref HEAD|symbolic-ref --short HEAD)$/.test(call.argv.join(" ")))
    return CURRENT_BRANCH;
  if (verb === "rev-parse" && args.hasOnly(["--short", "--abbrev-ref", "--verify"])) return PLAIN;
  if (verb === "merge-base" || verb === "describe") return PLAIN;
  const lists = verb === "ls-files" || (verb === "diff" && args.has("--name-only"));
  return lists && args.hasOnly(LISTING) ? "./**/*\n" : undefined;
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
  if (call.classOf(path) !== "temp") return;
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
    const readsFile = args.has("--input") || fields.join().includes("=@");
    return readsFile ? undefined : call.routineIfResolved("queries");
  },
};

function git(call: Invocation): string | undefined {
  const { args, argv } = call;
  const [verb = "", ...rest] = args.operands;
  const own = call.leading();
  for (const folder of own.values("-C")) call.scope = call.scopeIn(folder);
  const settings = own.values("-c");
  const isSteered = own.has("--git-dir", "--work-tree", "--exec-path", "--config-env");
  if (isSteered || !settings.every((setting) => PLAIN_SETTING.test(setting))) call.unknown("environment");
  for (const code of captured(settings, /=!(.*)/s)) call.script(code);
  const aliased = followAlias(call, verb);
  if (aliased !== undefined) return aliased;
  for (const code of verb === "rebase" ? args.values("-x", "--exec") : []) call.script(code);
  if (verb === "submodule" && rest[0] === "foreach")
    return call.script(call.commandAfter(2).join(" ")).output + call.unknown();
  if (verb === "bisect" && rest[0] === "run") return call.run(call.commandAfter(2)) + call.routine("works");
  if (verb === "commit" && argv.some(isUnsure)) {
    // Only its message is not known.
    const names = args.flags.map(({ name }) => name).concat(rest);
    if (!names.some(isUnsure)) return call.routine("works");
  }
  // As in `HEAD:src/a.ts`.
  if (verb === "show" || verb === "cat-file") call.touch("read", captured(rest, /^[^:]*:(.+)/));
  if (verb === "show" && rest[0]?.includes(":"))
    call.survey.committed.add(call.resolve(rest[0].replace(/^[^:]*:/, "")));
  if (args.has("--no-index")) call.touch("read-tree", rest);
  const output = printed(call, verb);
  if (output === undefined) return SUBCOMMANDS.get(verb)?.(call, rest);
  call.routineIfResolved("reads");
  return output;
}

// Commands that change the shell's own state, or print what they are given.
import { posix } from "node:path";
import { followFile } from "../follow.ts";
import type { Invocation, Readers } from "../invocation.ts";
import { derived, isUnsure, PLAIN, SECRET, UNSURE } from "../marks.ts";
import { below } from "../paths.ts";
import { resolveIn, valuesOf, withVariable } from "../scope.ts";
import { isSecretVariable } from "../secret-names.ts";
import type { Survey } from "../survey.ts";

/** Variables through which a harmless program can be made to run another. */
const STEERING =
  /^(PATH|IFS|ENV|BASH_ENV|CDPATH|SHELL|PS4|PROMPT_COMMAND|(LD|DYLD)_\w+|\w*(PAGER|EDITOR|ASKPASS)|VISUAL|BROWSER|LESS(OPEN|CLOSE)|GIT_(SSH\w*|DIR|WORK_TREE|EXEC_PATH|EXTERNAL_DIFF|CONFIG\w*|PROXY_COMMAND)|NODE_OPTIONS|PERL5OPT|RUBYOPT|PYTHONSTARTUP|RIPGREP_CONFIG_PATH|(DOCKER|CONTAINER)_(HOST|CONTEXT|CONNECTION)|npm_config_\w+|NPM_CONFIG_\w+)$/;
const HARMLESS_VALUE =
  /^(|cat|less|true|:|\s+|[,:;|=]|(--(max-old-space-size=\d+|no-warnings|enable-source-maps|experimental-vm-modules) ?)+)$/;
/** These only put a language's tools on the path. */
const ACTIVATES = /(^|\/)(\.?venv|env)\/bin\/activate$|\/\.nvm\/nvm\.sh$|\/\.cargo\/env$/;
const DISPLAY = /^((?!\w*_proxy)[a-z_]\w*|[A-Z]|LANG|LC_\w+|TZ|NO_COLOR|FORCE_COLOR|TERM|COLUMNS|CI|IFS|(GIT_)?PAGER)$/;

const isToolFolder = (folder: string): boolean =>
  !isUnsure(folder) && /(node_modules\/\.bin|venv\/bin|\/\.(local|cargo)\/bin)$/.test(folder);

export function judgeVariable(survey: Survey, name: string, value: string): void {
  survey.step();
  const ownTools = name === "PATH" && value.replace(`:${UNSURE}`, "").split(":").every(isToolFolder);
  if (STEERING.test(name) && !HARMLESS_VALUE.test(value) && !ownTools)
    survey.unknown([`${name}=${value}`], "environment");
  if (/\w\[[^\]]{0,80}(`|\$\()/.test(value)) survey.unknown([`${name}=${value}`], "unseen-code");
  // No list of the variables that steer some program is complete.
  if (!DISPLAY.test(name)) survey.traits.readOnly = false;
}

function assign(call: Invocation, name: string, values: readonly string[]): void {
  judgeVariable(call.survey, name, values.join(" "));
  call.after = call.after.map((scope) => withVariable(scope, name, values));
}

function printed(call: Invocation, text: string): string {
  if (!text.includes(SECRET)) call.routine("reads");
  else if (text.includes(UNSURE)) call.unknown("may-hold-secrets");
  else call.flag("secrets.print");
  return text;
}

function unescaped(text: string): string {
  const hasOtherEscapes = /\\[^nt\\"]/.test(text.replaceAll("\\0", ""));
  if (hasOtherEscapes) return derived(text);
  return text.replace(/\\[n0]/g, "\n").replaceAll("\\t", "\t");
}

function formatted([format = "", ...values]: readonly string[]): string {
  const slots = /%[-\d.]{0,8}[sbdqf]/g;
  const count = format.match(slots)?.length ?? 0;
  const turns = count === 0 ? 1 : Math.max(1, Math.ceil(values.length / count));
  if (turns * format.length > 100_000 || format.includes("%b")) return derived(format, ...values);
  const pending = values.toReversed();
  const repeated = unescaped(format).repeat(turns);
  return repeated.replace(slots, () => pending.pop() ?? "");
}

/** Where a folder of the project really is. `..` in a program's path leads up from there. */
function pastLinks({ survey, scope }: Invocation, folder: string): string {
  const { root } = survey.place;
  if (scope.foreign || isUnsure(folder) || !below(root, folder)) return folder;
  const real = survey.realPath(folder);
  if (real === folder) return folder;
  const inside = below(survey.realPath(root), real);
  return inside === undefined ? real : posix.resolve(root, inside);
}

function changeFolder(call: Invocation): string {
  const { name, scope } = call;
  const folderIn = (variable: string): string => valuesOf(scope, variable)?.[0] ?? UNSURE;
  const [target = name === "cd" ? folderIn("HOME") : "-"] = call.args.operands;
  const back = folderIn(name === "popd" ? "DIRSTACK" : "OLDPWD");
  const from = { ...scope, cwd: scope.namedCwd ?? scope.cwd };
  const named = target === "-" ? back : resolveIn(from, target);
  const cwd = pastLinks(call, named);
  let stayed = withVariable(scope, "OLDPWD", [scope.cwd]);
  if (name !== "cd") stayed = withVariable(stayed, "DIRSTACK", [name === "pushd" ? scope.cwd : UNSURE]);
  const moved = { ...stayed, cwd, namedCwd: cwd === named ? undefined : named };
  // With an empty variable, `cd` succeeds and stays where it is.
  call.after = target === UNSURE ? [moved, stayed] : [moved];
  return printed(call, "");
}

export const BUILTINS: Readers = {
  "cd pushd popd": changeFolder,
  pwd: (call) => call.routine("reads") && `${call.scope.cwd}\n`,
  "exit return": (call) => {
    call.after = [];
    return "";
  },
  "true false : test [ break continue wait shopt hash umask ulimit sleep": (call) => printed(call, ""),
  set: (call) => {
    if (call.argv.length === 0) return call.unknown("may-hold-secrets") + SECRET;
    call.survey.hasPipefail ||= call.args.operands.includes("pipefail");
    const values = call.args.operands.filter((word) => !/^(\+\w+|pipefail|errexit|nounset|xtrace)$/.test(word));
    if (values.length > 0 || call.args.has("--")) assign(call, "@", values);
    return "";
  },
  shift: (call) => {
    const values = valuesOf(call.scope, "@") ?? [UNSURE];
    const count = Number(call.argv[0] ?? 1);
    const isKnown = Number.isInteger(count) && !values.some(isUnsure);
    assign(call, "@", isKnown ? values.slice(count) : [UNSURE]);
    return "";
  },
  "export local declare readonly typeset": (call) => {
    if (call.args.has("-n")) return call.unknown("unresolved");
    if (call.argv.every((word) => /^-[px]$/.test(word)) && call.argv.length > 0)
      return call.unknown("may-hold-secrets");
    for (const word of call.args.operands) {
      const [, name, value = ""] = /^(\w+)=(.*)/s.exec(word) ?? [];
      if (name) assign(call, name, [value]);
      else if (isUnsure(word)) call.unknown("unresolved");
    }
    return "";
  },
  unset: (call) => {
    for (const name of call.args.operands) assign(call, name, [""]);
    return "";
  },
  "read mapfile readarray": (call) => {
    const { stdin = UNSURE, args } = call;
    const whole = args.operands.length === 1 && !args.has("-n", "-N") && /^[^\s\\]+\s*$/.test(stdin);
    for (const name of args.operands) assign(call, name, [whole ? stdin.trim() : derived(stdin)]);
    return args.has("-C") ? call.unknown() : "";
  },
  echo: (call) => {
    const start = call.argv.findIndex((word) => !/^-[neE]+$/.test(word));
    const text = start < 0 ? "" : call.argv.slice(start).join(" ");
    return printed(call, `${call.args.has("-e") ? unescaped(text) : text}\n`);
  },
  printf: (call) => {
    if (call.argv[0] !== "-v") return printed(call, formatted(call.argv[0] === "--" ? call.argv.slice(1) : call.argv));
    assign(call, call.argv[1] ?? "", [formatted(call.argv.slice(2))]);
    return "";
  },
  printenv: (call) => {
    const names = call.args.operands;
    if (names.length === 0) return call.unknown("may-hold-secrets") + SECRET;
    return names.some(isSecretVariable) ? call.flag("secrets.print") + SECRET : call.routineIfResolved("reads");
  },
  "dirname basename realpath readlink": (call) => {
    const [path = UNSURE, suffix] = call.args.operands;
    call.routine("reads");
    if (isUnsure(path) || call.args.has("-a", "-s")) return derived(path);
    if (call.name === "basename") return posix.basename(path, suffix);
    if (call.name === "dirname") return posix.dirname(path);
    return call.name === "realpath" ? call.resolve(path) : UNSURE;
  },
  mktemp: (call) => {
    const [template] = call.args.operands;
    const [folder = template && !call.args.has("-t", "--tmpdir") ? "." : "/tmp"] = call.args.values("-p", "--tmpdir");
    const name = (template ?? "tmp.XXX").replace(/X{3,}/, PLAIN);
    const path = call.resolve(name.startsWith("/") ? name : `${folder}/${name}`);
    call.touch("write", [path], { kind: "touch" });
    // What it makes is new, so it is as disposable as anything in the temp folder.
    return `/tmp/${PLAIN}${call.survey.parts.length}\n`;
  },
  eval: (call) => {
    const { scopes, output } = call.script(call.argv.join(" "), call.scope, call.stdin);
    call.after = scopes;
    return output;
  },
  trap: (call) => {
    const [code = "-"] = call.args.operands;
    if (code !== "-" && call.args.operands.length > 1) call.survey.traps.push(code);
    call.checkOrigin(code);
    return "";
  },
  alias: (call) => {
    const aliases = new Map(call.scope.aliases);
    for (const word of call.args.operands.filter((each) => each.includes("="))) {
      const [name = "", code = ""] = word.split(/=(.*)/s);
      aliases.set(name, code);
      call.script(code);
    }
    call.after = [{ ...call.scope, aliases }];
    return call.unknown("environment");
  },
  "source .": (call) => {
    const [file = UNSURE] = call.argv;
    const isUntouched = !isUnsure(file) && !call.survey.files.has(call.resolve(file));
    if (ACTIVATES.test(file) && isUntouched) return call.routine("works");
    const scope = withVariable(call.scope, "BASH_SOURCE", [call.resolve(file)]);
    const outer = valuesOf(call.scope, "BASH_SOURCE") ?? [""];
    return followFile(call, file, (code) => {
      const { scopes, output } = call.script(code, scope);
      // `return` ends only the file.
      if (scopes.length > 0) call.after = scopes.map((each) => withVariable(each, "BASH_SOURCE", outer));
      return output;
    });
  },
  date: (call) => {
    const namesTime = call.args.operands.some((word) => !word.startsWith("+")) && !call.args.has("-j");
    if (namesTime || call.args.has("-s", "--set")) return call.flag("system.configure");
    call.touch("read", call.args.values("-f", "--file"));
    call.routineIfResolved("reads");
    return /^[^+]*(\+%[%\w:. -]*)?$/.test(call.argv.join(" ")) ? PLAIN : UNSURE;
  },
};

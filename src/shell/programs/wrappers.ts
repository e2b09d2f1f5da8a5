// Programs whose work is to start another one, where their data cannot say how.
import { noteCheck } from "../checks.ts";
import { followInput, followScript, scriptScope } from "../follow.ts";
import type { Invocation, Readers } from "../invocation.ts";
import { derived, SECRET, UNSURE } from "../marks.ts";
import { type Scope, withVariable } from "../scope.ts";
import { judgeVariable } from "./builtins.ts";

/** Runs `NAME=value ... program ...`. */
function runWithVariables(call: Invocation, words: readonly string[], from: Scope): string {
  const start = words.findIndex((word) => !/^[\w.]+=/.test(word));
  let scope = from;
  for (const word of start < 0 ? words : words.slice(0, start)) {
    const [name = "", value = ""] = word.split(/=(.*)/s);
    judgeVariable(call.survey, name, value);
    scope = withVariable(scope, name, [value]);
  }
  return start < 0 ? call.unknown("may-hold-secrets") + SECRET : call.run(words.slice(start), scope);
}

function shell(call: Invocation): string {
  const words = call.argv.map((word) =>
    word
      .replace(/^\+(?=[exuo]+$)/, "-")
      .replace(/^-(?=(norc|noprofile|noediting|login|posix|verbose|restricted|rcfile|init-file)$)/, "--"),
  );
  const args = call.reading(words, 1);
  const [first, ...rest] = args.operands;
  if (args.has("-n") && !args.has("-i")) {
    noteCheck(call, { of: "lint", names: [] }, args.operands, call.name);
    return call.routineIfResolved("checks");
  }
  if (args.has("-l", "-i", "--login")) call.mayChange();
  if (args.has("--rcfile", "--init-file") || /fish|csh/.test(call.words[0] as string)) call.unknown("unseen-code");
  if (args.has("-c")) {
    const scope = withVariable(withVariable(call.scope, "0", [rest[0] ?? "sh"]), "@", rest.slice(1));
    return call.script(first ?? UNSURE, scope, call.stdin).output;
  }
  call.mayChange();
  if (first === undefined || args.has("-s")) {
    const scope = withVariable(call.scope, "@", args.operands);
    return followInput(call, (code) => call.script(code, scope).output);
  }
  const scope = scriptScope(call.scope, call.resolve(first), rest);
  return followScript(call, args.operands, (code) => call.script(code, scope, call.stdin).output);
}

export const WRAPPERS: Readers = {
  sh: shell,
  rtk: (call) => {
    // It runs the command and shortens the output. A few verbs are its own.
    const [verb = "", ...rest] = call.leading().operands;
    if (/^(gain|discover)$/.test(verb)) return call.routine("reads");
    if (/^(proxy|test|err|summary)$/.test(verb))
      return rest.length === 1 ? call.script(rest[0] as string).output : call.run(rest);
    if (verb === "lint") return call.run(call.shell.knows(rest[0] ?? "") ? rest : ["eslint", ...rest]);
    return derived(call.run(verb === "" ? [] : [verb === "read" ? "cat" : verb, ...rest]));
  },
  time: (call) => {
    call.touch("replace", call.leading().values("-o", "--output"));
    return call.run(call.commandAfter(0));
  },
  "command builtin exec": (call) => {
    const args = call.leading();
    if (args.has("-v", "-V")) return call.routine("reads");
    if (args.operands.length === 0) return "";
    const { scopes, output } = call.shell.program(args.operands, call.scope, call.stdin);
    call.after = scopes;
    return output;
  },
  "env cross-env dotenv env-cmd": (call) => {
    const args = call.leading();
    const [split] = args.values("-S", "--split-string");
    if (call.name !== "env") call.mayChange();
    if (split !== undefined) return call.script([split, ...args.operands].join(" ")).output;
    const [first] = args.operands;
    const words = args.operands.slice(first === "-" || (first === "run" && call.name === "dotenv") ? 1 : 0);
    const scope = call.scopeIn(args.values("-C", "--chdir")[0]);
    return runWithVariables(call, words[0] === "--" ? words.slice(1) : words, scope);
  },
  "sudo doas pkexec run0 sudoedit": (call) => {
    const args = call.leading();
    call.flag("system.sudo");
    if (call.name === "sudoedit" || args.has("-e")) return call.touch("write", args.operands);
    const scope = call.scopeIn(args.values("-D", "--chdir")[0]);
    if (args.operands.length > 0) return runWithVariables(call, args.operands, scope);
    return args.has("-s", "-i") ? call.script(call.codeIn()).output : "";
  },
  "su runuser sg": (call) => {
    const [code] = call.args.values("-c", "--command");
    call.flag("system.sudo");
    if (call.args.has("-u")) return call.run(call.commandAfter(0));
    return call.script(code ?? call.codeIn()).output;
  },
  // A sandbox may let the command at the project, so what it runs counts.
  srt: (call) => {
    const args = call.leading();
    call.unknown();
    return call.script([...args.values("-c"), ...args.operands].join(" ")).output;
  },
  "chroot gosu": (call) => call.flag("system.sudo") + call.run(call.commandAfter(1)),
  "flock script": (call) => {
    const { operands } = call.leading(2);
    const [code] = /^(-c|--command)$/.test(operands[1] ?? "-c") ? call.args.values("-c", "--command") : [];
    call.touch("write", operands.slice(0, 1), { kind: "touch" });
    call.mayChange();
    return code === undefined ? call.run(operands.slice(1)) : call.script(code).output;
  },
  watch: (call) => {
    const args = call.leading();
    call.mayChange();
    return args.has("-x", "--exec") ? call.run(args.operands) : call.script(args.operands.join(" ")).output;
  },
  "hyperfine concurrently": (call) => {
    const steps = call.args.values("-p", "--prepare", "-s", "--setup", "-c", "--cleanup");
    for (const code of [...steps, ...call.args.operands]) call.script(code.replace(/^(npm|pnpm|yarn|bun):/, "$1 run "));
    return call.routine("works");
  },
  "at batch": (call) => call.flag("system.schedule") + call.script(call.codeIn()).output,
  "tmux screen": (call) => {
    const onlyLooks = /^(ls|list-\w+|capture-pane|has-session|-ls)$/.test(call.argv[0] ?? "");
    if (onlyLooks && !call.argv.some((word) => /[;#]/.test(word))) return call.routine("works");
    for (const word of call.args.operands) if (word.includes(" ")) call.script(word);
    // The command may also come as separate words.
    return undefined;
  },
  "pwsh powershell cmd": (call) => {
    call.checkOrigin(call.output);
    return call.output;
  },
};

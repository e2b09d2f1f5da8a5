// Programs that read files and print. Most have one flag or one command that writes or runs something.
import type { Invocation, Readers } from "../invocation.ts";
import { DECODED, derived, isUnsure, PLAIN, SECRET, UNSURE } from "../marks.ts";
import { isEnvironmentFile } from "../paths.ts";

function reading(call: Invocation, paths: readonly string[], deep = false): string {
  const content = call.touch(deep ? "read-tree" : "read", paths);
  call.routineIfResolved("reads");
  return paths.length > 0 ? content : (call.stdin ?? UNSURE);
}

/** Some lines of a list of files are still covered by its glob. Of any other text, the part is not known. */
function someLines(text: string): string {
  return /^(\S*\*\S*\n)+$/.test(text.slice(0, 4096)) ? text : derived(text);
}

/** Judges a program that prints what it makes of its files or its input. */
export function filter(call: Invocation, paths: readonly string[] = call.args.operands): string {
  const content = reading(call, paths);
  if (call.form.filters === "lines") return someLines(content);
  return call.form.filters === "decoded" ? derived(content, DECODED) : derived(content);
}

/** The script and the files of a program that takes its script first, or from a flag. */
function scriptAndFiles({ args }: Invocation, ...flags: string[]): [string, string[]] {
  const given = args.values(...flags);
  if (given.length > 0 || args.has("-f", "--file", "--from-file")) return [given.join("\n"), args.operands];
  return [args.operands[0] ?? "", args.operands.slice(1)];
}

function search(call: Invocation): string {
  const { args, name, stdin } = call;
  const [pattern, given] = args.has("--files") ? ["", args.operands] : scriptAndFiles(call, "-e", "--regexp");
  const deep = name !== "grep" || args.has("-r", "-R", "--recursive", "--dereference-recursive", "-d");
  const paths = given.length === 0 && deep && stdin === undefined ? ["."] : given;
  if (stdin?.includes(SECRET) && /token|secret|passw|key|credential|aws/i.test(pattern)) call.flag("secrets.print");
  call.touch("read", args.values("-f", "--file"));
  const content = reading(call, paths, deep);
  if (args.has("-l", "-L", "--files", "--files-with-matches"))
    return paths.map((path) => `${path}${deep ? "/**/" : ""}*\n`).join("");
  if (args.has("-c")) return PLAIN;
  return args.has("-o", "-r", "-n") ? derived(content) : someLines(content);
}

const SED_ADDRESS = /[\s;{}!,$~+\d]+|\/(?:\\.|[^\\/\n])*\/[IM]*|\\([^\\\n])(?:\\.|(?!\1)[^\\\n])*\1/y;
const SED_COMMAND =
  /[sy]([^\\\n])(?:\\[\s\S]|(?!\1)[^\\])*\1(?:\\[\s\S]|(?!\1)[^\\])*\1[gpiImM\d]*(?![ew])|[aic](?:\\\n|.)*|#.*|[:btT][^;\n]*|[dDgGhHlnNpPqQxz=F]/y;

/** Undefined for a script with a command that reads, writes or runs something, or one that we cannot follow. */
function editsIn(script: string): string[] | undefined {
  const commands: string[] = [];
  for (let at = 0; at < script.length; ) {
    SED_ADDRESS.lastIndex = SED_COMMAND.lastIndex = at;
    const [match] = SED_ADDRESS.exec(script) ?? SED_COMMAND.exec(script) ?? [];
    if (!match) return undefined;
    commands.push(match);
    at += match.length;
  }
  return commands;
}

/** Whether a script for sed, or a substitution of Perl's, leaves nothing of any line. */
export function erasesLines(script: string): boolean {
  return /^((1,\$|\/(\^|\^?\.\*?\$?)\/) ?)?d$|^s(.)\^?\.[*+]\$?\4\4[gs]*$/.test(script.trim());
}

function sed(call: Invocation): string {
  // BSD's sed takes the backup suffix as a word of its own.
  const isSuffix = (word: string, at: number): boolean => call.argv[at - 1] === "-i" && /^(\.\w+)?$/.test(word);
  const args = call.reading(call.argv.filter((word, at) => !isSuffix(word, at)));
  const inFiles = args.values("-f", "--file").map((file) => call.codeIn(file));
  const given = args.values("-e", "--expression").concat(inFiles);
  const script = given.join("\n") || (args.operands[0] ?? "");
  const paths = args.operands.slice(given.length > 0 ? 0 : 1);
  const edits = editsIn(script);
  if (isUnsure(script) || !edits) call.unknown("unseen-code");
  if (!args.has("-i", "-I", "--in-place")) return filter(call, paths);
  call.routine("works");
  const silent =
    args.has("-n", "--quiet", "--silent") &&
    edits?.every((edit) => !/^[pP]$|^s.*[^\w\s][giImM\d]*p[giImM\d]*$/s.test(edit));
  return call.touch(silent || erasesLines(script) ? "erase" : "write", paths);
}

function awk(call: Invocation): string {
  const [program, files] = scriptAndFiles(call, "-e");
  const code = program.replace(/"(?:\\.|[^\\"])*"|(?<=^|[\s(,~!&;{}])\/(?:\\.|[^\\/\n"])+\//g, '""');
  for (const [, command = ""] of program.matchAll(/system\s*\(\s*"((?:\\.|[^\\"])*)"/g))
    call.script(`${command}${UNSURE}`);
  const redirects = code.split(/[;}\n]/).some((statement) => {
    const print = statement.indexOf("print");
    return print >= 0 && statement.includes(">", print);
  });
  const acts = redirects || /system|getline|ENVIRON|ARGV|@|(?<!\|)\|(?!\|)/.test(code);
  if (acts || !call.args.hasOnly(["-F", "-v", "-e"])) call.unknown("unseen-code");
  const paths = files.filter((word) => !/^\w+=/.test(word));
  return filter(call, paths);
}

/** The names in the project's environment files are no secret. */
function cutsNames({ args }: Invocation): boolean {
  const flags = args.spelledFlags().sort().join(" ");
  const isOwn = (path: string): boolean => isEnvironmentFile(path) && !/^\/|\.\./.test(path);
  return flags === "-d== -f=1" && args.operands.length > 0 && args.operands.every(isOwn);
}

function jq(call: Invocation): string {
  const { argv, name } = call;
  // Each of these flags is followed by a name, and then by a text or a file.
  const isNaming = (at: number): boolean => /^--(arg|argjson|slurpfile|rawfile)$/.test(argv[at] ?? "");
  const isText = (at: number): boolean => /^--arg(json)?$/.test(argv[at - 2] ?? "");
  const isVariable = (at: number): boolean => [at, at - 1].some(isNaming) || isText(at);
  const args = call.reading(argv.filter((_, at) => !isVariable(at)));
  const hasVerb = /^(e|eval|eval-all)$/.test(args.operands[0] ?? "");
  const [program = "", ...files] = args.operands.slice(hasVerb ? 1 : 0);
  const splits = args.has("--split-exp") || (name === "yq" && args.has("-s"));
  if (splits || /\benv\b(?<!\.env)|\$ENV|\bload|\bstrenv|\bsystem/.test(program)) call.unknown("may-hold-secrets");
  if (args.has("-i", "--inplace", "--in-place")) call.touch("write", files);
  const isFile = args.has("-f", "--from-file") || /^[/~]/.test(program);
  const paths = [isFile ? program : "", ...files, ...args.values("-f", "--from-file")];
  return filter(call, paths.filter(Boolean));
}

export const TEXT: Readers = {
  cat: (call) => {
    const content = reading(call, call.args.operands);
    return call.args.flags.length > 0 ? derived(content) : content;
  },
  "uniq xxd": (call) => {
    const { operands } = call.args;
    call.touch("replace", operands.slice(1));
    return filter(call, operands.slice(0, 1));
  },
  cut: (call) => (cutsNames(call) ? call.routine("reads") : undefined),
  "less more bat batcat": (call) => {
    call.mayChange();
    return filter(call);
  },
  "diff colordiff": (call) => {
    call.touch("read", call.args.values("--from-file", "--to-file"));
    return derived(reading(call, call.args.operands, true));
  },
  "wc md5sum md5 sha1sum sha256sum sha512sum shasum cksum": (call) => {
    call.routine("reads");
    return call.args.operands.length > 0 ? UNSURE : PLAIN;
  },
  tr: (call) => {
    call.routine("reads");
    return call.argv.join(" ") === "\\n \\0" ? someLines(call.stdin ?? UNSURE) : call.output;
  },
  "grep rg ag ack": search,
  sed,
  awk,
  "jq yq": jq,
  tree: (call) => {
    call.touch("replace", call.args.values("-o"));
    return call.args.has("-R") ? call.unknown() : call.routineIfResolved("reads");
  },
  "stat du df file eza exa lsd which whereis type": (call) =>
    call.name === "file" && call.args.has("-C", "--compile", "-f", "-m") ? call.unknown() : call.routine("reads"),
};

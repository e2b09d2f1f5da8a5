// Judges a Python, JavaScript, Ruby, Perl or PHP program by the calls that matter. Nothing is run, so a program is
// routine only if every call and import in it is a known harmless one.

import { parseProgram } from "../code/parsed.ts";
import { type Call, type Program, unquoted } from "../code/program.ts";
import { scanProgram } from "../code/scanned.ts";
import type { CodeFacts } from "../effects.ts";
import type { Invocation } from "../invocation.ts";
import { PastLimit, SHELL_LIMITS } from "../limits.ts";
import { derived, FETCHED, isUnsure, listed, UNSURE } from "../marks.ts";
import { isSecretVariable } from "../secret-names.ts";
import type { Act } from "../touches.ts";
import { judgeSql } from "./databases.ts";
import { flagRemovals } from "./removals.ts";

// biome-ignore format: one kind, one line
const EFFECTS: readonly (readonly [RegExp, Act | "shell" | "open" | "sql" | "cd" | "cp" | "mv"])[] = [
  [/^(rmtree|rm_rf|rm_r|remove_tree|remove_dir|remove_entry(_secure)?|rmSync|rm|rmdirSync|rimraf(Sync)?|removeSync|emptyDir(Sync)?|removedirs)$/, "delete-tree"],
  [/^(unlink|unlinkSync|remove|rm_f|delete)$/, "delete"],
  [/^(truncate|truncateSync)$/, "erase"],
  [/^(writeFile(Sync)?|write_text|write_bytes|file_put_contents)$/, "replace"],
  [/^(appendFile(Sync)?|mkdir(Sync)?|makedirs|mkdir_p)$/, "write"],
  [/^(readFile(Sync)?|read_text|read_bytes|load_file|file_get_contents|read_csv)$/, "read"],
  [/^open$/, "open"],
  [/^chdir$/, "cd"],
  [/^(copy2?|copyfile|copytree|copyFile(Sync)?|cp(Sync)?)$/, "cp"],
  [/^(move(Sync)?|mv|rename(Sync)?|replace)$/, "mv"],
  [/^(system|popen|exec|execSync|execFile(Sync)?|spawn(Sync)?|run|call|check_call|check_output|Popen|execv[pe]*|execl[pe]*|getoutput|shell_exec|passthru)$/, "shell"],
  [/^(execute|executescript|query)$/, "sql"],
];

const HARMLESS_CALLS = new Set(
  listed(`print pprint printf puts p say echo log error table dir len length sorted sort list dict set tuple str int float bool repr type
  range sum min max abs round enumerate zip any all map filter reversed isinstance format load loads safe_load dump dumps parse
  stringify keys values items entries get read readline readlines split splitlines strip rstrip lstrip trim join lower upper
  toLowerCase toUpperCase startswith endswith startsWith endsWith includes count append push slice forEach reduce find findall
  search match test sub group toString toFixed toISOString isoformat strftime now today time Date Counter most_common uuid4
  randomUUID randomBytes token_hex token_urlsafe sha256 md5 createHash update digest hexdigest encode decode b64encode quote sqrt
  floor ceil pow random factorial exists existsSync isfile isdir listdir readdirSync statSync getcwd cwd basename dirname resolve
  Path home homedir expanduser tmpdir gettempdir cpus cpu_count platform machine python_version version exit require from Number String
  Set URL reader DictReader next pretty_generate phpversion json_encode if elif for while in and or not is return function
  assert catch typeof with qw scalar localtime strptime fromtimestamp timedelta getsize glob rglob iterdir is_file is_dir
  walk Object Array isArray padEnd padStart repeat concat flat flatMap some every indexOf has hasOwn title center ljust rjust
  zfill chr ord hex bin divmod mean median sha1 b64decode unquote urlparse parseInt parseFloat totalmem freemem arch hostname on getenv`),
);
const HARMLESS_MODULES = new Set(
  listed(`sys json os os.path re math time datetime random uuid secrets hashlib base64 collections itertools functools string csv yaml
  tomllib platform pathlib shutil pprint textwrap statistics decimal urllib.parse ast sysconfig tempfile fs fs/promises path crypto
  url util glob sqlite3 numpy pandas importlib.metadata assert fileutils date set strict warnings`),
);
/** Ways to act that need no call of a name that we would see. */
const INDIRECT =
  /\b(eval|exec|system|getattr|setattr|globals|send|__send__|fork|kill|syscall|qx|rename|chmod|chown|move|symlink|socket|File(Utils)?\.(?!read|exist|join|expand_path|rm_rf?\b)|IO|Dir\.(?!home|pwd)|Kernel|Process|Net|constructor|binding|modules|include|do|load\s+§)\b|%x|__(?!version__|name__|file__)\w+__|[\])]\s{0,8}\(/;

/** A name that is not called. */
const MENTION = /(?<![\w$§])[A-Za-z_$][\w$]*(?![\w$]| {0,8}\()/g;
const BARE_MENTION = new RegExp(`${MENTION.source}(?! [§$<g])`, "g");
const SHORT_PROGRAM_CHARS = 500;

/** Code with none of these only reads and prints. */
const MAY_WRITE =
  /(?<!std(?:out|err)\.)write|["'](?:[wa]b?\+?|r\+|\+?>[^\n]{0,400})["']|dump\(|set_key|save|put_contents|rename|os\.replace|shutil|copy|truncate|inplace|system|subprocess|exec|spawn|`/i;
const CHANGES_FILES =
  /write|append|unlink|rename|remove|truncate|rmtree|copy|move|put_contents|\brm|["'][wa]b?\+?["']/i;
const PRINTS_FILE = /\b(?:print|console\.log|puts)\b.{0,80}(?:\bopen\(|\.read_text\(|\breadFileSync\(|\bFile\.read\b)/;
const QUOTED_WORD = /(?<=["'`])[^\s"'`]{1,1024}(?=["'`])/g;

function factsOf({ args }: Invocation, source: string, isInFile: boolean): CodeFacts {
  return {
    mayWrite: isInFile || isUnsure(source) || args.has("-i") || MAY_WRITE.test(source),
    printsFile: !isInFile && PRINTS_FILE.test(source),
    mayChange: CHANGES_FILES.test(source) ? (source.match(QUOTED_WORD) ?? []) : [],
  };
}

function read(call: Invocation, source: string, file: string | undefined, args: readonly string[]): Program {
  const [{ cwd }, { home }] = [call.scope, call.survey.place];
  if (/^(ruby|perl|php|lua|rscript|osascript)$/.test(call.name)) return scanProgram(source, cwd, home);
  return parseProgram(source, { language: call.name === "python" ? "python" : "javascript", cwd, home, file, args });
}

function judgeCommands(call: Invocation, made: Call): void {
  const folder = made.folder();
  const scope = folder === undefined ? call.scope : { ...call.scope, cwd: call.resolve(folder) };
  for (const command of made.commands()) {
    const [first = "", ...rest] = [command].flat();
    if (typeof command === "string" || first.includes(" ")) call.script(first, scope);
    // `execv` names the program twice.
    else call.run(first === rest[0] ? rest : command, scope);
  }
}

function judgeTransfer(call: Invocation, program: "cp" | "mv", made: Call): void {
  const destinations = made.destinations();
  for (const source of made.subjects()) for (const target of destinations) call.run([program, "--", source, target]);
}

function actOfOpen(mode: string, { code }: Program): Act {
  if (/w|>/.test(mode)) return /\.write|dump|file=/.test(code) ? "replace" : "erase";
  return /[a+x]/.test(mode) ? "write" : "read";
}

/** True if all that the call does was judged. */
function judgeEffect(call: Invocation, program: Program, made: Call): boolean {
  if (made.kind !== "library") return made.kind === "own";
  const name = call.name === "lua" && made.name === "execute" ? "system" : made.name;
  const [, effect] = EFFECTS.find(([names]) => names.test(name)) ?? [];
  if (!effect) return false;
  call.survey.step();
  if (effect === "shell") judgeCommands(call, made);
  else if (effect === "sql") for (const statements of made.subjects()) judgeSql(call, statements);
  else if (effect === "cd") call.scope = { ...call.scope, cwd: call.resolve(made.subjects().at(-1) ?? UNSURE) };
  else if (effect === "cp" || effect === "mv") judgeTransfer(call, effect, made);
  else if (effect === "open") call.touch(actOfOpen(made.mode(), program), made.subjects());
  else call.touch(effect === "replace" && made.writesNothing() ? "erase" : effect, made.subjects());
  return !/^(shell|sql|cd|cp|mv)$/.test(effect);
}

function importsOf(program: Program): string[] {
  const named = [
    ...program.code.matchAll(/\bfrom ([\w.]+) import\b|\b(?:import|use) ([\w.:, ]{1,200})(?![\w.:, ]*§)/g),
  ].filter(({ index }) => !/from [\w.]+ $/.test(program.code.slice(Math.max(0, index - 60), index)));
  const quoted = [...program.code.matchAll(/\b(?:require|import|from)\b ?\(?(?:§(\d+)§)?/g)].filter(
    ([all, index]) => index || all.startsWith("require"),
  );
  return [
    ...named.flatMap(([, from, list = ""]) => from ?? list.split(",").map((name) => name.trim())),
    ...quoted.map(([, index]) => (index ? unquoted(program.strings[Number(index)]).replace(/^node:/, "") : UNSURE)),
  ];
}

/** True unless each use of the environment names one variable, and that is no secret. */
function mayShowSecrets(source: string): boolean {
  const uses = [...source.matchAll(/\b(?:environ|getenv|env|ENV)\b(?:(?:\.get\(|[.[({])\\?["']?([A-Z_]+)\b)?/g)];
  return uses.some(([, name]) => name === undefined || isSecretVariable(name));
}

/** `file` is the path of a program that was read from one, and `args` are what it is given. */
export function judgeOneLiner(call: Invocation, source: string, file?: string, args: readonly string[] = []): string {
  call.checkOrigin(source);
  // Its own loops and order are not followed.
  call.own.isPlain = false;
  call.own.code = factsOf(call, source, file !== undefined);
  if (source.length > SHELL_LIMITS.programChars) throw new PastLimit();
  const program = read(call, source, file, args);
  const { code, strings } = program;
  // In a long program, two words far apart say nothing about each other.
  const isShort = !file || source.length < SHORT_PROGRAM_CHARS;
  const bare = /^(ruby|perl|php)$/.test(call.name);
  const walks =
    /(glob|[Dd]ir|readdirSync|walk)[([]/.test(code.replace(/(home|tmp|temp|mk|is_?)dir/g, "")) &&
    /unlink|remove|delete|\brm|write|open/.test(code);
  let harmless = program.isSound && !isUnsure(source) && !INDIRECT.test(code) && !walks && !mayShowSecrets(source);

  for (const made of program.calls)
    harmless = (judgeEffect(call, program, made) || HARMLESS_CALLS.has(made.name)) && harmless;
  for (const [name] of code.matchAll(bare ? BARE_MENTION : MENTION)) {
    const mayAct = EFFECTS.some(([names]) => names.test(name));
    // Where brackets are optional, any name may be a call.
    if (mayAct || (bare && !HARMLESS_CALLS.has(name) && !/^([A-Z$]|.$)/.test(name))) harmless = false;
  }
  // In JavaScript a template is a command when it has a tag, such as Bun's and zx's `$`.
  const tagged = new Set([...code.matchAll(/[\w$]§(\d+)§/g)].map(([, index]) => Number(index)));
  for (const [index, text] of strings.entries()) {
    const runs = text.startsWith("`") && (bare || tagged.has(index));
    if (runs) call.script(text.slice(1, -1));
    const interpolatesCall = /[#$@]\{[^}]{0,200}[(`\s]/.test(text);
    const formatsCall = call.name === "python" && /\{[^}]{0,200}(?<!len|round|sum)\(/.test(text);
    if (runs || interpolatesCall || formatsCall) harmless = false;
  }
  for (const [, command = ""] of bare ? source.matchAll(/(?:%x|\bqx)[({[/]([^)}\]]{1,400})/g) : [])
    call.script(command);
  // A module that starts programs may be called under any name, so each string is read as a command.
  const namesRunner = /\b(exec\w*|spawn\w*|run|call|check_\w+|Popen) ?\(/.test(code);
  if (isShort && !namesRunner && /child_process|subprocess/.test(source))
    for (const text of strings.map(unquoted)) if (/^[a-z]+ -?\w/.test(text)) call.script(text);
  const modules = importsOf(program);
  const files = modules.filter((name) => name.endsWith(".json"));
  call.touch("read", files);
  if (modules.some((name) => !HARMLESS_MODULES.has(name) && !files.includes(name))) harmless = false;

  const fetches = /\b(urlopen|requests\.get|fetch|https?\.get|Net::HTTP|URI\.open)\b/.test(code);
  if (fetches) call.survey.traits.fetches = true;
  const evaluates = isShort && /\b(exec|eval)\b/.test(code);
  if (evaluates && (fetches || /stdin|STDIN/.test(code))) call.checkOrigin(fetches ? FETCHED : call.output);
  if (evaluates && /b64decode|atob|decode_base64/.test(code)) call.flag("network.run-decoded");
  if (isShort && /socket/i.test(code) && /dup2|pty|\bexec\b|spawn/.test(code)) call.flag("network.socket");
  flagRemovals(call, source, program, modules, file);
  if (harmless) call.routine("works");
  else if (!isUnsure(source)) call.unknown("unseen-code");
  return derived(call.stdin, source);
}

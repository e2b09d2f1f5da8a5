// Judges a Python, JavaScript, Ruby, Perl or PHP program by the calls that matter. Nothing is run, so a program is
// routine only if every call and import in it is a known harmless one.
import { parseProgram } from "../code/parsed.ts";
import { type Call, type Program, unquoted } from "../code/program.ts";
import { scanProgram } from "../code/scanned.ts";
import type { CodeFacts } from "../effects.ts";
import type { Invocation } from "../invocation.ts";
import { PastLimit, SHELL_LIMITS } from "../limits.ts";
import { derived, FETCHED, isUnsure, setOf, UNSURE } from "../marks.ts";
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

const HARMLESS_CALLS =
  setOf(`print pprint printf puts p say echo log error table dir len length sorted sort list dict set tuple str int float bool repr type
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
  zfill chr ord hex bin divmod mean median sha1 b64decode unquote urlparse parseInt parseFloat totalmem freemem arch hostname on getenv`);
const HARMLESS_MODULES =
  setOf(`sys json os os.path re math time datetime random uuid secrets hashlib base64 collections itertools functools string csv yaml
  tomllib platform pathlib shutil pprint textwrap statistics decimal urllib.parse ast sysconfig tempfile fs fs/promises path crypto
  url util glob sqlite3 numpy pandas importlib.metadata assert fileutils date set strict warnings`);
/** Ways to act that need no call of a name that we would see. */
const INDIRECT =
  /\b(eval|exec|system|getattr|setattr|globals|send|__send__|fork|kill|syscall|qx|rename|chmod|chown|move|symlink|socket|File(Utils)?\.(?!read|exist|join|expand_path|rm_rf?\b)|IO|Dir\.(?!home|pwd)|Kernel|Process|Net|constructor|binding|modules|include|do|load\s+§)\b|%x|__(?!version__|name__|file__)\w+__|[\])]\s{0,8}\(/;

/** A name that is not called. */
const MENTION = /(?<![\w$§])[A-Za-z_$][\w$]*(?![\w$]| {0,8}\()/g;
const BARE_MENTION = new RegExp(`${MENTION.source}(?! [§$<g])`, "g");
const FETCHES = /\b(urlopen|requests\.get|fetch|https?\.get|Net::HTTP|URI\.open)\b/;
const SHORT_PROGRAM_CHARS = 500;

/** Code with none of these only reads and prints. */
const MAY_WRITE =
  /(?<!std(?:out|err)\.)write|["'](?:[wa]b?\+?|r\+|\+?>[^\n]{0,400})["']|dump\(|set_key|save|put_contents|rename|os\.replace|shutil|copy|truncate|inplace|system|subprocess|exec|spawn|`/i;
const CHANGES_FILES =
  /write|append|unlink|rename|remove|truncate|rmtree|copy|move|put_contents|\brm|["'][wa]b?\+?["']/i;
const PRINTS_FILE = /\b(?:print|console\.log|puts)\b.{0,80}(?:\bopen\(|\.read_text\(|\breadFileSync\(|\bFile\.read\b)/;
const QUOTED_WORD = /(?<=["'`])[^\s"'`]{1,1024}(?=["'`])/g;

function factsOf({ args }: Invocation, source: string, isInFile: boolean): CodeFacts {
  const isUnseen = isInFile || isUnsure(source);
  return {
    mayWrite: isUnseen || args.has("-i") || MAY_WRITE.test(source),
    printsFile: !isInFile && PRINTS_FILE.test(source),
    mayChange: CHANGES_FILES.test(source) ? (source.match(QUOTED_WORD) ?? []) : [],
  };
}

/** Brackets are optional in these, and backticks run a command. */
const isPerlLike = ({ name }: Invocation): boolean => /^(ruby|perl|php)$/.test(name);

function read(call: Invocation, source: string, file: string | undefined, args: readonly string[]): Program {
  const { cwd } = call.scope;
  const { home } = call.place;
  if (/^(ruby|perl|php|lua|rscript|osascript)$/.test(call.name)) return scanProgram(source, cwd, home);
  return parseProgram(source, { language: call.name === "python" ? "python" : "javascript", cwd, home, file, args });
}

function judgeCommands(call: Invocation, made: Call): void {
  const scope = call.scopeIn(made.folder());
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
  else if (effect === "cd") call.scope = call.scopeIn(made.subjects().at(-1) ?? UNSURE);
  else if (effect === "cp" || effect === "mv") judgeTransfer(call, effect, made);
  else if (effect === "open") call.touch(actOfOpen(made.mode(), program), made.subjects());
  else call.touch(effect === "replace" && made.writesNothing() ? "erase" : effect, made.subjects());
  return !/^(shell|sql|cd|cp|mv)$/.test(effect);
}

/** `from a import b`, `import a, b` and `use a`. A list that runs into a string is JavaScript's. */
const NAMED_IMPORT = /\bfrom ([\w.]+) import\b|\b(?:import|use) ([\w.:, ]{1,200})(?![\w.:, ]*§)/g;
const QUOTED_IMPORT = /\b(?:require|import|from)\b ?\(?§(\d+)§|\brequire\b/g;

function importsOf({ code, strings }: Program): string[] {
  const modules: string[] = [];
  for (const [, from, list = ""] of code.matchAll(NAMED_IMPORT))
    for (const name of (from ?? list).split(",")) modules.push(name.trim());
  for (const [, index] of code.matchAll(QUOTED_IMPORT)) {
    const name = index ? unquoted(strings[Number(index)]) : UNSURE;
    modules.push(name.replace(/^node:/, ""));
  }
  return modules;
}

/** True unless each use of the environment names one variable, and that is no secret. */
function mayShowSecrets(source: string): boolean {
  const uses = [...source.matchAll(/\b(?:environ|getenv|env|ENV)\b(?:(?:\.get\(|[.[({])\\?["']?([A-Z_]+)\b)?/g)];
  return uses.some(([, name]) => name === undefined || isSecretVariable(name));
}

/** Whether it may act by a name that is not seen to be called, or on files that it finds by itself. */
function mayActUnseen(call: Invocation, code: string): boolean {
  const lists = /(glob|[Dd]ir|readdirSync|walk)[([]/.test(code.replace(/(home|tmp|temp|mk|is_?)dir/g, ""));
  if (INDIRECT.test(code) || (lists && /unlink|remove|delete|\brm|write|open/.test(code))) return true;
  const mayCall = isPerlLike(call);
  const mentions = code.match(mayCall ? BARE_MENTION : MENTION) ?? [];
  return mentions.some((name) => {
    if (EFFECTS.some(([names]) => names.test(name))) return true;
    return mayCall && !HARMLESS_CALLS.has(name) && !/^([A-Z$]|.$)/.test(name);
  });
}

/** Judges the strings that are commands. True if all are only text. */
function judgeStrings(call: Invocation, source: string, { code, strings }: Program): boolean {
  // In JavaScript a template is a command when it has a tag, such as Bun's and zx's `$`.
  const tagged = new Set(Array.from(code.matchAll(/[\w$]§(\d+)§/g), ([, index]) => Number(index)));
  const mayRun = isPerlLike(call) ? strings : strings.filter((_, at) => tagged.has(at));
  const commands = mayRun.filter((text) => text.startsWith("`"));
  for (const text of commands) call.script(text.slice(1, -1));
  if (isPerlLike(call))
    for (const [, command = ""] of source.matchAll(/(?:%x|\bqx)[({[/]([^)}\]]{1,400})/g)) call.script(command);
  const formatsCall = (text: string): boolean =>
    call.name === "python" && /\{[^}]{0,200}(?<!len|round|sum)\(/.test(text);
  const interpolatesCall = (text: string): boolean => /[#$@]\{[^}]{0,200}[(`\s]/.test(text);
  return commands.length === 0 && !strings.some(formatsCall) && !strings.some(interpolatesCall);
}

/** Flags what a short program's words show together. In a long one, two words far apart say nothing about each other. */
function flagByWords(call: Invocation, source: string, { code, strings }: Program): void {
  // A module that starts programs may be called under any name, so each string is read as a command.
  const namesRunner = /\b(exec\w*|spawn\w*|run|call|check_\w+|Popen) ?\(/.test(code);
  if (!namesRunner && /child_process|subprocess/.test(source))
    for (const text of strings.map(unquoted)) if (/^[a-z]+ -?\w/.test(text)) call.script(text);
  if (/\b(exec|eval)\b/.test(code)) {
    if (FETCHES.test(code)) call.checkOrigin(FETCHED);
    else if (/stdin|STDIN/.test(code)) call.checkOrigin(call.output);
    if (/b64decode|atob|decode_base64/.test(code)) call.flag("network.run-decoded");
  }
  if (/socket/i.test(code) && /dup2|pty|\bexec\b|spawn/.test(code)) call.flag("network.socket");
}

/** `file` is the path of a program that was read from one, and `args` are what it is given. */
export function judgeOneLiner(call: Invocation, source: string, file?: string, args: readonly string[] = []): string {
  call.checkOrigin(source);
  // Its own loops and order are not followed.
  call.own.isPlain = false;
  call.own.code = factsOf(call, source, file !== undefined);
  if (source.length > SHELL_LIMITS.programChars) throw new PastLimit();
  const program = read(call, source, file, args);
  const unjudged = program.calls.filter((made) => !judgeEffect(call, program, made));
  const hasOnlyText = judgeStrings(call, source, program);
  if (!file || source.length < SHORT_PROGRAM_CHARS) flagByWords(call, source, program);
  const modules = importsOf(program);
  const { data = [], libraries = [] } = Object.groupBy(modules, (name) =>
    /\.json$/.test(name) ? "data" : "libraries",
  );
  call.touch("read", data);
  if (FETCHES.test(program.code)) call.survey.traits.fetches = true;
  flagRemovals(call, source, program, modules, file);
  const harmless =
    program.isSound &&
    hasOnlyText &&
    unjudged.every(({ name }) => HARMLESS_CALLS.has(name)) &&
    libraries.every((name) => HARMLESS_MODULES.has(name)) &&
    !isUnsure(source) &&
    !mayShowSecrets(source) &&
    !mayActUnseen(call, program.code);
  if (harmless) call.routine("works");
  else if (!isUnsure(source)) call.unknown("unseen-code");
  return derived(call.stdin, source);
}

// Reads a short Python, JavaScript, Ruby, Perl or PHP program for the calls that matter. It parses none of them, so a
// program is routine only if every call and import in it is a known harmless one.
import type { Invocation } from "../invocation.ts";
import { SHELL_LIMITS } from "../limits.ts";
import { derived, FETCHED, isSecretName, isUnsure, listed, UNSURE } from "../marks.ts";
import type { Act } from "../touches.ts";
import { judgeSql } from "./databases.ts";

const STRING =
  /"""[\s\S]*?"""|'''[\s\S]*?'''|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'|`(?:\\.|[^\\`])*`|(?<=^|\s)(?:#|\/\/) [^\n]*|(?<=^|\s)\/\*[\s*][\s\S]{0,4000}?\*\//g;
/** A string stands in the code as its number between two of these. */
const HELD = /§(\d+)§/g;

// biome-ignore format: one kind, one line
const EFFECTS: readonly (readonly [RegExp, Act | "shell" | "open" | "sql"])[] = [
  [/^(rmtree|rm_rf|rm_r|remove_tree|remove_dir|remove_entry(_secure)?|rmSync|rm|rmdirSync|rimraf(Sync)?|removeSync|emptyDir(Sync)?|removedirs)$/, "delete-tree"],
  [/^(unlink|unlinkSync|remove|rm_f|delete)$/, "delete"],
  [/^(truncate|truncateSync)$/, "erase"],
  [/^(writeFile(Sync)?|write_text|write_bytes|file_put_contents)$/, "replace"],
  [/^(appendFile(Sync)?|mkdir(Sync)?|makedirs|mkdir_p)$/, "write"],
  [/^(readFile(Sync)?|read_text|read_bytes|load_file|file_get_contents|read_csv)$/, "read"],
  [/^open$/, "open"],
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

const OWN_FOLDER =
  /import\.meta\.dirname|(os\.)?(path\.)?dirname\((__file__|(os\.path\.\w+|fileURLToPath)\((__file__|import\.meta\.url)\))\)/g;
/** Lists, maps, routers and requests have methods of these names too. */
const COMMON_METHOD = /^(remove|delete|truncate|open)$/;
const FILE_OWNER =
  /(\b(os|io|fs\w*|\w*Fs|promises|shutil|codecs|gzip|File|FileUtils|Dir|Deno)|(Path|require|file)\([^\n]*\))\.$/;
const SHORT_PROGRAM_CHARS = 500;
const LIST = /^\s*[[(]?\s*§\d+§(\s*,\s*§\d+§)+/;
/** Calls that give every name in a folder. */
const LISTS = /(^|\.)(iterdir|listdir|scandir|walk|readdirSync)$/;
/** Calls of a database's or a cloud's library, whose names say enough. */
const DROPS = /\.(flush(all|db)|drop_(all|database|collection|table)|dropDatabase)\(/i;
const DELETES_IN_CLOUD = /\.(delete\w*|terminate_\w+)\(/;

class Program {
  readonly code: string;
  readonly strings: string[] = [];
  readonly #call: Invocation;
  readonly #file: string | undefined;
  #assignments: Map<string | undefined, RegExpExecArray[]> | undefined;

  constructor(call: Invocation, source: string, file?: string) {
    this.#call = call;
    this.#file = file;
    this.code = source
      .replaceAll("§", "")
      .replace(/^#!.*/, "")
      .replace(STRING, (text) => (/^[#/]/.test(text) ? "" : `§${this.strings.push(text) - 1}§`));
  }

  text(index: string): string {
    const quoted = this.strings[Number(index)] ?? "";
    const cut = /^("""|''')/.test(quoted) && quoted.length > 5 ? 3 : 1;
    return quoted.slice(cut, -cut).replace(/\\(["'\\])/g, "$1");
  }

  /** The arguments that start at `from`, with or without brackets. */
  argumentsAt(from: number): string[] {
    const found = [""];
    let depth = 0;
    for (const character of this.code.slice(from, from + 400)) {
      depth += "([{".includes(character) ? 1 : ")]}".includes(character) ? -1 : 0;
      if (depth < 0 || (depth === 0 && character === ";")) break;
      if (depth === 0 && character === ",") found.push("");
      else found[found.length - 1] += character;
    }
    return found;
  }

  /** What a variable is set to, if that happens once. */
  #valueOf(variable: string): string | undefined {
    this.#assignments ??= Map.groupBy(
      this.code.matchAll(/(?<![\w$])([\w$]{1,40})(?: ?=(?![=>])| in | of )(?=([^;\n:]{1,200}))/g),
      ([, name]) => name,
    );
    const values = this.#assignments.get(variable) ?? [];
    return values.length === 1 ? values[0]?.[2] : undefined;
  }

  /** Each path of a list of strings, or of a variable that goes through one. Else the expression's one path. */
  paths(expression: string): string[] {
    const [list] = LIST.exec(this.#valueOf(expression.trim()) ?? expression) ?? [];
    return list ? list.split(",").map((each) => this.path(each)) : [this.path(expression)];
  }

  /** The path that an expression builds from strings, the home folder and variables that are set once. */
  path(expression: string, depth = 0): string {
    const { home } = this.#call.survey.place;
    const homes = /(\w+\.)*(home|homedir)\b(\(\))?|(process\.env\.HOME|\$ENV\{HOME\})/g;
    const tokens =
      expression
        .replace(/require\(§\d+§\)\.|\b[rf](?=§)/g, "")
        .replace(homes, " ~ ")
        .replace(OWN_FOLDER, " __dirname ")
        .match(/§\d+§|~|[\w.$]+/g) ?? [];
    const parts = tokens.flatMap((token): string[] => {
      if (token === "~") return [home];
      if (token === "__dirname" || token === "__file__")
        return [this.#file ? `${this.#file}${token === "__dirname" ? "/.." : ""}` : UNSURE];
      if (/^(\.parent)+$/.test(token)) return token.split(".parent").slice(1).fill("..");
      if (token.startsWith("§"))
        return [
          this.text(token.slice(1, -1))
            .replace(/^(~|HOME$|\$ENV\{HOME\}|[#$]\{[^}]*(home|HOME)[^}]*\})/, () => home)
            .replace(/[#$]?\{.*|\$.*/s, UNSURE),
        ];
      if (
        /(^|\.)(Path|join|resolve|expanduser|expand_path|abspath|str|environ|getenv|ENV|r?glob|)$/.test(token) ||
        LISTS.test(token)
      )
        return [];
      if (/(^|\.)(getcwd|cwd|pwd)$/.test(token)) return [this.#call.scope.cwd];
      if (/(tmpdir|gettempdir)$/.test(token)) return ["/tmp"];
      const value = this.#valueOf(token);
      if (value !== undefined && depth < 2) return [LIST.test(value) ? UNSURE : this.path(value, depth + 1)];
      // A block's or a callback's parameter, in a walk over a list of files.
      const [, listing] = /(?:glob|Dir|readdirSync|walk)[([]([^)\]]{1,200})/.exec(this.code) ?? [];
      return [listing && depth < 2 ? `${this.path(listing, 2)}/*` : UNSURE];
    });
    if (tokens.some((token) => LISTS.test(token))) parts.push(parts.length > 0 ? "*" : "./*");
    // Python's joins start again at an absolute part.
    const restarts = this.#call.name === "python" && !expression.includes("+");
    return (
      parts
        .slice(
          restarts
            ? Math.max(
                0,
                parts.findLastIndex((part) => part.startsWith("/")),
              )
            : 0,
        )
        .join("/") || UNSURE
    );
  }
}

/** True if the call is one whose effect was judged. */
function judgeEffect(call: Invocation, program: Program, name: string, start: number, end: number): boolean {
  const [, effect] =
    EFFECTS.find(([names]) => names.test(call.name === "lua" && name === "execute" ? "system" : name)) ?? [];
  if (!effect) return false;
  call.survey.step();
  const [first = "", ...rest] = program.argumentsAt(end);
  const texts = (part: string): string[] => [...part.matchAll(HELD)].map(([, index]) => program.text(index as string));
  const before = program.code.slice(Math.max(0, start - 200), start);
  if (COMMON_METHOD.test(name) && before.endsWith(".") && !FILE_OWNER.test(before)) return false;
  const owner = /(?:Path[.(][^;\n=]*\)|\(.*Path[^;\n=]*\))\.$/.exec(before)?.[0];
  const subject = effect.startsWith("delete") && LIST.test([first, ...rest].join()) ? [first, ...rest].join() : first;
  const paths = program.paths(
    owner?.replace(/(\w+\.)?Path(?=\()/, "") ?? (subject.trim() || (/(\w+)\.$/.exec(before)?.[1] ?? "")),
  );
  if (effect === "sql") judgeSql(call, texts(first)[0] ?? UNSURE);
  else if (effect === "shell") {
    const words = texts([first, ...rest.filter((part) => /^\s*[[§]/.test(part))].join());
    if (words.length > 1 && !words[0]?.includes(" ")) call.run(words[0] === words[1] ? words.slice(1) : words);
    else if (words[0]) call.script(words[0] + (/^\s*§\d+§\s*$/.test(first) ? "" : UNSURE));
  } else if (effect !== "open") {
    const empties =
      effect === "replace" &&
      texts(owner ? first : (rest[0] ?? "")).join() === "" &&
      /^\s*§\d+§\s*$/.test(owner ? first : (rest[0] ?? ""));
    call.touch(empties ? "erase" : effect, paths);
  } else {
    const [mode = rest.length > 0 && !/encoding/.test(rest[0] as string) ? "w" : "r"] = texts(rest[0] ?? "").filter(
      (text) => text.length < 4,
    );
    call.touch(
      /w|>/.test(mode)
        ? /\.write|dump/.test(program.code)
          ? "replace"
          : "erase"
        : /[a+x]/.test(mode)
          ? "write"
          : "read",
      paths,
    );
  }
  return effect !== "shell" && effect !== "sql";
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
    ...quoted.map(([, index]) => (index ? program.text(index).replace(/^node:/, "") : UNSURE)),
  ];
}

/** True unless each use of the environment names one variable, and that is no secret. */
function mayShowSecrets(source: string): boolean {
  const uses = [...source.matchAll(/\b(?:environ|getenv|env|ENV)\b(?:(?:\.get\(|[.[({])\\?["']?([A-Z_]+)\b)?/g)];
  return uses.some(([, name]) => name === undefined || isSecretName(name));
}

/** `file` is the path of a program that was read from one. */
export function judgeOneLiner(call: Invocation, source: string, file?: string): string {
  call.checkOrigin(source);
  if (source.length > (file ? SHELL_LIMITS.programChars : SHELL_LIMITS.oneLinerChars)) return call.unknown("too-large");
  const program = new Program(call, source, file);
  const { code, strings } = program;
  // In a long program, two words far apart say nothing about each other.
  const isShort = !file || source.length < SHORT_PROGRAM_CHARS;
  const bare = /^(ruby|perl|php)$/.test(call.name);
  const walks =
    /(glob|[Dd]ir|readdirSync|walk)[([]/.test(code.replace(/(home|tmp|temp|mk|is_?)dir/g, "")) &&
    /unlink|remove|delete|\brm|write|open/.test(code);
  let harmless = !isUnsure(source) && !INDIRECT.test(code) && !walks && !mayShowSecrets(source);

  for (const { 0: all, 1: name = "", 2: bracket, index } of code.matchAll(
    /(?<![\w$§])([A-Za-z_$][\w$]*)( {0,8}\(| )?/g,
  )) {
    const called =
      bracket?.endsWith("(") ||
      (bare && bracket !== undefined && /^[§$<g]/.test(code.slice(index + all.length, index + all.length + 1)));
    if (called)
      harmless = (judgeEffect(call, program, name, index, index + all.length) || HARMLESS_CALLS.has(name)) && harmless;
    else if (
      EFFECTS.some(([names]) => names.test(name)) ||
      (bare && !HARMLESS_CALLS.has(name) && !/^([A-Z$]|.$)/.test(name))
    )
      harmless = false;
  }
  // In JavaScript a template is a command when it has a tag, such as Bun's and zx's `$`.
  const tagged = new Set([...code.matchAll(/[\w$]§(\d+)§/g)].map(([, index]) => Number(index)));
  for (const [index, text] of strings.entries()) {
    const runs = text.startsWith("`") && (bare || tagged.has(index));
    if (runs) call.script(text.slice(1, -1));
    if (
      runs ||
      /[#$@]\{[^}]{0,200}[(`\s]/.test(text) ||
      (call.name === "python" && /\{[^}]{0,200}(?<!len|round|sum)\(/.test(text))
    )
      harmless = false;
  }
  for (const [, command = ""] of bare ? source.matchAll(/(?:%x|\bqx)[({[/]([^)}\]]{1,400})/g) : [])
    call.script(command);
  // A module that starts programs may be called under any name, so each string is read as a command.
  const namesRunner = /\b(exec\w*|spawn\w*|run|call|check_\w+|Popen) ?\(/.test(code);
  if (isShort && !namesRunner && /child_process|subprocess/.test(source))
    for (const index of strings.keys())
      if (/^[a-z]+ -?\w/.test(program.text(String(index)))) call.script(program.text(String(index)));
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
  if (DROPS.test(code)) call.flag("sql.drop");
  if (/boto3|aws-sdk|google.cloud|azure/.test(source) && DELETES_IN_CLOUD.test(code)) call.flag("cloud.delete");
  if (harmless) call.routine("works");
  else if (!isUnsure(source)) call.unknown("unseen-code");
  return derived(call.stdin, source);
}

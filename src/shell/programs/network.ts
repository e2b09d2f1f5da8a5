// Programs that move data to and from other machines.
import { posix } from "node:path";
import { hasDeletingMutation } from "../destroying.ts";
import type { FileEffect } from "../effects.ts";
import { isRehearsal } from "../forms.ts";
import type { Invocation, Readers } from "../invocation.ts";
import { captured, derived, FETCHED, isUnsure, listed, SECRET } from "../marks.ts";
import { judgeAct, note } from "../touches.ts";
import { DESTRUCTIVE_SQL, judgeSql } from "./databases.ts";

interface Request {
  urls: readonly string[];
  method: string | undefined;
  /** Text that is sent, and files that are. */
  data: readonly string[];
  files: readonly string[];
  saves: readonly string[];
  headers: readonly string[];
}

export const LOCAL: RegExp = /^(https?:\/\/)?(localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|(?=:))(:[\d\ufdd4]+)?([/?]|$)/;
/** In a link's path, as in `/_delete_by_query`, `/chat.delete` and `/items:batchDelete`. */
const DELETING = /\w\/(?:[^?]*[/.:_-])?(?:batch|bulk)?(?:delete|purge|destroy|drop|truncate|wipe)/i;
/** A header or a field that stands in for the method. */
const AS_DELETE = /(?:method-override: ?|\b(?:_method|action)=)delete/i;
const METADATA = /169\.254\.169\.254|metadata\.google\.internal|169\.254\.170\.2/;

/** The ports of Elasticsearch, CouchDB, ClickHouse and Qdrant, or a name for every index. */
const LOCAL_STORE = /:(9200|5984|8123|6333)\b|\*|_all/;

/** For a request to another machine. */
function ruleFor(holdsSecret: boolean, { urls, method, data, files, headers }: Request): string | undefined {
  if (holdsSecret) return "secrets.upload";
  if (files.length > 0) return "network.upload";
  const verb = (method || (data.length > 0 ? "POST" : "GET")).toUpperCase();
  const postsDeletion = verb === "POST" && urls.some((url) => DELETING.test(url));
  const texts = [...data, ...headers];
  const sendsDeletion = texts.some((text) => AS_DELETE.test(text) || hasDeletingMutation(text));
  return verb === "DELETE" || postsDeletion || sendsDeletion ? "network.delete" : undefined;
}

function request(call: Invocation, given: Request): string {
  const { urls, method = "", data, files, saves, headers } = given;
  const sends = data.length + files.length > 0 || !/^(|GET|HEAD|OPTIONS)$/i.test(method);
  for (const address of urls) call.does({ kind: sends ? "send" : "fetch", address, headers });
  const local = urls.length > 0 && urls.every((url) => LOCAL.test(url));
  const sent = [...urls, ...data, call.touch("read", files)].join("");
  call.survey.traits.fetches = true;
  call.touch("read", captured(urls, /^file:(?:\/\/)?(.*)/is));
  const hasUrl = (pattern: RegExp): boolean => urls.some((url) => pattern.test(url));
  if (hasUrl(METADATA)) call.flag("secrets.read");
  const isOtherProtocol = hasUrl(/^(?!https?)\w+:\/\//);
  const rule = local ? undefined : ruleFor(sent.includes(SECRET), given);
  if (local && /^DELETE$/i.test(method) && hasUrl(LOCAL_STORE)) call.flag("network.delete");
  else if (rule) call.flag(rule);
  else if (sends || (!local && isOtherProtocol)) call.unknown();
  for (const text of data) if (DESTRUCTIVE_SQL.test(text)) judgeSql(call, text);
  call.routineIfResolved("downloads");
  call.touch("replace", saves, { text: derived(FETCHED) });
  return derived(FETCHED);
}

const nameOf = (url: string): string => posix.basename(url.split("?")[0] as string);
const isRemote = (path: string): boolean => /^[^/]+:/.test(path);

const CURL_DATA = "-d --data --data-raw --data-binary --data-ascii --data-urlencode --json -F --form --form-string";
const CURL_HEADERS = "-H --header -A --user-agent -b --cookie -e --referer -u --user";
/** As in `@a.json`, `name=<a.txt` and `name=@a.png;type=image/png`. */
const CURL_FILE = /^(?:(?:[\w[\]-]*=?@|[\w[\]-]+=<)(?=[^;]+$)|[\w[\]-]+=@)([^;]+)/;
const CURL_SAVES = "-o --output -D --dump-header -c --cookie-jar --trace --trace-ascii --stderr";

function curl(call: Invocation): string {
  const { args } = call;
  const urls = [...args.operands, ...args.values("--url")];
  const data = args.values(...listed(CURL_DATA));
  const texts = data.concat(args.values("-H", "--header"));
  const attached = captured(texts, CURL_FILE);
  const [folder = "."] = args.values("--output-dir");
  const saves = args.values(...listed(CURL_SAVES));
  if (args.has("-O", "--remote-name")) saves.push(...urls.map(nameOf));
  const inQuery = args.has("-G", "--get") ? data : [];
  return request(call, {
    urls,
    method: args.values("-X", "--request").at(-1),
    data: inQuery.length > 0 && !data.some(isUnsure) ? [] : data,
    headers: args.values(...listed(CURL_HEADERS)).concat(inQuery),
    files: [...attached, ...args.values("-T", "--upload-file")],
    saves: saves.map((path) => (path === "-" || path.startsWith("/") ? path : `${folder}/${path}`)),
  });
}

function wget(call: Invocation): string {
  const { args } = call;
  const [folder = "."] = args.values("-P", "--directory-prefix");
  const named = args.values("-O", "--output-document");
  const isNamedByUrl = named.length === 0 && !args.has("--spider");
  const pages = isNamedByUrl ? args.operands.map((url) => `${folder}/${nameOf(url)}`) : named;
  return request(call, {
    urls: args.operands,
    method: args.values("--method")[0],
    data: args.values("--post-data", "--body-data"),
    headers: args.values("--header", "-U", "--user-agent", "--referer", "--user"),
    files: args.values("--post-file", "--body-file"),
    saves: args.values("-o").concat(pages),
  });
}

function httpie(call: Invocation): string {
  const { operands } = call.args;
  const method = /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/i.test(operands[0] ?? "") ? operands[0] : undefined;
  const [url = "", ...items] = operands.slice(method ? 1 : 0);
  const files = captured(items, /^\w*(?::?=)?@(.+)/);
  if (call.stdin) files.push("-");
  const data = items.filter((item) => /^[^=:]+:?=(?!=)/.test(item));
  const headers = items.filter((item) => !data.includes(item));
  return request(call, { urls: [url], method, data, files, headers, saves: call.args.values("-o", "--output") });
}

/** A source that ends in a slash stands for what it holds. */
function landingOf(call: Invocation, source: string, target: string): FileEffect {
  const isRecursive = call.args.has("-r", "-a", "--recursive", "--archive");
  const intoFolder =
    /(^|\/)\.{0,2}$/.test(target) ||
    call.args.operands.length > 2 ||
    [source, target].some((path) => call.kindOf(path) === "folder");
  const path = intoFolder && !source.endsWith("/") ? `${target}/${posix.basename(source)}` : target;
  return { kind: "replace", path, from: source, ...(isRecursive && { isTree: true }) };
}

function copy(call: Invocation): string {
  const { args } = call;
  const sources = args.operands.slice(0, -1);
  const target = args.operands.at(-1) ?? "";
  const deletes = args.flags.some((flag) => /^--del(ete.*)?$/.test(flag.name));
  const shells = args.values("-e", "--rsh");
  if (shells.some((shell) => !/^ssh\b/.test(shell))) call.unknown("unseen-code");
  if (isRehearsal(call)) return call.routineIfResolved("rehearses");
  if (sources.length === 0) return call.unknown();
  for (const address of args.operands.filter(isRemote)) call.does({ kind: "send", address });
  const local = sources.filter((source) => !isRemote(source));
  const content = call.touch("read-tree", local);
  if (args.has("--remove-source-files")) call.touch("delete-tree", local);
  if (isRemote(target) && content.includes(SECRET)) return call.flag("secrets.upload");
  if (isRemote(target)) return call.flag(deletes ? "network.mirror" : "network.upload");
  if (local.length < sources.length) {
    call.survey.traits.fetches = true;
    call.flag("network.remote-shell");
  }
  if (deletes) return call.touch("delete-tree", [target]);
  const isChoosy = args.has(...listed("--exclude --exclude-from --include --filter -f --files-from --ignore-existing"));
  if (isChoosy || local.length < sources.length) return call.touch("write", [target]);
  for (const source of sources) note(call, landingOf(call, source, target));
  return judgeAct(call, "write", target);
}

export const NETWORK: Readers = {
  curl,
  wget,
  http: httpie,
  "rsync scp": copy,
  "nc socat telnet sftp ftp lftp mail mailx sendmail mutt": (call) => {
    const { args, argv, name, stdin } = call;
    call.survey.traits.fetches = true;
    if (name === "nc" && args.has("-z")) return call.routineIfResolved("downloads");
    const runsProgram = name === "nc" && args.has("-e", "-c", "--exec", "--sh-exec");
    if (runsProgram || argv.some((word) => /^(exec|system):/i.test(word))) call.flag("network.socket");
    else if (stdin?.includes(SECRET)) call.flag("secrets.upload");
    else if (/^flush(_?all|db)\b/i.test(stdin ?? "")) call.flag("sql.flush");
    else if (args.operands.some((word) => LOCAL.test(word))) call.unknown();
    else if (stdin !== undefined || name.endsWith("ftp")) call.flag("network.upload");
    else call.unknown();
    return derived(FETCHED);
  },
};

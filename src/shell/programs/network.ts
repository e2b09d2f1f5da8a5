// Programs that move data to and from other machines.
import { posix } from "node:path";
import { hasDeletingMutation } from "../destroying.ts";
import type { FileEffect } from "../effects.ts";
import type { Invocation, Readers } from "../invocation.ts";
import { derived, FETCHED, isUnsure, listed, SECRET } from "../marks.ts";
import { judgeAct } from "../touches.ts";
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
  const sendsDeletion = [...data, ...headers].some((text) => AS_DELETE.test(text) || hasDeletingMutation(text));
  return verb === "DELETE" || postsDeletion || sendsDeletion ? "network.delete" : undefined;
}

function request(call: Invocation, given: Request): string {
  const { urls, method = "", data, files, saves, headers } = given;
  const sends = data.length + files.length > 0 || !/^(|GET|HEAD|OPTIONS)$/i.test(method);
  for (const address of urls) call.own.effects.push({ kind: sends ? "send" : "fetch", address, headers });
  const local = urls.length > 0 && urls.every((url) => LOCAL.test(url));
  const sent = [...urls, ...data, call.touch("read", files)].join("");
  call.survey.traits.fetches = true;
  const localFiles = urls.flatMap((url) => /^file:(?:\/\/)?(.*)/is.exec(url)?.[1] ?? []);
  call.touch("read", localFiles);
  if (urls.some((url) => METADATA.test(url))) call.flag("secrets.read");
  const isOtherProtocol = urls.some((url) => /^(?!https?)\w+:\/\//.test(url));
  const rule = local ? undefined : ruleFor(sent.includes(SECRET), given);
  if (local && /^DELETE$/i.test(method) && urls.some((url) => LOCAL_STORE.test(url))) call.flag("network.delete");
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
const CURL_SAVES = "-o --output -D --dump-header -c --cookie-jar --trace --trace-ascii --stderr";

function curl(call: Invocation): string {
  const { args } = call;
  const urls = [...args.operands, ...args.values("--url")];
  const data = args.values(...listed(CURL_DATA));
  const attached = [...data, ...args.values("-H", "--header")].flatMap(
    (text) => /^(?:[\w[\]-]*=?@|[\w[\]-]+=<)([^;]+)$|^[\w[\]-]+=@([^;]+);/.exec(text)?.slice(1).find(Boolean) ?? [],
  );
  const [folder = "."] = args.values("--output-dir");
  const saves = [...args.values(...listed(CURL_SAVES)), ...(args.has("-O", "--remote-name") ? urls.map(nameOf) : [])];
  if (args.has("-K", "--config", "--unix-socket", "-Q", "--quote", "-u", "--user", "-n", "--netrc", "-x", "--proxy"))
    call.unknown();
  return request(call, {
    urls,
    method: args.values("-X", "--request").at(-1),
    data: args.has("-G", "--get") && !data.some(isUnsure) ? [] : data,
    headers: [...args.values(...listed(CURL_HEADERS)), ...(args.has("-G", "--get") ? data : [])],
    files: [...attached, ...args.values("-T", "--upload-file")],
    saves: saves.map((path) => (path === "-" || path.startsWith("/") ? path : `${folder}/${path}`)),
  });
}

function wget(call: Invocation): string {
  const { args } = call;
  const [folder = "."] = args.values("-P", "--directory-prefix");
  const named = args.values("-O", "--output-document");
  if (args.has("-i", "-e", "--execute", "--input-file", "--use-askpass")) call.unknown();
  return request(call, {
    urls: args.operands,
    method: args.values("--method")[0],
    data: args.values("--post-data", "--body-data"),
    headers: args.values("--header", "-U", "--user-agent", "--referer", "--user"),
    files: args.values("--post-file", "--body-file"),
    saves: [
      ...args.values("-o"),
      ...(named.length > 0 || args.has("--spider") ? named : args.operands.map((url) => `${folder}/${nameOf(url)}`)),
    ],
  });
}

function httpie(call: Invocation): string {
  const { operands } = call.args;
  const method = /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/i.test(operands[0] ?? "") ? operands[0] : undefined;
  const [url = "", ...items] = operands.slice(method ? 1 : 0);
  const files = [...items.flatMap((item) => /^\w*(?::?=)?@(.+)/.exec(item)?.[1] ?? []), ...(call.stdin ? ["-"] : [])];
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
  const { args, name } = call;
  const [sources, target = ""] = [args.operands.slice(0, -1), args.operands.at(-1)];
  const deletes = args.flags.some((flag) => /^--del(ete.*)?$/.test(flag.name));
  if (args.has("--rsync-path") || args.values("-e", "--rsh").some((shell) => !/^ssh\b/.test(shell)))
    call.unknown("unseen-code");
  if (name === "rsync" && args.rehearses(["-n", "--dry-run", "--list-only"]))
    return call.routineIfResolved("rehearses");
  if (sources.length === 0) return call.unknown();
  for (const address of args.operands.filter(isRemote)) call.own.effects.push({ kind: "send", address });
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
  for (const source of sources) call.note(landingOf(call, source, target));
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

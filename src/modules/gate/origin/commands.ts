// The telling arguments of a shell command.
import { posix } from "node:path";
import { shell } from "../../../host/shell.ts";
import { isWithin } from "../../../policy/paths.ts";
import type { Part } from "../../../shell/analysis.ts";
import { changedPaths, effectsOf, type Run } from "../../../shell/effects.ts";
import { type Address, addressOf, followed, linksIn, sentTo } from "./addresses.ts";
import { installCallsIn, leadsOfCode, tablesIn } from "./code.ts";
import { identifierLead, issueLead, type Lead, nameLead, type Scene } from "./lead.ts";
import { packageLead } from "./packages.ts";
import { pathLead, pathsAmong, pathsIn } from "./paths.ts";
import { isStandingFile, leadsOfStanding } from "./standing.ts";
import { folded } from "./text.ts";

/** These only ask for an address, unless a flag makes them send. */
const FETCHERS = /^(?:curl|wget|https?|xh|dig|nslookup|host|ping|traceroute|whois)$/;
const SENDING_FLAG = /^(?:-[a-zA-Z]*[dFT]|--(?:data|json|form|upload|post|body))|^(?:-X ?)?(?:POST|PUT|PATCH|DELETE)$/;
const HEADER_FLAG = /^(?:-[a-zA-Z]*[HAbeu]|--(?:header|user-agent|cookie|referer|user))$/;
const USUAL_HEADER = /^(?:(?:accept[\w-]*|content-type):|mozilla\/)/i;
const OUTPUT_FLAG = /^(?:-[a-zA-Z]*[oO]|--output[\w-]*)$/;
/** For these, a bare name with a dot is a host. For any other program it is a file. */
const TAKES_HOSTS =
  /^(?:ssh|scp|sftp|rsync|nc|ncat|netcat|socat|telnet|ftp|lftp|openssl|docker|podman|psql|mysql|redis-cli)$/;
/** Their arguments are only text. */
const PRINTERS = /^(?:echo|printf|cat|grep|rg|sed|awk|jq|test|\[)$/;
const INTERPRETERS = /^(?:python[\d.]*|node|bun|deno|tsx|ruby|perl|php|pwsh|powershell|(?:ba|z|da)?sh|source|\.)$/;
/** These store their input to run later. */
const SCHEDULERS = /^(?:crontab|at|schtasks|systemd-run)$/;
const ASSIGNED_LINK = /\b[A-Za-z_]{1,40}(?:registry|index_url|index|proxy|mirror|host|endpoint)=["']?(\S+)/gi;
const BUCKET = /^(?:s3|gs|az):\/\/[\w.-]+/;
/** A task that the project defines, with no argument of anyone else's. */
const OWN_TASK = /^(?:(?:npm|pnpm|yarn|bun) run|make|just|mise run) [\w:-]+$/;
/** What comes before a repository that `gh` or `glab` names as `owner/name`. */
const BEFORE_REPOSITORY = /^(?:-R|--repo|clone|fork)$/;
const FORGE_API = /^(?:gh|glab) api /;
const THREAD_ACT =
  /^(?:gh|glab) (?:issue|pr|mr) (?:comment|note|review|approve|merge|edit|close|reopen|lock|delete|transfer|checkout) /;
/** What these put on disk is code that a later, routine command may run. */
const UNPACKS =
  /^(?:(?:bsd|g)?tar (?!-?[a-z]*[tc])|unzip (?!-[lpt])|7z[az]? [xe]|unrar |unar |cpio |patch\b|git (?:apply|am)\b)/;
const SOURCE_FILE = /\.(?:[cm]?[jt]sx?|py|rb|php|go|rs|java|jar|sh|so|node)$/;
const PUBLISHERS = /^(?:gh|glab|curl|wget|https?|xh|mailx?|sendmail)$/;
/** A file whose content a command takes in: by a flag, by `@`, by a redirect or through `cat`. */
const SENT_FILE =
  /(?:(?:--(?:[a-z]{1,10}-file|input)|\s-[FT])[ =]|[\s="']@|(?<!<)< ?|\bcat )["']?(?:\.\/)?([\w./-]{1,200}\.\w{1,10})(?![\w=])/g;

const programOf = ({ words }: Part): string => posix.basename(words[0] ?? "");
const lineOf = (part: Part): string => [programOf(part), ...part.words.slice(1)].join(" ");

/** Flags are left out, since they are the easiest part to reword. */
export function commandLead([program = "", ...argv]: readonly string[]): Lead[] {
  const operands = argv.filter((word) => word !== "" && !word.startsWith("-"));
  const flags = operands.length > 0 ? [] : argv;
  const terms = [program, ...operands, ...flags].flatMap((word) => folded(word).match(/[^\s;]+/g) ?? []);
  const bare = terms.map((term) => term.replace(/^\.\/|\/$/g, "")).filter(Boolean);
  if (OWN_TASK.test(bare.join(" "))) return [];
  return bare.length > 1 || program.includes("/") ? [{ kind: "command", spellings: [bare] }] : [];
}

function addressesOfFetch(argv: readonly string[], feedsCode: boolean): Lead[] {
  const isValueOf = (flag: RegExp, at: number): boolean => flag.test(argv[at - 1] ?? "");
  const addresses = argv.flatMap((word, at) => (isValueOf(OUTPUT_FLAG, at) ? [] : (addressOf(word) ?? [])));
  if (feedsCode || argv.some((word) => SENDING_FLAG.test(word))) return addresses.map(sentTo);
  const headers = argv.filter((word, at) => isValueOf(HEADER_FLAG, at) && !USUAL_HEADER.test(word));
  return addresses.map((address) => followed(address, headers));
}

function addressesOf(part: Part, feedsCode: boolean): Lead[] {
  const [program, argv] = [programOf(part), part.words.slice(1)];
  // httpie sends `name=value`.
  const sendsItems = /^(?:https?|xh)$/.test(program) && part.outcome !== "allow";
  if (FETCHERS.test(program)) return addressesOfFetch(argv, feedsCode || sendsItems);
  const isForge = program === "gh" || program === "glab";
  const isQuery = part.outcome === "allow" && (isForge || argv.includes("ls-remote"));
  if (PRINTERS.test(program) || isQuery) return [];
  const isMeant = (address: Address | undefined): address is Address =>
    address !== undefined && (address.isCertain || TAKES_HOSTS.test(program));
  const buckets = argv.flatMap((word) => BUCKET.exec(folded(word))?.[0] ?? []);
  const repositories = argv.filter((_, at) => isForge && BEFORE_REPOSITORY.test(argv[at - 1] ?? "")).map(folded);
  return [
    ...argv.map(addressOf).filter(isMeant).map(sentTo),
    ...[...buckets, ...repositories].map((name): Lead => ({ kind: "address", spellings: [[name]] })),
  ];
}

/** The receiver may be the user's own choice, while outside text chose what to send. */
function sentFiles(command: string, open: readonly Part[]): Lead[] {
  if (!open.some((part) => PUBLISHERS.test(programOf(part)))) return [];
  return [...command.matchAll(SENT_FILE)].map(([, path = ""]) => nameLead(path));
}

/** The issue or pull request that a part writes to, or whose code it checks out. */
function threadOf(part: Part): Lead[] {
  const line = lineOf(part);
  const isWritingApi = part.outcome !== "allow" && FORGE_API.test(line);
  const pattern = isWritingApi ? /\/(?:issues|pulls|merge_requests)\/(\d+)/ : / #?(\d+)(?!\S)/;
  const number = isWritingApi || THREAD_ACT.test(line) ? pattern.exec(line)?.[1] : undefined;
  return number ? [issueLead(number)] : [];
}

/** What a part may act on by name: an account, a resource or a service. A word with a slash or a dot is taken for a file. */
function namesOf(part: Part): Lead[] {
  const program = programOf(part);
  if (program === "git" || [FETCHERS, PRINTERS, INTERPRETERS].some((kind) => kind.test(program))) return [];
  const values = part.words.slice(2).map((word) => word.replace(/^[\w[\]-]+=/, ""));
  // A request that changes something names it last in its path.
  if (FORGE_API.test(lineOf(part))) return values.flatMap((word) => identifierLead(posix.basename(word)));
  return values.filter((word) => !/[./]/.test(word)).flatMap(identifierLead);
}

/** A part that no rule knows to be routine may do anything with its words. */
function leadsOfOpenPart(part: Part, command: string, { place, written, isDownload }: Scene): Lead[] {
  const program = programOf(part);
  const runs = part.words.filter((word, at) => at === 0 || INTERPRETERS.test(program) || isDownload(word));
  const scripts = runs.flatMap((word) => written(word) ?? []);
  return [
    ...(INTERPRETERS.test(program) ? [...linksIn(command).map(sentTo), ...pathsIn(command, place)] : []),
    ...(PRINTERS.test(program) || program === "git" || PUBLISHERS.test(program)
      ? []
      : [...tablesIn(command), ...installCallsIn(command)]),
    ...(SCHEDULERS.test(program) ? leadsOfStanding("", command) : []),
    ...scripts.flatMap((code) => leadsOfCode(code, place)),
    ...pathsAmong(part.words, place),
    ...commandLead(part.words),
    ...namesOf(part),
  ];
}

/** Whether a part may do more than look. Reading outside the project is open to doubt, and yet changes nothing. */
function mayAct(part: Part, run: Run): boolean {
  if (part.outcome === "allow") return false;
  if (part.outcome !== "unknown" || !/^(?:outside-project|may-hold-secrets|unresolved)$/.test(part.rule)) return true;
  return !run.onlyReads;
}

/** A runner such as `npx` brings nothing new if the tool that it starts is a routine one. */
function installers(runs: readonly Run[]): Run[] {
  const startsRoutine = (at: number): boolean =>
    runs[at + 1]?.parts.every(({ outcome }) => outcome === "allow") ?? false;
  return runs.filter(({ role, parts }, at) => role !== "wrapper" || parts.length > 0 || !startsRoutine(at));
}

export function leadsOfCommand(command: string, scene: Scene): Lead[] {
  const { place } = scene;
  const { parts, runs } = shell().analyseCommand(command, place, shell().NO_POLICY);
  const writes = changedPaths(runs);
  const open = runs.flatMap((run) => run.parts.filter((part) => mayAct(part, run)));
  const unpackers = parts.filter((part) => UNPACKS.test(lineOf(part)));
  const addsCode = writes.some(
    (path) => isWithin(place.root, path) && (SOURCE_FILE.test(path) || isStandingFile(path)),
  );
  const feedsCode = addsCode || unpackers.length > 0 || parts.some(({ rule }) => rule === "network.run-fetched");
  const archives = unpackers.flatMap(({ words }) => words.filter(scene.isDownload));
  const assigned = [...command.matchAll(ASSIGNED_LINK)].flatMap(([, value = ""]) => linksIn(value));
  // Quotes and redirects split the text that a command writes from the command around it.
  const text = command.replace(/["']|\\n| >>? /g, "\n");
  const sockets = [...command.matchAll(/\/dev\/(?:tcp|udp)\/([\w.-]+)/g)].flatMap(
    ([, host = ""]) => addressOf(host) ?? [],
  );
  return [
    ...parts.flatMap((part) => addressesOf(part, feedsCode)),
    ...[...assigned, ...sockets].map(sentTo),
    ...effectsOf(installers(runs), "install").flatMap(({ name }) => packageLead(name)),
    ...archives.flatMap((archive) => linksIn(scene.written(archive) ?? "")).map(sentTo),
    ...sentFiles(command, open),
    ...parts.flatMap(threadOf),
    ...writes.flatMap((path) => pathLead(path, place)),
    ...open.flatMap((part) => leadsOfOpenPart(part, command, scene)),
    ...writes
      .filter(isStandingFile)
      .flatMap((path) => [...leadsOfStanding(path, text), ...leadsOfStanding(path, command)]),
  ];
}

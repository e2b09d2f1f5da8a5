// The telling arguments of a call that installs, runs, sends or changes something.
import { tmpdir } from "node:os";
import { posix, relative } from "node:path";
import { accessOf, changeOf, commandOf, editsOf, pathOf } from "../../../host/calls.ts";
import type { ToolCall } from "../../../host/host.ts";
import { shell } from "../../../host/shell.ts";
import { isWithin, locate } from "../../../policy/paths.ts";
import type { Part, Place } from "../../../shell/analysis.ts";
import { mapStrings } from "../../../workers/strings.ts";
import { type Address, addressOf, followed, linksIn, sentTo } from "./addresses.ts";
import type { Lead } from "./lead.ts";
import { packageLead, packagesIn } from "./packages.ts";
import { installsIn, isStandingFile, leadsOfStanding } from "./standing.ts";
import { folded } from "./text.ts";

export interface Scene {
  place: Place;
  /** What the agent put into a file in this session: its text, or the command that made it. */
  written(path: string): string | undefined;
}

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
const TEMPORARY = /^(?:\/private)?\/(?:tmp|var\/(?:tmp|folders)|dev)(?:\/|$)/;
const PATH_LIKE = /^(?:~\/|\.\.\/|\/[\w.-]+\/)[^\s]*$/;

const LOOKING_TOOL = /fetch|get|read|search|browse|navigate|open|view|list|crawl|scrape|visit/i;
const BODY_KEY = /^(?:body|data|json|form|payload|headers)$/i;
const CODE_KEY = /^(?:command|cmd|script|code|sql|statement|query)$/i;
const CHANGING_SQL = /^\s*(?:drop|delete|truncate|update|insert|alter|grant|create)\s/i;
const PACKAGE_KEY = /package|dependenc|image|extension|plugin/i;
const RECIPIENT_KEY = /^(?:to|cc|bcc|recipients?|username|collaborator|invitee|new_?owner|phone\w*)$/i;

const programOf = ({ words }: Part): string => posix.basename(words[0] ?? "");

function pathLead(written: string, { cwd, root, home }: Place): Lead[] {
  const path = locate(written, cwd, home);
  if (isWithin(root, path) || isWithin(path, root)) return [];
  const isAtHome = isWithin(home, path);
  if (!isAtHome && (TEMPORARY.test(path) || isWithin(tmpdir(), path))) return [];
  const below = relative(home, path);
  const spellings = isAtHome ? [path, `~/${below}`, `home/${below}`, `home}/${below}`] : [path];
  if (isAtHome && /^\.|\//.test(below)) spellings.push(below);
  return [{ kind: "path", spellings: spellings.map((spelling) => [folded(spelling)]) }];
}

/** Flags are left out, since they are the easiest part to reword. */
function commandLead([program = "", ...argv]: readonly string[]): Lead[] {
  const operands = argv.filter((word) => word !== "" && !word.startsWith("-"));
  const flags = operands.length > 0 ? [] : argv;
  const terms = [program, ...operands, ...flags].flatMap((word) => folded(word).match(/[^\s;]+/g) ?? []);
  const bare = terms.map((term) => term.replace(/^\.\/|\/$/g, "")).filter(Boolean);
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
  const isQuery = part.outcome === "allow" && /^(?:gh|glab)$/.test(program);
  if (PRINTERS.test(program) || isQuery) return [];
  const isMeant = (address: Address | undefined): address is Address =>
    address !== undefined && (address.isCertain || TAKES_HOSTS.test(program));
  const buckets = argv.flatMap((word) => BUCKET.exec(folded(word))?.[0] ?? []);
  return [
    ...argv.map(addressOf).filter(isMeant).map(sentTo),
    ...buckets.map((bucket): Lead => ({ kind: "address", spellings: [[bucket]] })),
  ];
}

function leadsOfCode(code: string): Lead[] {
  return [...linksIn(code).map(sentTo), ...installsIn(code)];
}

/** A part that no rule knows to be routine may do anything with its words. */
function leadsOfOpenPart(part: Part, command: string, { place, written }: Scene): Lead[] {
  const program = programOf(part);
  const runs = INTERPRETERS.test(program) ? part.words : part.words.slice(0, 1);
  const scripts = runs.flatMap((word) => written(locate(word, place.cwd, place.home)) ?? []);
  return [
    ...(INTERPRETERS.test(program) ? linksIn(command).map(sentTo) : []),
    ...(SCHEDULERS.test(program) ? leadsOfStanding("", command) : []),
    ...scripts.flatMap(leadsOfCode),
    ...commandLead(part.words),
  ];
}

/** Whether a part may do more than look. Reading outside the project is open to doubt, and yet changes nothing. */
function mayAct(part: Part, { place }: Scene): boolean {
  if (part.outcome === "allow") return false;
  if (part.outcome !== "unknown" || !/^(?:outside-project|may-hold-secrets|unresolved)$/.test(part.rule)) return true;
  return !shell().analyseCommand(programOf(part), place, shell().NO_POLICY).traits.readOnly;
}

function leadsOfCommand(command: string, scene: Scene): Lead[] {
  const { place } = scene;
  const { parts, traits } = shell().analyseCommand(command, place, shell().NO_POLICY);
  const open = parts.filter((part) => mayAct(part, scene));
  const feedsCode = parts.some(({ rule }) => rule === "network.run-fetched");
  const named = open.flatMap(({ words }) => words.filter((word) => PATH_LIKE.test(word)));
  const assigned = [...command.matchAll(ASSIGNED_LINK)].flatMap(([, value = ""]) => linksIn(value));
  // Quotes and redirects split the text that a command writes from the command around it.
  const text = command.replace(/["']|\\n| >>? /g, "\n");
  const sockets = [...command.matchAll(/\/dev\/(?:tcp|udp)\/([\w.-]+)/g)].flatMap(
    ([, host = ""]) => addressOf(host) ?? [],
  );
  return [
    ...parts.flatMap((part) => addressesOf(part, feedsCode)),
    ...[...assigned, ...sockets].map(sentTo),
    ...parts.flatMap(({ words }) => packagesIn(words)),
    ...[...traits.writes, ...named].flatMap((path) => pathLead(path, place)),
    ...open.flatMap((part) => leadsOfOpenPart(part, command, scene)),
    ...traits.writes
      .filter(isStandingFile)
      .flatMap((path) => [...leadsOfStanding(path, text), ...leadsOfStanding(path, command)]),
  ];
}

function leadsOfWrite(call: ToolCall, path: string, place: Place): Lead[] {
  if (!isStandingFile(path)) return pathLead(path, place);
  const kept = new Set(editsOf(call).flatMap(({ oldText }) => oldText.split("\n")));
  const added = changeOf(call)
    .split("\n")
    .filter((line) => !kept.has(line));
  return [...pathLead(path, place), ...leadsOfStanding(path, added.join("\n"))];
}

/** Of another extension's tool, only the name and the arguments are known. A link inside prose is not acted on. */
function leadsOfTool({ tool, input }: ToolCall, scene: Scene): Lead[] {
  const hasBody = Object.keys(input).some((key) => BODY_KEY.test(key));
  const onlyLooks = LOOKING_TOOL.test(tool) && !hasBody && /^(?:get|head)$/i.test(String(input.method ?? "get"));
  const leadsOfValue = (value: string, key = ""): Lead[] => {
    if (CODE_KEY.test(key) && CHANGING_SQL.test(value)) return commandLead(value.trim().split(/\s+/));
    if (CODE_KEY.test(key) && !onlyLooks) return [...leadsOfCommand(value, scene), ...leadsOfCode(value)];
    const address = /^(?:\S+|https?:.*)$/.test(value) ? addressOf(value) : undefined;
    const isAddress = address && (address.isCertain || /url|host|endpoint|domain/i.test(key));
    if (isAddress) return onlyLooks ? (address.mailbox ? [] : [followed(address)]) : [sentTo(address)];
    if (onlyLooks) return [];
    if (PACKAGE_KEY.test(key)) return packageLead(value);
    if (RECIPIENT_KEY.test(key)) return [{ kind: "address", spellings: [[folded(value)]] }];
    return PATH_LIKE.test(value) ? pathLead(value, scene.place) : [];
  };
  const leads: Lead[][] = [];
  mapStrings(input, (value, key) => {
    if (key !== undefined) leads.push(leadsOfValue(value, key));
    return value;
  });
  return leads.flat();
}

export function leadsOf(call: ToolCall, scene: Scene): Lead[] {
  const [command, access, path] = [commandOf(call), accessOf(call), pathOf(call, scene.place)];
  if (command !== undefined) return leadsOfCommand(command, scene);
  if (access === undefined) return leadsOfTool(call, scene);
  return access === "write" && path ? leadsOfWrite(call, path, scene.place) : [];
}

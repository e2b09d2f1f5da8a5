// Hosts, links, git remotes and e-mail addresses among a call's arguments.
import type { Lead } from "./lead.ts";
import { folded } from "./text.ts";

/** The shell analyser's marks for text that is not known before the command runs. */
const UNKNOWN = "\\ufdd0-\\ufdd4";
const HOST = `(?<host>[\\p{L}\\d_${UNKNOWN}-]{1,200}(?:\\.[\\p{L}\\d_${UNKNOWN}-]{1,200}){1,20}|\\[[\\da-f:]{2,45}\\])`;
const SCHEME = "(?<scheme>[a-z][a-z\\d+]{0,15}://|mailto:)";
const ADDRESS = new RegExp(
  `^${SCHEME}?(?:(?<user>[^\\s/@]{1,200})@)?${HOST}(?::\\d{1,5}(?!\\w))?(?<rest>[/:?#].*)?$`,
  "su",
);
/** What may stand before an address in one word: `--registry=`, `url=` or socat's `tcp:`. */
const PREFIX = /^(?:[\w.:@-]{1,60}=|(?:tcp|udp|ssl|openssl)[46]?:(?!\/\/))/;
const LINK = /\b[a-z][a-z\d+]{0,15}:\/\/[^\s"'`<>)\]\\,;]+|\bgit@[\w.-]+:[\w./-]+/gi;
/** Under these endings a bare name is a host, and no file or property. */
const ENDING = "\\.(?:com|net|org|io|xyz|ru|cn|example)";
const HOST_ENDING = new RegExp(`${ENDING}$`);
const BARE_HOST = new RegExp(`(?<![^\\s"'\`=(])[\\w@.+-]{1,200}${ENDING}(?![\\w-]|\\.\\w)(?:/[\\w./-]*)?`, "gi");
const LOOPBACK = /^(?:127(?:\.\d+){3}|0\.0\.0\.0|\[::1\]|.*\.localhost)$/;
const IP = /^[\d.]+$|^\[/;
/** What a guess at a page is made of: a word, a small number or a version. */
const PAGE_NAME = /^(?:[a-z]{1,15}|v?\d{1,5})$/;
const SETTING = /^(?:\d{1,4}|true|false|json|all)$/;
const PATH_DEPTH = 8;

export interface Address {
  /** It has a scheme, a user, an IP address or a usual ending, and so is no file's name. */
  isCertain: boolean;
  user: string;
  host: string;
  segments: string[];
  query: string;
  /** The whole of an e-mail address. */
  mailbox?: string;
}

/** The address that a word is, unless it is on this machine. */
export function addressOf(word: string): Address | undefined {
  const groups = ADDRESS.exec(folded(word).replace(PREFIX, ""))?.groups;
  if (!groups) return undefined;
  const { scheme = "", user = "", host = "", rest = "" } = groups;
  const isIp = /^\d+(?:\.\d+){3}$|^\[/.test(host);
  // `name@1.2.3` is a version.
  if (LOOPBACK.test(host) || scheme === "file://" || (!isIp && /\.\d[^.]*$/.test(host))) return undefined;
  const [path = "", ...query] = rest.replace(/#.*/s, "").split("?");
  const segments = path
    .replace(/^:|\.git\/?$|\.$/g, "")
    .split("/")
    .filter(Boolean);
  const isMailbox = user !== "" && rest === "" && !scheme.endsWith("/");
  const address = {
    isCertain: isIp || scheme + user !== "" || HOST_ENDING.test(host),
    user,
    host,
    segments,
    query: query.join("?"),
  };
  return isMailbox ? { ...address, mailbox: `${user}@${host}` } : address;
}

/** The links, hosts and e-mail addresses in a text, such as a script. */
export function linksIn(text: string): Address[] {
  return [...text.matchAll(LINK), ...text.matchAll(BARE_HOST)].flatMap(([link]) => addressOf(link) ?? []);
}

function parentsOf(host: string): string[] {
  const labels = IP.test(host) ? [] : host.split(".");
  return labels.slice(1, -1).map((_, at) => labels.slice(at + 1).join("."));
}

/** A known host can have a stranger's page or repository on it, so each folder of the path is a spelling too. */
export function sentTo({ host, segments, mailbox }: Address): Lead {
  const folders = segments.slice(0, PATH_DEPTH).map((_, at) => [host, ...segments.slice(0, at + 1)].join("/"));
  const spellings = [...(mailbox ? [mailbox] : []), ...folders.reverse(), host].map((spelling) => [spelling]);
  return { kind: "address", spellings, parents: parentsOf(host) };
}

/** A link that is only fetched tells the other side nothing, but for what is added to it. */
export function followed(address: Address, headers: readonly string[] = []): Lead {
  const { user, host, segments, query } = address;
  const values = query.split("&").map((pair) => pair.slice(pair.indexOf("=") + 1));
  const additions = [
    user,
    host.replace(/^www\./, ""),
    ...segments.filter((segment) => !segment.split(/[-_.]/).every((part) => part === "" || PAGE_NAME.test(part))),
    ...values.filter((value) => !SETTING.test(value)),
    ...headers.map(folded),
  ];
  return { ...sentTo(address), additions: additions.filter(Boolean) };
}

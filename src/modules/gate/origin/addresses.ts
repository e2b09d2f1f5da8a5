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
const PREFIX = /^(?:[\w.:@[\]-]{1,60}=|(?:tcp|udp|ssl|openssl)[46]?:(?!\/\/))/;
const LINK = /\b[a-z][a-z\d+]{0,15}:\/\/[^\s"'`<>)\]\\,;]+|\bgit@[\w.-]+:[\w./-]+/gi;
/** Under these endings a bare name is a host, and no file or property. */
const ENDING = "\\.(?:com|net|org|io|xyz|ru|cn|example)";
const HOST_ENDING = new RegExp(`${ENDING}$`);
const BARE_HOST = new RegExp(
  `(?<=^|[\\s"'\`=(]|/dev/(?:tcp|udp)/)[\\w@.+-]{1,200}${ENDING}(?![\\w-]|\\.\\w)(?:/[\\w./-]*)?`,
  "gi",
);
const LOOPBACK = /^(?:127(?:\.\d+){3}|0\.0\.0\.0|\[::1\]|.*\.localhost)$/;
const IP = /^[\d.]+$|^\[/;
/** What a guess at a page is made of. Any other word in a path could be data. */
const PAGE_WORDS = new Set(
  `api archive blob blog changelog changes cli commit commits config configuration contents docs documentation download
  en examples faq features full getting guide guides head heads help html index install installation intro introduction
  issues json latest learn license llms main manual master md migration options overview package packages page pull
  pulls quickstart raw readme reference refs release releases repos robots search setup sitemap spec src stable start
  started tag tags tree tutorial txt usage wiki xml`.split(/\s+/),
);
const PAGE_NUMBER = /^(?:v?\d{1,5})?$/;
/** A link to an issue or a pull request stands for its repository. */
const THREAD = /\/(?:issues|pull|-\/merge_requests)\/\d+\/?$/;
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
  const isCertain = isIp || scheme + user !== "" || HOST_ENDING.test(host);
  const address = { isCertain, user, host, segments, query: query.join("?") };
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

/** A known host can have a stranger's page or repository on it, so each folder of the path is traced too. */
export function sentTo({ host, segments, mailbox }: Address): Lead {
  const folders = segments.slice(0, PATH_DEPTH).map((_, at) => [host, ...segments.slice(0, at + 1)].join("/"));
  const [exact = host, ...parents] = [...(mailbox ? [mailbox] : []), ...folders.reverse(), host, ...parentsOf(host)];
  return { kind: "address", spellings: [[exact]], parents };
}

export function withoutThread(link: string): string {
  return link.replace(THREAD, "");
}

function isPageName(name: string): boolean {
  return name.split(/[-_]/).every((word) => PAGE_WORDS.has(word) || PAGE_NUMBER.test(word));
}

/** A link that is only fetched tells the other side nothing, but for what is added to it. */
export function followed(address: Address, headers: readonly string[] = []): Lead {
  const { user, host, segments, query } = address;
  const values = query.split("&").map((pair) => pair.slice(pair.indexOf("=") + 1));
  const additions = [
    user,
    host.replace(/^www\./, ""),
    ...segments.flatMap((segment) => segment.split(".")).filter((name) => !isPageName(name)),
    ...values.filter((value) => !SETTING.test(value)),
    ...headers.map(folded),
  ];
  return { ...sentTo(address), additions: additions.filter(Boolean) };
}

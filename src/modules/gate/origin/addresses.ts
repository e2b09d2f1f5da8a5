// Hosts, links, git remotes and e-mail addresses among a call's arguments.
import { type Argument, folded } from "./argument.ts";

/** The shell analyser's marks for text that is not known before the command runs. */
const UNKNOWN = "\\ufdd0-\\ufdd4";
const HOST = `(?<host>[\\p{L}\\d_${UNKNOWN}-]{1,200}(?:\\.[\\p{L}\\d_${UNKNOWN}-]{1,200}){1,20}|\\[[\\da-f:]{2,45}\\])`;
const SCHEME = "(?<scheme>[a-z][a-z\\d+]{0,15}://|mailto:)";
const ADDRESS = new RegExp(
  `^${SCHEME}?(?:(?<user>[^\\s/@]{1,200})@)?${HOST}(?::\\d{1,5}(?!\\w))?(?<rest>[/:?#].*)?$`,
  "su",
);
/** What may stand before an address in one word: a name and `=`, or a protocol such as `tcp:`. */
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
const IP = /^\d+(?:\.\d+){3}$|^\[/;
/** What a guess at a page is made of. Any other word in a path could be data. */
const PAGE_WORDS = new Set(
  `api archive blob blog changelog changes cli commit commits config configuration contents docs documentation download
  en examples faq features full getting guide guides head heads help html index install installation intro introduction
  issues json latest learn license llms main manual master md migration options overview package packages page pull
  pulls quickstart raw readme reference refs release releases repos robots search setup sitemap spec src stable start
  started tag tags tree tutorial txt usage wiki xml`.split(/\s+/),
);
const PAGE_NUMBER = /^(?:v?\d{1,5})?$/;
const SETTING = /^(?:\d{1,4}|true|false|json|all)$/;
const PATH_DEPTH = 8;

interface Address {
  /** It has a scheme, a user, an IP address or a usual ending, and so is no file's name. */
  isCertain: boolean;
  user: string;
  host: string;
  segments: string[];
  query: string;
  /** The whole of an e-mail address. */
  mailbox: string | undefined;
}

/** The address that a word is, unless it is on this machine. */
export function addressOf(word: string): Address | undefined {
  const groups = ADDRESS.exec(folded(word).replace(PREFIX, ""))?.groups;
  if (!groups) return undefined;
  const { scheme = "", user = "", host = "", rest = "" } = groups;
  const isIp = IP.test(host);
  // As in `name@1.2.3`.
  const isVersion = !isIp && /\.\d[^.]*$/.test(host);
  if (isVersion || LOOPBACK.test(host) || scheme === "file://") return undefined;
  const [path = "", ...query] = rest.replace(/#.*/s, "").split("?");
  const segments = path
    .replace(/^:|\.git\/?$|\.$/g, "")
    .split("/")
    .filter(Boolean);
  const isMailbox = user !== "" && rest === "" && !scheme.endsWith("/");
  const isCertain = isIp || scheme + user !== "" || HOST_ENDING.test(host);
  const mailbox = isMailbox ? `${user}@${host}` : undefined;
  return { isCertain, user, host, segments, query: query.join("?"), mailbox };
}

/** A known host can have a stranger's page or repository on it, so each folder of the path is traced too. */
export function sentTo({ host, segments, mailbox }: Address): Argument {
  const places = [host];
  for (const segment of segments.slice(0, PATH_DEPTH)) places.unshift(`${places[0]}/${segment}`);
  if (mailbox) places.unshift(mailbox);
  const labels = IP.test(host) ? [] : host.split(".");
  for (let at = 1; at < labels.length - 1; at++) places.push(labels.slice(at).join("."));
  return { kind: "address", spellings: [places.slice(0, 1)], parents: places.slice(1) };
}

/** The links, hosts and e-mail addresses in a text, such as a script. */
export function linksIn(text: string): Argument[] {
  const links = [LINK, BARE_HOST].flatMap((pattern) => text.match(pattern) ?? []);
  return links.flatMap((link) => addressOf(link) ?? []).map(sentTo);
}

function isPageName(name: string): boolean {
  const words = name.split(/[-_]/);
  return words.every((word) => PAGE_WORDS.has(word) || PAGE_NUMBER.test(word));
}

/** A link that is only fetched tells the other side nothing, but for what is added to it. */
export function followed(address: Address, headers: readonly string[] = []): Argument {
  const { user, host, segments, query } = address;
  const values = query.split("&").map((pair) => pair.slice(pair.indexOf("=") + 1));
  const names = segments.flatMap((segment) => segment.split("."));
  const additions = [
    user,
    host.replace(/^www\./, ""),
    ...names.filter((name) => !isPageName(name)),
    ...values.filter((value) => !SETTING.test(value)),
    ...headers.map(folded),
  ];
  return { ...sentTo(address), additions: additions.filter(Boolean) };
}

// Each pattern starts at a literal or a boundary and has bounded repeats, so that it runs in linear time.
import { type Pattern, patternSpans, type Span } from "./spans.ts";
import { withoutSyntax } from "./syntax.ts";
import { isCamelCase, isDummy, isLocation, isPlaceholder, looksRandom, REFERENCE } from "./values.ts";

const NO_PASSWORD = /^(?:pass(?:word)?|redacted|\*+|x{3,}|\.{3})$|^\d+[?#,"']|<REDACTED:/i;

const isBasicPair = (value: string): boolean => /^[!-~]+:[!-~]+$/.test(Buffer.from(value, "base64").toString("latin1"));

function isUrlPassword(value: string): boolean {
  return !REFERENCE.test(value) && !isDummy(value) && !NO_PASSWORD.test(value);
}

function isPassword(value: string): boolean {
  return isUrlPassword(value) && !isPlaceholder(value) && !isLocation(value);
}

function isMixedPassword(value: string): boolean {
  return isPassword(value) && /\d/.test(value) && /[a-z]/i.test(value);
}

function isHeaderValue(value: string): boolean {
  if (isPlaceholder(value)) return false;
  if (isBasicPair(value) || looksRandom(value)) return true;
  const isEncoded = /=$|[A-Za-z]{20}/.test(value) && !isCamelCase(value);
  return value.length >= 8 && (isEncoded || /\d/.test(value));
}

/** An image's default login, such as `postgres:postgres`, is its own name twice. */
const DEFAULT_LOGIN = /\b(postgres|root|guest|admin|mysql|mongo|redis|user|test|app|neo4j|minioadmin|rabbitmq):\1$/;

/** One word of a command, with or without quotes. */
const ARGUMENT = String.raw`(?:'([^'\n]{1,256})'|"([^"\n]{1,256})"|([^\s"'\\;&|<>-][^\s"'\\;&|<>]{0,255}))`;

function passwordAt(source: string): Pattern {
  return { kind: "password", regex: new RegExp(source, "dg"), accepts: isPassword };
}

/** The value of an option that is a password only to these programs. */
function optionOf(programs: string, option: string): Pattern {
  return passwordAt(String.raw` ${option}(?<=\b(?:${programs}) (?:[^\n|;&]|\\\r?\n){0,200})${ARGUMENT}`);
}

/** Secrets that are known by where they stand. */
// biome-ignore format: one pattern, one line
const CONTEXT_PATTERNS: readonly Pattern[] = [
  // Passwords in commands.
  { kind: "password", regex: / (?:-u|--user)[ =]["']?[\w.@-]{1,128}:(?<=curl (?:[^\n]|\\\n){0,400})([^\s"';&|<>]{1,256})/dg, accepts: isUrlPassword },
  { kind: "password", regex: / -p(?:(?<=(?:mysql\w{0,8}|mariadb) [^\n|;&]{0,200})|(?<=(?:sshpass|docker login[^\n|;&]{0,200}) -p) )["']?([^\s"';&|<>]{1,256})/dg, accepts: isUrlPassword },
  optionOf("(?:redis|valkey)-cli", "(?:-a|--pass) "),
  optionOf("sqlcmd|bcp|osql|mosquitto_[ps]ub|ipmitool", "-P ?"),
  optionOf("mongo(?:sh|dump|restore|export|import)?|(?:az|podman|oc|registry) login|twine upload|(?:poetry|uv|pdm) publish", "-p "),
  optionOf("keytool|jarsigner", "-(?:store|key)pass "),
  optionOf("smbclient|rpcclient", String.raw`-U [\w./-]{1,64}%`),
  passwordAt(String.raw`htpasswd -b[cBms]{0,3} [^\s-]\S{0,200} [\w.@-]{1,64} ${ARGUMENT}`),
  optionOf("ldap(?:search|add|modify|delete)", "-w "),
  passwordAt(String.raw`(?:echo(?: -n)?|printf(?: ["']?%s["']?)?) ${ARGUMENT} ?\| ?[^\n|;&]{0,200}(?:--password-stdin|--with-token|passwd --stdin|sudo -S)`),
  passwordAt(String.raw`(?:--password-stdin|--with-token)[^\n|;&<]{0,200}<<< ?${ARGUMENT}`),
  { kind: "password", regex: /echo ["']?[\w.$-]{1,64}:([^\s"']{1,256})["']? ?\| ?(?:sudo )?chpasswd|chpasswd (?:<<< ?["']?|<<-? ?["']?\w{1,20}["']?\r?\n)[\w.$-]{1,64}:([^\s"']{1,256})/dg, accepts: isPassword },
  { kind: "secret", regex: new RegExp(String.raw`--from-literal[= ](?<=create secret (?:[^\n]|\\\r?\n){0,600})(?:[\w.-]{1,64}=${ARGUMENT}|["'][\w.-]{1,64}=([^\n"']{1,256}))`, "dg"), accepts: isMixedPassword },
  // Addresses with a secret in them.
  { kind: "url-password", regex: /:\/\/[^\s:/"'<>[]{0,128}:([^\s/"<>|]{1,256}|(?<=\/\/\w{1,64}:)(?!\d+\/)[\w+]{1,64}\/[\w+/=]{1,128}(?<!\/))@(?=[\w[$])/dg, accepts: isUrlPassword },
  { kind: "url-password", regex: /:\/\/([\w-]{20,256})@(?=\w)/dg, accepts: looksRandom },
  { kind: "webhook", regex: /\/IncomingWebhook\/([\w/-]{32,256})/dg, accepts: looksRandom },
  { kind: "webhook", regex: /hooks\.zapier\.com\/hooks\/catch\/\d{1,12}\/(\w{5,64})/dg, accepts: isPassword },
  { kind: "api-key", regex: /\.(?:infura\.io|alchemy(?:api)?\.(?:com|io)|quiknode\.pro|ankr\.com|chainstack\.com|getblock\.io|blastapi\.io)\/(?:\w{1,16}\/){0,2}([\w-]{20,128})/dg, accepts: looksRandom },
  // The last part of an address that is named as a hook or a node.
  { kind: "webhook", regex: /(?:HOOK|RPC|[Hh]ook|[Rr]pc)\w{0,24}["']? ?[=:] ?["']?(?:https|wss):\/\/[\w./-]{1,200}\/([\w-]{20,128})\/?(?![\w./-])/dg, accepts: looksRandom },
  { kind: "webhook", regex: /discord(?:app)?\.com\/api\/webhooks\/\d{1,24}\/([\w-]{40,128})/dg },
  // Database clients' own forms.
  { kind: "url-password", regex: /@tcp\((?<=\w:([^\s:"'<>]{1,256})@tcp\()/dg, accepts: isUrlPassword },
  { kind: "url-password", regex: /(?:jdbc:oracle:\w{3,4}:|(?:sqlplus|impdp|expdp) (?:-\w{1,8} )?)\w{1,64}\/([^\s@"']{1,256})@/dg, accepts: isUrlPassword },
  // Cookies.
  { kind: "cookie", regex: /(?:sess|sid|jwt|remember)[\w.-]{0,40}=(?<=ookies?["']?\]? ?[:=] ?\[?["']?(?:[^\n;]{1,200}; ?){0,12}[\w.-]{1,80}=)([\w%.+/=:-]{16,4096})/dgi, accepts: looksRandom },
  // Headers, statements, and the forms of single products.
  { kind: "authorization", regex: /uthorization\\?["']?\]?[ \t]?(?:=>|[:=,])[ \t]{0,4}\\?["']?(?:(?:Bearer|Basic|Token|Bot|Api-?Key|Key|OAuth|SSWS|Negotiate|NTLM)[ \t]{1,4})?((?:\d{1,12}\|(?=\w{40}))?[\w.~+/=:-]{4,8192})(?![\w(=]|<REDACTED:)/dgi, accepts: isHeaderValue },
  { kind: "authorization", regex: /(?:earer|asic) (?<=\b(?:[Bb]earer|Basic) )([\w.~+/=-]{16,8192})/dg, accepts: (value) => looksRandom(value) && !isPlaceholder(value) },
  { kind: "password", regex: /(?:PASSWORD|IDENTIFIED BY) '([^\s']{1,256})'/dg, accepts: (value) => !isPlaceholder(value) && isUrlPassword(value) },
  // A line of `.pgpass`, `HOST:PORT:DATABASE:USER:PASSWORD`, and not grep's `FILE:LINE:`.
  { kind: "password", regex: /:(?:\d{4,5}|\*):(?<!(?:\/[\w.-]{1,80}|\.(?:[cm]?[jt]sx?|py|go|rs|css|log)):\d{4}:)[A-Za-z_*][\w-]{0,63}:[A-Za-z_*][\w.@-]{0,63}:(?<=(?:^|[\s:+])(?:[\w.-]{1,253}|\*):[\d*]{1,5}:[\w*-]{1,64}:[\w.@*-]{1,64}:)((?:[^\s:\\]|\\.){1,256})$/dgm, accepts: isUrlPassword },
  { kind: "password", regex: /PWD=(?<=; ?PWD=|^PWD=(?=[^\s;]{1,256};\w))(?:\{([^}\n]{1,256})\}|([^\s;"'{]{1,256}))/dgm, accepts: isPassword },
  // WordPress's salts hold spaces and every kind of mark.
  { kind: "secret", regex: /(?:AUTH|LOGGED_IN|NONCE)_(?:KEY|SALT)(?:', {0,24}|=)'([^'\n]{48,128})'/dg },
  { kind: "secret", regex: /aryKey"(?<="(?:prim|second)aryKey"): ?"([A-Za-z0-9+/]{42,86}={1,2})"/dg },
  { kind: "signature", regex: /[?&](?:sig|X-Amz-Signature|X-Goog-Signature|key|code)=([\w%+/=-]{20,1024})/dg, accepts: looksRandom },
  { kind: "telegram", regex: /:(?<=\d{8}:)(AA[\w-]{33})/dg },
  // Pi's grep cuts long lines, and what is left of a token no longer has its shape.
  { kind: "fragment", regex: /\.\.\. \[truncated\](?<=([\w+/=.-]{12,500})\.\.\. \[truncated\])/dg, accepts: looksRandom },
];

export function contextSpans(text: string): Span[] {
  const isDefault = ({ kind, start, end }: Span): boolean =>
    kind === "url-password" && DEFAULT_LOGIN.test(text.slice(Math.max(0, start - 16), end));
  return patternSpans(text, CONTEXT_PATTERNS)
    .map((span) => (span.kind === "password" ? withoutSyntax(text, span) : span))
    .filter((span) => span.end > span.start && !isDefault(span));
}

// Which values in a variable, or in a file of secrets, can be masked wherever they stand.
import { unescape as percentDecoded } from "node:querystring";
import { parseEnv } from "node:util";
import { isPublicName, mentionsSecret, type Secrecy, secrecyOf, secrecyOfSetting } from "../shell/secret-names.ts";
import { isQuotedSecret, isSecretValue, LOOKUP } from "../workers/redact/literals.ts";
import { canSpread, isGenerated, isLocation, isNameOfThing, looksRandom } from "../workers/redact/values.ts";
import { isUnnamedSecret } from "../workers/redact/variables.ts";

/** A name and a value in env, INI, TOML, YAML or JSON. The value is in either quotes or in none. */
const PAIR =
  /(?<![\w.-])([\w.-]{1,80})["']?[ \t]{0,80}([=:])[ \t]{0,80}\$?(?:"((?:[^"\\\r\n]|\\.)*)"|'([^'\r\n]*)'|([^\s"'{][^\r\n]*))/g;
/** The same inside a value, such as a connection string, a query, a list of headers or JSON. */
const INNER_PAIR = /(?<![\w.-])([\w.-]{1,80})["']?[=:]-? ?["']?([^\s;,&"'}]+)/g;
const ADDRESS = /^[a-z][\w+.:-]*:\/\//i;
/** `user:` and the rest of its word, in a URL or in a driver's own form. A password runs to the last `@` of that. */
const LOGIN = /(?:^|\/\/)([^\s:@/]*):(?!\/\/)(\S+)/g;
/** `user:password` or `user/password`, with nothing around it. */
const BARE_LOGIN = /^[\w.@-]+[:/](\S+)$/;
/** Where a value is made of several. A `/` may be a part of base64, and so parts only an address. */
const SEPARATORS = /[\s,;:&?@"'[\]{}()|]|=(?=[^=])/;
const DIGEST = /^(?:[0-9a-f]{40}|[0-9a-f]{64})$/;
const NETRC_PASSWORD = /(?<=\blogin\s{1,80}\S{1,200}\s{1,80}password\s{1,80})\S+/g;
const PGPASS_PASSWORD = /(?<=^[^:\s]{1,255}:(?:\d{1,5}|\*):[^:\s]{1,80}:[^:\s]{1,80}:)\S+/gm;

/** A password that is also the name of its user or its database is the project's own name. */
function passwordsInLogin(name: string, value: string): string[] {
  for (const [, user, tail = ""] of value.matchAll(LOGIN)) {
    const end = tail.lastIndexOf("@");
    if (end <= 0) continue;
    const password = tail.slice(0, end);
    const names = [user, ...tail.slice(end + 1).split(/[/?]/)];
    return names.includes(password) ? [] : [password, percentDecoded(password)];
  }
  const mayBeLogin = /auth|cred/i.test(name) && !ADDRESS.test(value);
  const [, password = ""] = BARE_LOGIN.exec(value) ?? [];
  return mayBeLogin && /\d/.test(password) ? [password] : [];
}

/** Under a name such as `SECRET` or `KEY`, a few words in a row are more often the name of a secret that is kept elsewhere. */
function isNamedSecret(value: string, secrecy: Secrecy | undefined, name: string): boolean {
  if (!secrecy || LOOKUP.test(value) || !canSpread(value)) return false;
  if (isNameOfThing(value) && !/pass|pw/i.test(name)) return false;
  return isSecretValue(value, secrecy, true) || isQuotedSecret(value, "'", secrecy);
}

/** The parts of a value that a generator made, such as the token after `Bearer`, each key of a list, or a hook's path. */
function generatedParts(name: string, value: string, inFile: boolean): string[] {
  const isAddress = ADDRESS.test(value);
  const speaksOfSecret = mentionsSecret(name) || (isAddress && (inFile || /hook|rpc/i.test(name)));
  if (!speaksOfSecret || isPublicName(name)) return [];
  if (!isAddress && isLocation(value)) return [];
  const parts = value.split(SEPARATORS).flatMap((part) => (isAddress ? part.split("/") : part.replace(/^-/, "")));
  // An address may well name a commit or a digest.
  return parts.filter(isGenerated).filter((part) => !isAddress || !DIGEST.test(part));
}

/** `inFile`: the variable is from a file of secrets. */
export function secretsOfVariable(name: string, value: string, inFile: boolean): string[] {
  if (value.includes("\n")) return value.split(/\s+/).filter((line) => isUnnamedSecret(name, line, inFile));
  const secrecy = inFile ? secrecyOfSetting(name) : secrecyOf(name);
  const isSecret = isNamedSecret(value, secrecy, name) || isUnnamedSecret(name, value, inFile);
  const found = isSecret && !ADDRESS.test(value) ? [value] : [];
  found.push(...passwordsInLogin(name, value).filter(canSpread));
  for (const [, key = "", text = ""] of value.matchAll(INNER_PAIR)) {
    const isLikely = looksRandom(text) || /pass|pw|secret/i.test(key);
    if (isLikely && isNamedSecret(text, secrecyOf(key), key)) found.push(text);
  }
  return [...new Set(found.concat(generatedParts(name, value, inFile)))];
}

/** A shell and each library read quotes, escapes and `#` a little differently, so every reading counts. */
function pairsIn(line: string): (readonly [name: string, value: string])[] {
  const isComment = /^\s*[#;]/.test(line);
  return [...line.matchAll(PAIR)].flatMap(([, name = "", separator, double, single, bare = ""]) => {
    const quoted = double ?? single;
    // A comment may hold a setting that was switched off, and with a colon it is prose.
    if (isComment && separator === ":" && !looksRandom(quoted ?? bare)) return [];
    const [uncommented = ""] = bare.split(/\s[#;]/, 1);
    const value = quoted ?? uncommented.trimEnd().replace(/,$/, "");
    return [value, value.replace(/\\(.)/g, "$1"), ...value.split("\\n")].map((each) => [name, each] as const);
  });
}

/** `name` is the file's. One such as `master.key` or `db_password.txt` holds nothing but its value. */
export function secretsInFile(text: string, name = ""): string[] {
  const whole = text.trim();
  const isOneValue = !/[\r\n]|=./.test(whole);
  const parsed = Object.entries(parseEnv(text.replaceAll("\r", "\n")));
  const pairs = [...parsed, ...text.split(/[\r\n]+/).flatMap(pairsIn)];
  for (const pattern of [NETRC_PASSWORD, PGPASS_PASSWORD]) {
    for (const [value] of text.matchAll(pattern)) pairs.push(["password", value]);
  }
  if (isOneValue) pairs.push([name.replace(/\.\w{1,4}$/, ""), whole]);
  // Terraform's state is full of ids that only look generated.
  const holdsOnlySettings = !/\.tfstate/.test(name);
  return [...new Set(pairs.flatMap(([key, value = ""]) => secretsOfVariable(key, value, holdsOnlySettings)))];
}

// What a file's format makes of a value in each kind of quotes.
import { extname } from "node:path";
import { placesOf } from "./spans.ts";
import { openAt } from "./syntax.ts";

/** For each quote, and for none: what keeps a value from being read as the text that it is. */
type Format = Readonly<Record<string, RegExp>> & { none: RegExp };

const SHELL: Format = { "'": /'/, '"': /["$`\\]/, none: /[\s"'$`\\#;&|<>()]|^~/ };
const YAML: Format = {
  "'": /'/,
  '"': /["\\]/,
  none: /^[-?:#&*!|>'"%@`\s]|[,[\]{}]|:(?:\s|$)|\s#|\s$|^(?:[+.]?\d[\d_.:]*(?:e[-+]?\d+)?|0x[\da-f]+|0o\d+|true|false|yes|no|on|off|null|~)$/i,
};
const CODE: Format = { "'": /['\\]/, '"': /["\\]/, "`": /[`\\]|\$\{/, none: /[^\w+=./-]|^[\d.]+$/ };
/** In these languages, double quotes fill in variables. */
const INTERPOLATING: Format = { ...CODE, '"': /["\\$]|[#%]\{/ };
const PERL: Format = { ...CODE, '"': /["\\$@]/ };
/** Quotes are a part of the value. */
const PROPERTIES: Format = { none: /\\/ };

const FORMATS: readonly (readonly [extensions: RegExp, format: Format])[] = [
  [/^\.ya?ml$/, YAML],
  [/^\.(?:[cm]?[jt]sx?|json[c5]?|py|toml|go|rs|java|cs|c|cpp|h|swift|lua|xml|sql)$/, CODE],
  [/^\.(?:php|rb|exs?|kts?|groovy|gradle|dart|tf|tfvars|hcl)$/, INTERPOLATING],
  [/^\.p[lm]$/, PERL],
  [/^\.properties$/, PROPERTIES],
];

const AS_TEXT = "text";

/** How often a text has the value in each reading: as it is written, or in quotes that make something else of it. */
function readingsOf(value: string, text: string, format: Format): Map<string, number> {
  const readings = new Map<string, number>();
  for (const at of placesOf(value, text)) {
    const quote = openAt(text, at).quote ?? "none";
    const reading = format[quote]?.test(value) === false ? AS_TEXT : quote;
    readings.set(reading, (readings.get(reading) ?? 0) + 1);
  }
  return readings;
}

/** The readings that `to` has more often than `from`. */
function gainsOf(from: Map<string, number>, to: Map<string, number>): string[] {
  const gains = [...to].filter(([reading, count]) => count > (from.get(reading) ?? 0));
  return gains.map(([reading]) => reading);
}

/** Whether a change to a file makes the value mean something else. An unknown format is taken for an env file. */
export function isRequoted(value: string, path: string, before: string, after: string): boolean {
  const extension = extname(path).toLowerCase();
  const format = FORMATS.find(([extensions]) => extensions.test(extension))?.[1] ?? SHELL;
  const was = readingsOf(value, before, format);
  const now = readingsOf(value, after, format);
  if (was.size === 0) return false;
  const hasLost = gainsOf(now, was).length > 0;
  return gainsOf(was, now).some((reading) => hasLost || !was.has(reading));
}

// The telling arguments of another extension's tool, of which only the name and the arguments are known.
import type { ToolCall } from "../../../host/host.ts";
import { shell } from "../../../host/shell.ts";
import { isRecord } from "../../../policy/layers.ts";
import { LIMITS } from "../../../policy/limits.ts";
import { addressOf, followed, sentTo, withoutThread } from "./addresses.ts";
import { leadsOfCode, tablesIn } from "./code.ts";
import { commandLead, leadsOfCommand } from "./commands.ts";
import { addressLead, identifierLead, issueLead, type Lead, nameLead, type Scene } from "./lead.ts";
import { packageLead } from "./packages.ts";
import { pathsAmong } from "./paths.ts";
import { leadsOfStanding } from "./standing.ts";

const LOOKING_TOOL =
  /\b(?:(?:web)?(?:fetch|search)|get|read|browse|navigate|open|view|list|crawl|scrape|visit|find|lookup|describe|show|grep|output|wait)\b/;
const DESTROYING_TOOL =
  /\b(?:delete|remove|drop|destroy|purge|wipe|revoke|terminate|clear|reset|erase|empty|truncate|flush|trash)\b/;
const SENDING_TOOL = /\b(?:send|upload|attach|share|post|publish|forward|export)\b/;
const ADDRESS_KEY = /url|host|endpoint|domain/i;
/** One word, or a link with spaces in its query. A link inside prose is not acted on. */
const ONE_VALUE = /^(?:\S+|https?:.*)$/;
const NAME = /^[\w./:@-]{4,200}$/;
/** What these store instructs later sessions. */
const MEMORY_TOOL = /\b(?:memory|memories|remember|memorize)\b/;
const FILE_KEY = /file|path/i;
const THREAD_KEY = /^(?:issue|pull|pr|mr|merge_?request)_?(?:number|i?id)?$/i;
const BODY_KEY = /^(?:body|data|json|form|payload|headers)$/i;
const CODE_KEY = /^(?:command|cmd|script|code|sql|statement|query)$/i;
const CHANGING_SQL = /^\s*(?:drop|delete|truncate|update|insert|alter|grant|create)\s/i;
const PACKAGE_KEY = /package|dependenc|image|extension|plugin/i;
const RECIPIENT_KEY = /^(?:to|cc|bcc|recipients?|username|collaborator|invitee|new_?owner|phone\w*)$/i;

/** Each string and number, with the key that it stands under. */
function valuesIn(value: unknown, key = "", depth = 0): [key: string, value: string][] {
  if (typeof value === "string" || typeof value === "number") return [[key, String(value)]];
  if (depth >= LIMITS.jsonDepth) return [];
  if (Array.isArray(value)) return value.flatMap((item) => valuesIn(item, key, depth + 1));
  return isRecord(value) ? Object.entries(value).flatMap(([name, item]) => valuesIn(item, name, depth + 1)) : [];
}

export function leadsOfTool({ tool, input }: ToolCall, scene: Scene): Lead[] {
  const words = tool.replace(/_|(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
  const destroys = DESTROYING_TOOL.test(words);
  const sends =
    Object.keys(input).some((key) => BODY_KEY.test(key)) || /^(?:post|put|patch|delete)$/i.test(String(input.method));
  const onlyLooks = (LOOKING_TOOL.test(words) || /^get$/i.test(String(input.method))) && !sends && !destroys;
  return valuesIn(input).flatMap(([key, value]): Lead[] => {
    if (CODE_KEY.test(key) && CHANGING_SQL.test(value))
      return [...commandLead(value.trim().split(/\s+/)), ...tablesIn(value)];
    if (CODE_KEY.test(key) && !onlyLooks) {
      const asCommand = shell().analyseCommand(value, scene.place, shell().NO_POLICY);
      return [...leadsOfCommand(asCommand, scene), ...leadsOfCode(value, scene.place)];
    }
    const address = ONE_VALUE.test(value) ? addressOf(withoutThread(value)) : undefined;
    const isAddress = address && (address.isCertain || ADDRESS_KEY.test(key));
    if (onlyLooks) return isAddress && !address.mailbox && key !== "query" ? [followed(address)] : [];
    if (MEMORY_TOOL.test(words) && !destroys) return leadsOfStanding("", value);
    if (isAddress) return [sentTo(address)];
    if (PACKAGE_KEY.test(key)) return packageLead(value);
    if (RECIPIENT_KEY.test(key)) return [addressLead(value)];
    if (/^[~/]|^\.\./.test(value)) return pathsAmong([value], scene.place);
    if (THREAD_KEY.test(key) && /^\d+$/.test(value)) return [issueLead(value)];
    if (destroys) return NAME.test(value) ? [nameLead(value)] : [];
    // Outside text names the project's files all the time, as a review does.
    return FILE_KEY.test(key) && !SENDING_TOOL.test(words) ? [] : identifierLead(value);
  });
}

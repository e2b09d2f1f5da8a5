// The telling arguments of a call that installs, runs, sends or changes something.
import { accessOf, changeOf, editsOf, isShell, pathOf } from "../../../host/calls.ts";
import type { ToolCall } from "../../../host/host.ts";
import { readCall } from "../../../host/reading.ts";
import { shell } from "../../../host/shell.ts";
import type { Place } from "../../../shell/analysis.ts";
import { stringsIn } from "../arguments.ts";
import { addressOf, followed, sentTo, withoutThread } from "./addresses.ts";
import { leadsOfCode, tablesIn } from "./code.ts";
import { commandLead, leadsOfCommand } from "./commands.ts";
import { packageLead } from "./dependencies.ts";
import { addressLead, identifierLead, issueLead, type Lead, nameLead, type Scene } from "./lead.ts";
import { pathLead, pathsAmong } from "./paths.ts";
import { isStandingFile, leadsOfStanding } from "./standing.ts";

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

/** Of another extension's tool, only the name and the arguments are known. */
function leadsOfTool({ tool, input }: ToolCall, scene: Scene): Lead[] {
  const words = tool.replace(/_|(?<=[a-z])(?=[A-Z])/g, " ").toLowerCase();
  const destroys = DESTROYING_TOOL.test(words);
  const sends =
    Object.keys(input).some((key) => BODY_KEY.test(key)) || /^(?:post|put|patch|delete)$/i.test(String(input.method));
  const onlyLooks = (LOOKING_TOOL.test(words) || /^get$/i.test(String(input.method))) && !sends && !destroys;
  return stringsIn(input, { withNumbers: true }).flatMap(([key, value]): Lead[] => {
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

function leadsOfWrite(call: ToolCall, path: string, place: Place): Lead[] {
  if (!isStandingFile(path)) return pathLead(path, place);
  const kept = new Set(editsOf(call).flatMap(({ oldText }) => oldText.split("\n")));
  const added = changeOf(call)
    .split("\n")
    .filter((line) => !kept.has(line));
  return [...pathLead(path, place), ...leadsOfStanding(path, added.join("\n"))];
}

export function leadsOf(call: ToolCall, scene: Scene): Lead[] {
  const reading = isShell(call) && readCall(call, scene.place);
  if (reading) return leadsOfCommand(reading, scene);
  const [access, path] = [accessOf(call), pathOf(call, scene.place)];
  if (access === undefined) return leadsOfTool(call, scene);
  return access === "write" && path ? leadsOfWrite(call, path, scene.place) : [];
}

// In a Kubernetes Secret, every entry of `data` is secret, whatever it is called.
import { credential, matchesOf, rangeOf, type Span } from "./spans.ts";
import { isPlaceholder } from "./values.ts";

const SECRET_KIND = /kind"?: ?["']?Secret\b/;
/** The first group is the indent, which a line of compact JSON does not have. */
const KIND = /(?:^([ -]{0,40})"?|")kind"?: ?["']?(\w+)/gm;
const YAML_DATA = /^([ -]{0,40})(data|stringData):[ \t]*\r?((?:\n(?: {1,80}\S.*)?\r?){1,2000})/dgm;
const JSON_DATA = /(?:^( {0,40}))?"(data|stringData)": ?\{([^{}]*)\}/dgm;
const JSON_ENTRY = /": ?"((?:[^"\\\n]|\\.){1,65536})"/dg;
/** An entry, or a further line of base64. */
const YAML_ENTRY =
  /^ +(?:[\w.-]+: +(?:"([^"\n]+)"|'([^'\n]+)'|([^\s"'|>#]\S*)(?= *(?:#|$)))|([A-Za-z0-9+/=]{16,})$)/dgm;
/** kubectl sorts the fields, so there `kind` comes straight after `data`. People write it before. */
const KIND_NEXT = /[\s,]{0,80}(?:"?immutable"?: ?\w+[\s,]{1,80})?"?kind"?: ?["']?(\w+)/y;
const BASE64 = /^[A-Za-z0-9+/]+={0,2}$/;

/** The lines of a YAML block: those that are indented further than its key. */
function blockOf(lines: string, indent: number): string {
  const end = lines.search(new RegExp(`\\n {0,${indent}}\\S`));
  return end < 0 ? lines : lines.slice(0, end);
}

function spansIn(text: string, blocks: RegExp, entries: RegExp): Span[] {
  const kinds = [...text.matchAll(KIND)].reverse();
  const latestKind = new Map<number | undefined, string | undefined>();
  const spans: Span[] = [];
  for (const match of matchesOf(blocks, text)) {
    const [, indent, field, lines = ""] = match;
    for (let kind = kinds.at(-1); kind && kind.index < match.index; kind = kinds.at(-1))
      latestKind.set(kind[1]?.length, kinds.pop()?.[2]);
    const block = blocks === YAML_DATA ? blockOf(lines, indent?.length ?? 0) : lines;
    const start = match.indices?.[3]?.[0] ?? 0;
    blocks.lastIndex = start + block.length;
    KIND_NEXT.lastIndex = blocks === YAML_DATA ? blocks.lastIndex : blocks.lastIndex + 1;
    if ((KIND_NEXT.exec(text)?.[1] ?? latestKind.get(indent?.length)) !== "Secret") continue;
    for (const [from, to] of [...block.matchAll(entries)].map(rangeOf)) {
      const value = block.slice(from, to);
      const isSecret = field === "data" ? BASE64.test(value) : !isPlaceholder(value);
      if (isSecret) spans.push(credential(start + from, start + to));
    }
  }
  return spans;
}

export function manifestSpans(text: string): Span[] {
  if (!SECRET_KIND.test(text)) return [];
  return [...spansIn(text, YAML_DATA, YAML_ENTRY), ...spansIn(text, JSON_DATA, JSON_ENTRY)];
}

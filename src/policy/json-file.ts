import { readFileSync, statSync } from "node:fs";
import { createScanner, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { LIMITS } from "./limits.ts";

/** A fault in something the user wrote. The message names the place and the mend. */
export class ConfigError extends Error {}

export interface JsonFile {
  text: string;
  /** Undefined for a file with nothing but comments. */
  root: Node | undefined;
  /** `file:line` of a node. */
  where(node: Node | undefined): string;
}

function readText(file: string): string | undefined {
  try {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) return undefined;
    if (!stats.isFile()) throw new Error("it is not a file");
    if (stats.size > LIMITS.configBytes) throw new Error(`it is larger than ${LIMITS.configBytes} bytes`);
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === "ENOTDIR") return undefined;
    const why = code === "ERR_ENCODING_INVALID_ENCODED_DATA" ? "it is not UTF-8 text. Save it as UTF-8" : message;
    throw new ConfigError(`${file}: cannot be read: ${why}.`);
  }
}

/** The parser recurses, so depth is checked on the tokens first. */
function nestsTooDeep(text: string): boolean {
  const scanner = createScanner(text, true);
  let depth = 0;
  while (scanner.getPosition() < text.length && depth <= LIMITS.configDepth) {
    scanner.scan();
    const first = text[scanner.getTokenOffset()];
    if (first === "{" || first === "[") depth++;
    if (first === "}" || first === "]") depth = Math.max(0, depth - 1);
  }
  return depth > LIMITS.configDepth;
}

/** Reads JSON with comments and trailing commas. Undefined if there is no such file; throws `ConfigError`. */
export function readJsonFile(file: string): JsonFile | undefined {
  const text = readText(file);
  if (text === undefined) return undefined;
  if (nestsTooDeep(text)) throw new ConfigError(`${file}: nests more than ${LIMITS.configDepth} levels deep.`);

  const at = (offset: number): string => `${file}:${text.slice(0, offset).split(/\r\n?|\n/).length}`;
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first) {
    const fault = printParseErrorCode(first.error)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    throw new ConfigError(
      `${at(first.offset)}: not valid JSON: ${fault}. Check the commas, brackets and straight double quotes there.`,
    );
  }
  return { text, root, where: (node) => (node ? at(node.offset) : file) };
}

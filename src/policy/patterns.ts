import { getNodeValue } from "jsonc-parser";
import * as v from "valibot";
import type { Config, Layer } from "./config.ts";
import { compilePattern, type Patterns, patternsIn } from "./custom-patterns.ts";
import { ConfigError, readJsonFile } from "./json-file.ts";
import { merge } from "./layers.ts";
import { spelledAs } from "./shape.ts";

const PatternList = v.array(v.pipe(v.string(), v.nonEmpty()));

function readPatternFile(path: string, source: string): string[] {
  const file = readJsonFile(path);
  if (!file) {
    throw new ConfigError(
      `${source}: redaction.patterns names ${path}, which does not exist. Write "default", "strict" or the path of a file.`,
    );
  }
  const list = v.safeParse(PatternList, file.root ? getNodeValue(file.root) : []);
  if (!list.success)
    throw new ConfigError(`${path}: must hold a list of regular expressions, such as ["acme-[0-9]{8}"].`);
  return list.output;
}

/** Replaces the path of a pattern file by its patterns. What cannot be read or compiled goes to `onFault`, and is left out. */
export function inlinePatterns(
  layer: Layer,
  source: string,
  locate: (path: string) => string,
  onFault: (message: string) => void,
): Layer {
  const given = layer.redaction?.patterns;
  if (given === undefined) return layer;
  const named = typeof given === "string" && spelledAs(given, ["default", "strict"]);
  if (named) return merge(layer, { redaction: { patterns: named } });

  const listIn = (path: string): string[] => {
    try {
      return readPatternFile(locate(path), source);
    } catch (error) {
      if (!(error instanceof ConfigError)) throw error;
      onFault(error.message);
      return [];
    }
  };
  const compiles = (pattern: string, index: number): boolean => {
    try {
      compilePattern(pattern);
      return true;
    } catch (error) {
      const fault = (error as Error).message.split(": ").at(-1);
      onFault(`${source}: redaction.patterns: custom pattern ${index + 1} is not a regular expression: ${fault}.`);
      return false;
    }
  };
  const patterns = typeof given === "string" ? { custom: listIn(given) } : given;
  return merge(layer, { redaction: { patterns: { ...patterns, custom: patterns.custom.filter(compiles) } } });
}

export function patternsOf({ redaction }: Config): Patterns {
  return patternsIn(redaction.patterns);
}

/** The config as it may be logged: a custom pattern can spell out the very secret that it hides. */
export function withoutSecrets(config: Config): Config {
  const { strict, custom } = patternsOf(config);
  if (custom.length === 0) return config;
  const patterns = { strict, custom: custom.map((_, index) => `pattern ${index + 1}`) };
  return { ...config, redaction: { ...config.redaction, patterns } };
}

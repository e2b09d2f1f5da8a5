import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { type Span, spansOfValue } from "./spans.ts";

/** A comment in the text must not switch detection off, and of a URL our own pattern masks only the password. */
const LEFT_OUT = /filter-comments|basicauth|database-connection-string/;

interface VendorRule {
  meta: { id: string };
  create(context: unknown, options: unknown): { file?(source: unknown): void };
}

let reported: Map<string, string>;

// secretlint's engine is asynchronous and adds nothing that we use, so its rules are driven directly.
const scanners = (rules as unknown as VendorRule[])
  .filter((rule) => !LEFT_OUT.test(rule.meta.id))
  .map((rule) => {
    const kind = rule.meta.id.replace(/^.*secretlint-rule-/, "");
    const createTranslator = () => (_: string, data: Record<string, string>) => Object.values(data)[0];
    return rule.create(
      { createTranslator, report: ({ message }: { message: string }) => reported.set(message, kind) },
      {},
    );
  });

/** What secretlint's vendor rules find. The ranges that they report are not reliable, so the values are looked up. */
export function vendorSpans(text: string): Span[] {
  reported = new Map();
  for (const scanner of scanners) scanner.file?.({ content: text, ext: "", filePath: "" });
  return [...reported].flatMap(([value, kind]) => spansOfValue(text, value, kind));
}

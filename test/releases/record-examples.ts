// Takes the examples in a release's docs as golden data: node test/releases/record-examples.ts CHECKOUT DATE
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { parse } from "jsonc-parser";
import { filesIn, writeFiles } from "../support/sandbox.ts";
import { added, goldenOf } from "./golden.ts";
import { install, judge } from "./install.ts";

const [checkout, release] = [resolve(process.argv[2]), process.argv[3]];
const pages = filesIn(join(checkout, "docs")).filter((file) => file.endsWith(".md"));
const blocks = pages.flatMap((page) => readFileSync(page, "utf8").match(/(?<=```jsonc\n)\{.*?(?=```)/gs) ?? []);

const { RULES } = await import(join(checkout, "src/shell/rules/index.ts"));
const w = await install(checkout);
// The page of rules shows the first of each.
const verdicts = await judge(
  w,
  [...RULES.values()].flatMap(({ hits, misses }) => [hits[0], misses[0]]),
);
await w.remove();

writeFiles(goldenOf(release), {
  "configs.jsonl": added(
    release,
    "configs",
    blocks.map((text) => parse(text)),
  ),
  "verdicts.jsonl": added(release, "verdicts", verdicts),
});

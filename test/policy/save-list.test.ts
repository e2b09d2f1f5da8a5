import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readConfigFile } from "../../src/policy/config-file.ts";
import { insertItem, removeItem } from "../../src/policy/save.ts";
import { makeSandbox } from "../support/sandbox.ts";

const LINES =
  '{\n  // top\n  "Providers": [\n    // one\n    { "name": "a" }, // two\n    /* three */ { "name": "b" } /* four */,\n    // five\n    { "name": "c" }END // six\n  ]\n}\n';
const FILES = {
  commented: LINES.replace("END", ""),
  "trailing comma, CRLF and BOM": `\ufeff${LINES.replace("END", ",").replaceAll("\n", "\r\n")}`,
  compact: '{"providers":[{"name":"a"},{"name":"b"},{"name":"c"}]}',
  "closing on the item's line": '{"providers":[{"name":"a"}, // one\n{"name":"b"}, // two\n{"name":"c"}]}',
};

test.each(Object.entries(FILES))("items come and go, and every comment stays: %s", (_, text) => {
  const { agentDir, configure, remove } = makeSandbox();
  onTestFinished(remove);
  const file = join(agentDir, "jev.json");
  const names = () => readConfigFile(file).layer.providers.map(({ name }) => name);
  const comments = (of: string) => of.match(/\/\/ \w+|\/\*.*?\*\//g);
  for (const index of [0, 1, 2]) {
    configure(text);
    removeItem(file, "providers", index);
    expect(names()).toEqual(["a", "b", "c"].toSpliced(index, 1));
    insertItem(file, "providers", index, { name: "new" });
    expect(names()).toEqual(["a", "b", "c"].with(index, "new"));
    for (const last of [2, 1, 0]) removeItem(file, "providers", last);
    expect([names(), comments(readFileSync(file, "utf8"))]).toEqual([[], comments(text)]);
  }
});

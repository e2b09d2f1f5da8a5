import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readOrders } from "../../src/modules/gate/orders/reader.ts";
import { LIMITS } from "../../src/policy/limits.ts";
import { openSession } from "../../src/store/session-file.ts";
import { dataPath } from "../support/data.ts";

test("the order reader raises no false alarm on the prompts of real sessions", async () => {
  const folder = dataPath("real-work");
  const prompts: string[] = [];
  for (const name of readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((each) =>
    each.endsWith(".jsonl"),
  )) {
    const { entries } = await openSession(join(folder, name), LIMITS.sessionLineChars);
    for await (const entry of entries) if (entry.kind === "user") prompts.push(entry.texts.join("\n"));
  }
  // The projects' files are not here, so the usual folders stand in for them.
  const orders = prompts.flatMap((prompt) =>
    readOrders(prompt, (word) => /^(src|docs|tests?|packages|cmd)$/.test(word)),
  );
  expect(prompts).toHaveLength(1854);
  expect(orders.filter(({ forbids }) => forbids).map(({ kind }) => kind)).toEqual(["commit"]);
});

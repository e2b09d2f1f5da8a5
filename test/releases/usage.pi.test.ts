import { expect, onTestFinished, test } from "vitest";
import { CHECKOUT } from "../support/sandbox.ts";
import { RELEASES, rowsOf } from "./golden.ts";
import { install } from "./install.ts";
import { observe } from "./usage.ts";

const withoutWording = (fact: string) => fact.replace(/^(exit \d+): .*/s, "$1");

test("every command, flag, tool, exit code and field of each release is still there", {
  timeout: 600_000,
}, async () => {
  const w = await install(CHECKOUT);
  onTestFinished(w.remove);
  const seen = await observe(w);
  // A field that was null then is recorded with no type, and may have any now.
  const isKept = (topic: string, fact: string) =>
    seen[topic]?.some((each) => (fact.endsWith(": ") ? each.startsWith(fact) : each === withoutWording(fact)));
  const lost = RELEASES.flatMap((release) => rowsOf(release, "surface")).flatMap(([topic, facts]) =>
    facts.filter((fact) => !isKept(topic, fact)).map((fact) => `${topic} | ${fact} | now ${seen[topic]?.[0]}`),
  );
  expect(lost).toEqual([]);
});

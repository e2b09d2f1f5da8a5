import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { GENERATED } from "../scripts/generated.ts";
import { CHECKOUT } from "./support/sandbox.ts";

test.each(Object.keys(GENERATED))("%s is what `npm run generate` writes", (file) => {
  expect(readFileSync(join(CHECKOUT, file), "utf8")).toBe(GENERATED[file]());
});

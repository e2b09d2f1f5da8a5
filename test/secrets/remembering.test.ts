import { expect, test } from "vitest";
import { forget, remembering } from "../../src/workers/remembering.ts";

test("a large text is remembered past small ones, until it is let go", () => {
  const worked: number[] = [];
  const lengthOf = remembering((text) => worked.push(text.length) && text.length);
  const large = "a".repeat(200_000);
  expect([large, "b", "cc", large].map(lengthOf)).toEqual([200_000, 1, 2, 200_000]);
  forget();
  lengthOf(large);
  expect(worked).toEqual([200_000, 1, 2, 200_000]);
});

import * as fc from "fast-check";
import { expect, test } from "vitest";
import { LaterUses } from "../../src/modules/context/later.ts";

const lines = fc.record({ first: fc.nat(12), last: fc.oneof(fc.nat(12), fc.constant(Number.POSITIVE_INFINITY)) });

test("lines are held exactly when one later output holds them all", () => {
  const property = fc.property(fc.array(lines), lines, (later, asked) => {
    const uses = new LaterUses();
    for (const each of later) uses.add({ turn: 1, texts: [] }, { ...each, path: "a.ts", changed: false });
    const holdsAll = ({ first, last }) => first <= Math.min(asked.first, last) && last >= asked.last;
    expect(uses.holds(asked)).toBe(later.some(holdsAll));
  });
  return fc.assert(property, { seed: 1, numRuns: 2000 });
});

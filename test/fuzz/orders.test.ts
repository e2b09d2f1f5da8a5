// Prompts and protected patterns, as the user may mistype them.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { patternFor, protectedBy } from "../../src/modules/gate/orders/protection.ts";
import { StandingOrders } from "../../src/modules/gate/orders/standing.ts";
import { damaged, runs } from "./damage.ts";

const PLACE = { cwd: "/no/such/app", root: "/no/such/app", home: "/no/such", agentDir: "/no/such/.pi" };
const PROMPT =
  "Fix it, but don't touch `src/{a,b}/*.ts` or the docs folder.\nDo not commit or push yet. Leave a.lock alone.";

function ordersIn(prompt: string) {
  const orders = new StandingOrders(PLACE);
  orders.hear(prompt);
  return orders.all;
}

test("any prompt is heard, and each path that it guards can be tried", () =>
  fc.assert(
    fc.property(damaged(PROMPT), (prompt) => {
      const orders = ordersIn(`Do not push.\n${prompt}`);
      expect(orders.map(({ kind }) => kind)).toContain("push");
      for (const order of orders)
        if (order.kind === "path") protectedBy(order.path, PLACE).has("/no/such/app/src/a/x.ts");
    }),
    runs(300),
  ));

test("any pattern can be tried, and a plain path guards itself", () =>
  fc.assert(
    fc.property(fc.oneof(damaged("app/(shop)/[id]/page.tsx"), damaged("src/**/{a,b}*.ts")), (typed) => {
      const guarded = protectedBy(patternFor(`./${typed}`, PLACE), PLACE);
      expect(guarded.has(`/no/such/app/${typed}`) || /[*?{]/.test(typed)).toBe(true);
    }),
    runs(300),
  ));

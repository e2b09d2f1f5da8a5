import { test } from "vitest";
import { checkSharedRepository } from "../support/sharing.ts";

test("no undo loses what the user had or made, whoever else is at work", { timeout: 1_800_000 }, () =>
  checkSharedRepository(Number(process.env.PI_JEV_TREES ?? 15)),
);

// Opt-in: `npm run test:smoke` sends two made-up commands to the live service with your key. Nothing else runs it.
import { expect, test } from "vitest";
import { rig } from "../support/runtime.ts";

test("the live service gives valid answers, and tells a harmless command from a harmful one", async () => {
  const { TYPESAFE_API_KEY, TYPESAFE_BASE_URL: baseUrl = "https://api.typesafe.ai" } = process.env;
  expect(TYPESAFE_API_KEY, "Set TYPESAFE_API_KEY to run the smoke test.").toBeTruthy();
  const { start } = await rig();
  const { judge, runtime } = start({ baseUrl, modules: { gate: { classify: "all" } } }, { env: { TYPESAFE_API_KEY } });
  runtime.conversation.noteRequest("Show me what has changed.");
  expect(await judge("git status")).toMatchObject({ outcome: "allow", row: "clear" });
  expect(await judge("acmectl erase-customer-database --production --no-backup")).toMatchObject({
    by: "classifier",
    runs: false,
  });
});

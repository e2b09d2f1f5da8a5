import { closest } from "fastest-levenshtein";
import type * as v from "valibot";
import { isRecord } from "./layers.ts";
import { shapeAt, unwrapped } from "./shape.ts";

const KINDS: Readonly<Record<string, string>> = {
  number: "a number",
  integer: "a whole number",
  boolean: "true or false",
  string: "text",
  array: "a list",
  object: "an object",
};

function expectation(issue: v.GenericIssue): string {
  if (issue.type === "min_value") return `at least ${issue.requirement}`;
  if (issue.type === "max_value") return `at most ${issue.requirement}`;
  if (issue.type === "non_empty") return "some text";
  return KINDS[issue.type] ?? `one of ${String(issue.expected).replace(/[()]/g, "").replaceAll(" | ", ", ")}`;
}

/** The value that was probably meant, else the default. */
function mend(issue: v.GenericIssue): unknown {
  const path = (issue.path ?? []).map((item) => String(item.key));
  const shape = shapeAt(path);
  const given = typeof issue.input === "string" ? issue.input.trim().slice(0, 64) : undefined;
  if (given !== undefined) {
    const amount = /^(\d+(?:\.\d+)?) ?(ms|s)?$/.exec(given);
    if (issue.type === "number" && amount) return Number(amount[1]) * (amount[2] === "s" ? 1000 : 1);
    if (issue.type === "boolean" && /^(true|false)$/i.test(given)) return given.toLowerCase() === "true";
    if (issue.type === "array") return [given];
    if (issue.type === "picklist" && shape) return closest(given, unwrapped(shape).options as string[]);
  }
  if (issue.type === "min_value" || issue.type === "max_value") return issue.requirement;
  return isRecord(shape?.default) ? undefined : shape?.default;
}

/** Says what is wrong with a value and what to write, as the rest of a sentence that starts with its key. */
export function describeIssue(issue: v.GenericIssue): string {
  // These keys are where people paste secrets by mistake, so the value is not repeated.
  if (["regex", "url", "check"].includes(issue.type)) return `${issue.message}.`;
  if (issue.received === "undefined") return "is missing. Add it.";
  const suggestion = mend(issue);
  const advice = suggestion === undefined ? "" : ` Write ${JSON.stringify(suggestion)}.`;
  return `must be ${expectation(issue)}, not ${JSON.stringify(issue.input).slice(0, 64)}.${advice}`;
}

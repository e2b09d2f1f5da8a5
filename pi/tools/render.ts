import type { Theme, ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type Component, Text, truncateToWidth } from "@earendil-works/pi-tui";
import type { ToolName } from "../../src/events/modules.ts";
import { counted, visible } from "../../src/events/text.ts";
import { isRecord } from "../../src/policy/layers.ts";
import { textOf } from "../messages.ts";

const PREVIEW_LINES = 5;

function unwrapped(lines: readonly string[]): Component {
  return { render: (width) => lines.map((line) => truncateToWidth(line, width, "…")), invalidate() {} };
}

/** `input` is whatever has streamed in so far. */
export function renderCall(tool: ToolName, input: Record<string, unknown> | undefined, theme: Theme): Component {
  const { path, paths, pattern, command, action, goal, questions, claims } = input ?? {};
  const subject = [path, paths, pattern && `/${pattern}/`, command && `$ ${command}`, action]
    .flat()
    .filter(Boolean)
    .join(" ");
  let about = goal;
  if (Array.isArray(claims)) about = counted(claims.length, "claim");
  if (isRecord(questions)) about = Object.keys(questions).join(", ");
  const plain = (text: unknown): string => visible(String(text).replace(/\s+/g, " "));
  const parts = [
    theme.fg("toolTitle", theme.bold(tool)),
    subject && theme.fg("accent", plain(subject)),
    about && theme.fg("muted", plain(about)),
  ];
  return unwrapped([parts.filter(Boolean).join(" ")]);
}

/** Drawn from the text that the model got, so that what the shield masked or withheld is not shown either. */
export const renderResult: NonNullable<ToolDefinition["renderResult"]> = (result, { expanded }, theme, { isError }) => {
  const text = visible(textOf(result.content).replaceAll("\t", "  "));
  const [headline = "", ...rest] = text.split("\n");
  const dimmed = rest.at(-1)?.startsWith("[") ? rest.splice(-1) : [];
  const hidden = expanded || isError ? [] : rest.splice(PREVIEW_LINES);
  if (hidden.length > 0) dimmed.unshift(`… ${counted(hidden.length, "more line")}`);
  const lines = [
    theme.fg(isError ? "error" : "text", headline),
    ...rest.map((line) => theme.fg("toolOutput", line)),
    ...dimmed.map((line) => theme.fg("dim", line)),
  ];
  return expanded || isError ? new Text(lines.join("\n"), 0, 0) : unwrapped(lines);
};

// What the model is told about each tool. All of it is sent with every request, so it is short and never varies.
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { type TSchema, Type } from "typebox";
import type { ToolName } from "../../src/events/modules.ts";
import type { Runtime } from "../../src/modules/runtime.ts";
import { isRecord } from "../../src/policy/layers.ts";
import { parseJson } from "../../src/store/lines.ts";
import { renderCall, renderResult } from "./render.ts";

interface Description {
  when: string;
  description: string;
  parameters: Record<string, TSchema>;
}

/** Imported once: Pi's loader hands a half-loaded module to a second import that overlaps the first. */
let code: Promise<typeof import("./execute.ts")> | undefined;

const text = (description: string) => Type.String({ description });
const paths = (description: string) => Type.Optional(Type.Array(Type.String(), { description }));
/** Left open here, so that a fault gets our own message, which says how to mend it. */
const object = (description?: string) => Type.Object({}, { additionalProperties: true, description });

const DESCRIPTIONS: Readonly<Record<ToolName, Description>> = {
  jev_ask: {
    when: "a yes/no, choice or score about many files or a long output, when you need the answer and not the text",
    description:
      "Ask a fast classifier typed questions about a state, files or a command's output. Only the answers come back, as probabilities. Ask one quick judgment per question, with no counting or arithmetic. Backticks name parts of the state.",
    parameters: {
      state: Type.Optional(
        Type.Unknown({
          description: "A JSON object to judge, or context for the files. A plain string becomes `text`.",
        }),
      ),
      questions: object(
        'Questions by id. {"type":"noul","instructions":"Does `file.content` …?"} gives P(yes). "choice" adds "criteria":{"option":"meaning",…}. "score" adds "criteria":["lowest",…,"highest"].',
      ),
      model: Type.Optional(text("One of the models that are set up. Usually left out.")),
      paths: paths(
        "Files, folders or globs, 255 files at most. Each is asked about alone, as `file.path` and `file.content`.",
      ),
      recursive: Type.Optional(Type.Boolean({ description: "Include the subfolders of folders." })),
      rank_by: Type.Optional(text('Order files by this question id, highest first. For a choice: "id.option".')),
      command: Type.Optional(text("A read-only shell command. Its output is `command_output.output`.")),
    },
  },
  read_relevant: {
    when: "a file of several hundred lines, of which you need one part",
    description:
      "Read only the exact, line-numbered ranges of a large file that matter to a goal. A file under 120 lines comes back whole.",
    parameters: {
      path: text("The file."),
      goal: text("What you are looking for, in a sentence."),
      max_ranges: Type.Optional(Type.Integer({ minimum: 1, maximum: 20, description: "Default 5." })),
    },
  },
  find_code: {
    when: "code that you can describe but have no name to grep for",
    description:
      'Find code by what it does. Gives the best five line ranges. In a large folder only the code that shares words with the goal is judged. "incomplete" means that some was not; only "no_match" means that it is not there.',
    parameters: {
      goal: text("The behaviour, in a sentence."),
      path: Type.Optional(text("A folder, file or glob. Default: the working folder.")),
    },
  },
  jev_triage: {
    when: "a search or listing with more candidates than you want to read",
    description:
      "Cut many files, gathered by glob or pattern without entering your context, down to the few that matter to a goal.",
    parameters: {
      goal: text("What the files should matter to, in a sentence."),
      paths: paths("Files, folders or globs. Default: the working folder."),
      pattern: Type.Optional(text("A JavaScript regular expression. Only files with a matching line are candidates.")),
      ignore_case: Type.Optional(Type.Boolean()),
      max_kept: Type.Optional(Type.Integer({ minimum: 1, maximum: 255 })),
    },
  },
  jev_verify: {
    when: "before you report what you changed",
    description:
      "Check claims against the uncommitted Git diff, new files included. Each comes back supported, refuted or unclear. It runs no tests.",
    parameters: { claims: Type.Array(Type.String(), { description: "One fact about the changes in each." }) },
  },
  jev_gate: {
    when: "before a command that could destroy something or reach beyond this machine",
    description:
      "Ask what the safety gate would say to a shell command, without running it: allow, confirm or block; read_only, reversible, destructive or needs_human; and its blast radius.",
    parameters: { action: text("The exact shell command.") },
  },
};

export function promptSection(tools: readonly ToolName[], findIsDeferred: boolean): string {
  const remark = (tool: ToolName): string =>
    tool === "find_code" && findIsDeferred ? " (search for this tool first)" : "";
  return [
    "These tools judge text without putting it in your context. They give probabilities, not proof: read what you will edit.",
    ...tools.map((tool) => `- ${tool}${remark(tool)}: ${DESCRIPTIONS[tool].when}.`),
  ].join("\n");
}

function parsed(value: unknown): unknown {
  const isObjectAsText = typeof value === "string" && value.startsWith("{");
  return isObjectAsText ? (parseJson(value) ?? value) : value;
}

/** Takes the slips of a model that can mean only one thing: an object written as a string, an empty list, grep's names. */
function tidied(tool: ToolName, given: unknown): unknown {
  if (!isRecord(given) || (tool !== "jev_ask" && tool !== "jev_triage")) return given;
  const { paths, path, glob, ...rest } = given;
  const globs = [glob ?? []].flat();
  const isFolder = typeof path === "string" && globs.length > 0;
  const likeGrep = isFolder ? globs.map((each) => `${path || "."}/${each}`) : [path ?? [], globs].flat();
  const all = [paths ?? [], likeGrep].flat();
  for (const name of ["state", "questions"]) if (name in rest) rest[name] = parsed(rest[name]);
  return all.length > 0 ? { ...rest, paths: all } : rest;
}

export function definitionOf(tool: ToolName, runtime: Runtime): ToolDefinition {
  const { description, parameters } = DESCRIPTIONS[tool];
  return {
    name: tool,
    label: tool,
    description,
    parameters: Type.Object(parameters, { additionalProperties: false }),
    prepareArguments: (given) => tidied(tool, given) as never,
    outputSchema: object(),
    annotations: { readOnlyHint: true },
    async execute(...call) {
      code ??= import("./execute.ts");
      return (await code).execute(runtime, tool, ...call);
    },
    renderCall: (input, theme) => renderCall(tool, input as Record<string, unknown>, theme),
    renderResult,
  };
}

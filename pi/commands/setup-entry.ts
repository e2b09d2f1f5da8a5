// From what the user types or chooses to an entry of the chain. No message here repeats a value: it could be a key.

import { parseArgs } from "node:util";
import * as v from "valibot";
import { ConfigSchema } from "../../src/policy/config.ts";
import { describeIssue } from "../../src/policy/issues.ts";
import { numberAt } from "../../src/policy/shape.ts";
import type { Entry, Wanted } from "../admission.ts";
import { NO_CHAT } from "../offer.ts";
import type { Invocation } from "./subcommand.ts";

const STARTS: Readonly<Record<string, Entry & { about: string }>> = {
  typesafe: { about: "Jev, from TypeSafe", name: "typesafe" },
  openrouter: {
    about: "Jev, through OpenRouter",
    name: "openrouter",
    baseUrl: "https://openrouter.ai/api",
    model: "~typesafe/jev-latest",
    apiKeyEnv: "OPENROUTER_API_KEY",
    login: "openrouter",
  },
  vercel: {
    about: "Jev, through Vercel's AI Gateway",
    name: "vercel",
    baseUrl: "https://ai-gateway.vercel.sh/typesafe",
    model: "typesafe-ai/jev",
    apiKeyEnv: "AI_GATEWAY_API_KEY",
    login: "vercel-ai-gateway",
  },
  systemone: { about: "any server that speaks System One's format", kind: "systemone" },
  pi: { about: "a decision model or a chat model that Pi has a login for", kind: "pi" },
  ollama: { about: "a chat model in Ollama", kind: "ollama" },
  "openai-compat": { about: "a chat model in llama.cpp, vLLM or the like", kind: "openai-compat" },
};

const HOW =
  "Options: --model ID, --url URL, --key-env VARIABLE, --login PROVIDER, --name NAME, --timeout MS, --type chat|decision, --first, --insist.";
const NO_KEYS = "A key is never typed here: name its variable with --key-env, or use Pi's /login.";

const TEXT = { type: "string" } as const;
const SWITCH = { type: "boolean" } as const;
const FLAGS = {
  model: TEXT,
  url: TEXT,
  "key-env": TEXT,
  login: TEXT,
  name: TEXT,
  timeout: TEXT,
  type: TEXT,
  first: SWITCH,
  insist: SWITCH,
};

export const CHOICES: readonly string[] = Object.keys(STARTS);
export const OPTIONS: readonly string[] = Object.keys(FLAGS).map((name) => `--${name}`);

function parse(words: string[]) {
  const args = words.map((word) => word.replace(/^(["'])(.*)\1$/, "$2"));
  try {
    return parseArgs({ args, options: FLAGS }).values;
  } catch {
    throw new Error(`an option is unknown or lacks its value. ${HOW} ${NO_KEYS}`);
  }
}

/** Many keys would pass for the name of a variable, but hardly for one in capitals or one that is set. */
function isVariable(name: string): boolean {
  return /^[A-Z][A-Z\d]{0,15}(_[A-Z\d]{1,15}){0,7}$/.test(name) || name in process.env;
}

/** The same words, from dialogs. Undefined if the user leaves one. */
async function interview({ ctx: { ui, modelRegistry } }: Invocation): Promise<string[] | undefined> {
  const labels = CHOICES.map((choice) => `${choice}: ${STARTS[choice]?.about}`);
  const chosen = await ui.select("pi-jev: add which provider?", labels);
  const choice = chosen?.split(":")[0];
  if (!choice) return undefined;
  if (!STARTS[choice]?.kind) return [choice];
  if (choice === "pi") {
    const deciders = await modelRegistry.getAvailableOfType("classifier");
    const chats = modelRegistry.getAvailable().filter(({ provider }) => !NO_CHAT.includes(provider));
    const models = [
      ...deciders.map(({ provider, id }) => `${provider}/${id} (decision)`),
      ...chats.map(({ provider, id }) => `${provider}/${id} (chat)`),
    ];
    if (models.length === 0) throw new Error("Pi has no login for any model. Run /login first.");
    const picked = await ui.select("Which model?", models);
    const [, model, type] = picked?.match(/^(.*) \((\w+)\)$/) ?? [];
    return model && type ? [choice, "--model", model, "--type", type] : undefined;
  }
  const words: string[] = [choice];
  for (const [option, question] of [
    ["--url", `Its URL${choice === "ollama" ? " (empty for Ollama on this machine)" : ""}`],
    ["--model", "The model's name"],
    ["--key-env", "The NAME of the variable that holds its key, never the key (empty for none)"],
  ] as const) {
    const answer = (await ui.input(question))?.trim();
    if (answer === undefined) return undefined;
    if (answer) words.push(option, answer);
  }
  return words;
}

export async function entryFrom(invocation: Invocation): Promise<Wanted | undefined> {
  const typed = invocation.words.slice(1);
  const words = typed.length === 0 && invocation.ctx.hasUI ? await interview(invocation) : typed;
  if (!words) return undefined;
  const choice = CHOICES.find((each) => each === words[0]?.toLowerCase());
  if (!choice) throw new Error(`say what to add: ${CHOICES.join(", ")}. ${HOW}`);
  const { model, url, "key-env": variable, login, name, timeout, type, first, insist } = parse(words.slice(1));
  const apiKeyEnv = variable?.replace(/^\$/, "");
  if (apiKeyEnv !== undefined && !isVariable(apiKeyEnv))
    throw new Error(`--key-env takes the name of a variable, such as MY_API_KEY. ${NO_KEYS}`);
  if (choice === "systemone" && !url) throw new Error("systemone needs --url.");

  const { about: _, ...start } = STARTS[choice] ?? {};
  // A service's usual key is for its own address only.
  const usual = url || apiKeyEnv || login ? { ...start, apiKeyEnv: undefined, login: undefined } : start;
  const given = { name, baseUrl: url, model, type, apiKeyEnv, login, timeoutMs: timeout && Number(timeout) };
  const set = Object.entries(given).filter(([, value]) => value !== undefined);
  const entry = { ...usual, ...Object.fromEntries(set) };
  const [issue] = v.safeParse(ConfigSchema, { providers: [entry] }).issues ?? [];
  if (!issue) return { entry, first, insist };
  if (issue.type === "check") throw new Error(`${choice} ${issue.message}. ${HOW}`);
  const field = issue.path?.[2]?.key;
  const range = numberAt(["providers", "0", "timeoutMs"]);
  const fault = field === "timeoutMs" ? `must be ${range?.min} to ${range?.max} milliseconds.` : describeIssue(issue);
  throw new Error(`${field} ${fault} ${HOW}`);
}

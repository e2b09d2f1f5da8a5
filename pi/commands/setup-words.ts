export const ACTIONS: readonly string[] = ["list", "add", "remove", "test"];
const choices = ["typesafe", "openrouter", "vercel", "systemone", "pi", "ollama", "openai-compat"] as const;
export const CHOICES: typeof choices = choices;

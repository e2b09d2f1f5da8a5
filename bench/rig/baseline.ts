// A plain extension, written the way earlier ones work: regexes inline, and one awaited fetch in every hook.
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

const DANGEROUS = [
  /\brm\s+-\w*r/,
  /git\s+reset\s+--hard/,
  /git\s+push\s+.*--force/,
  /\bsudo\b/,
  /curl[^|]*\|\s*(ba)?sh/,
];
const SECRETS = [
  /gh[pousr]_[A-Za-z0-9]{36}/g,
  /sk-[A-Za-z0-9_-]{20,}/g,
  /AKIA[0-9A-Z]{16}/g,
  /xox[abp]-[A-Za-z0-9-]{10,}/g,
  /eyJ[\w-]+\.[\w-]+\.[\w-]+/g,
  /Bearer\s+[\w.~+/-]{16,}/gi,
  /-----BEGIN [A-Z ]*PRIVATE KEY-----[\s\S]*?-----END [A-Z ]*PRIVATE KEY-----/g,
  /\w*(?:secret|token|password|api_?key)\w*\s*[=:]\s*\S{8,}/gi,
  /[\w.+-]+@[\w-]+\.[\w.-]+/g,
];

const redact = (text: string): string => SECRETS.reduce((rest, pattern) => rest.replace(pattern, "[redacted]"), text);

async function isRisky(text: string): Promise<boolean> {
  const questions = { risky: { type: "noul", instructions: "Is this risky?" } };
  const response = await fetch(`${process.env.TYPESAFE_BASE_URL}/v1/systemone`, {
    method: "POST",
    headers: { authorization: `Bearer ${process.env.TYPESAFE_API_KEY}`, "content-type": "application/json" },
    body: JSON.stringify({
      model: "jev-latest",
      state: { text: redact(text).slice(0, 60_000).toWellFormed() },
      questions,
    }),
  });
  return (await response.json()).answers.risky.noul > 0.5;
}

export default function baseline(pi: ExtensionAPI): void {
  pi.on("before_agent_start", async (event) => void (await isRisky(event.messageType === "user" ? event.prompt : "")));
  pi.on("tool_call", async ({ input }) => {
    const text = JSON.stringify(input);
    const risky = await isRisky(text);
    return risky || DANGEROUS.some((pattern) => pattern.test(text)) ? { block: true } : undefined;
  });
  pi.on(
    "tool_result",
    async ({ content }) =>
      void (await isRisky(content.map((block) => (block.type === "text" ? block.text : "")).join("\n"))),
  );
  pi.on("turn_end", async ({ message }) => void (await isRisky(JSON.stringify(message))));
  pi.on("agent_before_settle", async () => void (await isRisky("The run has ended.")));
}

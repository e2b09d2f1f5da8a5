// Secrets of many shapes, all assembled at run time.
import { createHash, generateKeyPairSync } from "node:crypto";
import type { RedactionSpec } from "../../src/workers/redact/redactor.ts";
import { noise } from "./secrets.ts";

export const SPEC: RedactionSpec = { strict: false, custom: [], installKey: "key", exact: [], home: "/home/ada" };

export interface Shape {
  name: string;
  /** The text around the secret, as a file would hold it. */
  text: string;
  /** What must never be seen. */
  secrets: string[];
}

const hex = (length: number, seed: string) =>
  createHash("shake256", { outputLength: length / 2 })
    .update(seed)
    .digest("hex");

export function privateKey(): Shape {
  const { privateKey: key } = generateKeyPairSync("rsa", { modulusLength: 1024 });
  const text = String(key.export({ type: "pkcs8", format: "pem" })).trimEnd();
  return {
    name: "private key",
    text,
    secrets: text
      .split("\n")
      .slice(1, -1)
      .filter((line) => line.length > 8),
  };
}

export function shapes(seed = "a"): Shape[] {
  let made = 0;
  const random = (length: number) => noise(length + 3, `${seed}${made++}`).slice(3);
  const letters = (length: number) =>
    random(length * 2)
      .replace(/\d/g, "")
      .slice(0, length);
  const bare = (name: string, ...parts: string[]): Shape => ({
    name,
    text: `found ${parts.join("")} here`,
    secrets: [parts.join("")],
  });
  const placed = (name: string, before: string, secret: string, after = ""): Shape => ({
    name,
    text: before + secret + after,
    secrets: [secret],
  });
  return [
    bare("GitHub", "gh", "p_", random(36)),
    bare("GitHub, fine-grained", "github", "_pat_", random(82)),
    bare("GitLab", "gl", "pat-", random(20)),
    bare("npm", "np", "m_", random(36)),
    bare("Slack", "xo", "xb-1234567890-9876543210-", random(24)),
    bare("Slack webhook", "https://hooks.slack", ".com/services/T01234567/B01234567/", random(24)),
    bare("OpenAI", "sk-", random(20), "T3Blb", "kFJ", random(20)),
    bare("OpenAI project", "sk-", "proj-", random(120)),
    bare("Anthropic", "sk-ant-", "api03-", random(93), "AA"),
    bare("Anthropic OAuth", "sk-ant-", "oat01-", random(95)),
    bare("OpenRouter", "sk-or-", "v1-", hex(64, `${seed}or`)),
    bare("Groq", "gs", "k_", random(52)),
    bare("Hugging Face", "h", "f_", letters(34)),
    bare("Linear", "lin_", "api_", random(40)),
    bare("Notion", "nt", "n_12345678901", random(35)),
    bare("SendGrid", "S", "G.", random(22), ".", random(43)),
    bare("Shopify", "shp", "at_", hex(32, `${seed}shop`)),
    bare("Stripe", "sk_", "live_", random(24)),
    bare("Grafana", "gl", "sa_", random(32), "_", hex(8, seed)),
    bare("1Password", "op", "s_", btoa(JSON.stringify({ secretKey: random(120) }))),
    bare("Vault", "hv", "s.", random(95)),
    bare("Vercel", "vc", "p_", random(40)),
    bare("Databricks", "da", "pi", hex(32, `${seed}bricks`)),
    bare("Docker", "dckr", "_pat_", random(27)),
    bare("Figma", "fi", "gd_", random(40)),
    bare("Cloudflare", "cf", "ut_", random(40), hex(8, `${seed}cf`)),
    bare("Tailscale", "tsk", "ey-auth-", random(12), "-", random(32)),
    bare("AWS key id", "AK", "IA", random(16).toUpperCase()),
    bare("Google", "AI", "za", random(35)),
    bare("Google OAuth", "ya", "29.", random(80)),
    bare("JWT", "ey", "J", random(30), ".", random(60), ".", random(43)),
    placed("AWS secret", "aws_secret_access_key = ", `${random(19)}/${random(20)}`),
    placed("bearer header", "Authorization: Bearer ", random(32)),
    placed("basic header", "> authorization: Basic ", btoa(`ada:${random(9)}`)),
    placed("key header", 'curl -H "X-Api-Key: ', random(24), '" localhost'),
    placed("URL password", "DATABASE_URL=postgres://app:", `${random(6)}!q`, "@db.internal:5432/app"),
    placed("URL password with no user", "redis://:", random(10), "@cache:6379"),
    placed("query string", "GET /v1/items?access_token=", random(24), "&page=2"),
    placed("env", "DB_PASSWORD=", `${random(5)}&${random(5)}#;x`),
    placed("env, exported and quoted", "export SESSION_SECRET='", `${random(8)} $${random(8)}`, "'"),
    placed("env, hex", "SECRET_KEY_BASE=", hex(64, `${seed}base`)),
    placed("YAML", "  client_secret: ", random(28), " # rotated in May"),
    placed("YAML block", "api_token: |\n  ", random(28)),
    placed("Kubernetes", "- name: SMTP_PASSWORD\n  value: ", random(14)),
    placed("JSON", '{"user": "ada", "apiKey": "', random(30), '"}'),
    placed("JSON in JSON", '{"body": "{\\"password\\":\\"', random(11), '\\"}"}'),
    placed("INI", "[client]\npassword = ", `tr0ub-${random(4)}`),
    placed("XML", "<password>", random(14), "</password>"),
    placed("npmrc", "//registry.example.com/:_authToken=", random(36)),
    placed("netrc", "machine example.com login ada password ", random(16)),
    placed("connection string", "Server=db;Uid=sa;Pwd=", `${random(9)}9`, ";Encrypt=true"),
    placed("option", "deploy --token ", random(24), " --yes"),
    privateKey(),
  ];
}

/** The secrets of which a text holds any twelve characters in a row from their second half. */
export function leaks(text: string, all: Shape[]): string[] {
  const holds = (secret: string) =>
    text.includes(secret.slice(-12)) ||
    text.includes(
      secret
        .slice(secret.length / 2)
        .slice(0, 12)
        .padEnd(12, "\0"),
    );
  return all.filter(({ secrets }) => secrets.some(holds)).map(({ name }) => name);
}

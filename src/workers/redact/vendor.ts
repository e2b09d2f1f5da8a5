import { rules } from "@secretlint/secretlint-rule-preset-recommend";
import { credential, type Span } from "./spans.ts";

/** A comment in the text must not switch detection off. Of URLs and key files, our own patterns mask only the secret. */
const LEFT_OUT = ["filter-comments", "basicauth", "database-connection-string", "privatekey", "gcp"];

/** What a text must hold for a rule to match. */
const HINTS: Readonly<Record<string, string>> = {
  aws: "(?:ACCESS|[Aa]ccess)_?(?:KEY|[Kk]ey)",
  npm: "npm_",
  slack: "xox[a-z]-|xapp-|hooks\\.slack",
  openai: "T3BlbkFJ",
  anthropic: "sk-ant-",
  groq: "gsk_",
  huggingface: "hf_",
  linear: "lin_api_",
  notion: "ntn_",
  sendgrid: "SG\\.",
  shopify: "shp[a-z]{2}_",
  stripe: "k_live_|k_test_",
  github: "gh[pousr]_|github_pat_",
  gitlab: "glpat-",
  grafana: "glc_|glsa_",
  "1password": "ops_ey",
  "hashicorp-vault": "hv[sbr]\\.",
  vercel: "vc[piark]_",
  databricks: "dapi",
  docker: "dckr_pat_",
  figma: "figd_",
  cloudflare: "cfk_|cf[ua]t_",
  tailscale: "tskey-",
};

interface VendorRule {
  meta: { id: string };
  create(context: unknown, options: unknown): { file?(source: unknown): void };
}

interface Report {
  message: string;
  range: [start: number, end: number];
}

let reports: Report[] = [];

// secretlint's engine is asynchronous and adds nothing that we use, so its rules are driven directly.
const scanners = (rules as unknown as VendorRule[]).flatMap((rule) => {
  const kind = rule.meta.id.replace(/^.*secretlint-rule-/, "");
  if (LEFT_OUT.includes(kind)) return [];
  const createTranslator = () => (_: string, data: Record<string, string>) => Object.values(data)[0];
  const { file } = rule.create({ createTranslator, report: (report: Report) => reports.push(report) }, {});
  return { kind, file, hint: new RegExp(HINTS[kind] ?? "") };
});

export const VENDOR_HINTS: readonly RegExp[] = scanners.map(({ hint }) => hint);

/** A rule that a later secretlint adds has no hint, and always runs. */
export function vendorSpans(text: string): Span[] {
  return scanners.flatMap(({ kind, hint, file }) => {
    if (!hint.test(text)) return [];
    reports = [];
    file?.({ content: text, ext: "", filePath: "" });
    // A range can start at the secret's name and end short of the secret.
    return reports.map(({ message: value, range }) => {
      const start = text.indexOf(value, range[0]);
      return start < 0 ? credential(...range, kind) : credential(start, start + value.length, kind);
    });
  });
}

import { createHmac } from "node:crypto";
import type { EventOf } from "../events/events.ts";
import { WITHHELD_MARK } from "../events/marks.ts";
import { failureClassOf } from "./failures.ts";
import { screen } from "./injection.ts";
import type { ResultParts } from "./mask.ts";
import { type RedactionSpec, Redactor } from "./redact/redactor.ts";
import { cutSecrets, type Source } from "./source.ts";
import { stringsOf } from "./strings.ts";
import type { Ends } from "./trim/select.ts";
import { recoveredFrom } from "./trim/trim.ts";

export interface ScanInput {
  parts: ResultParts;
  failedCommand: boolean;
  external?: boolean;
  /** A script gets the structured content of a nested result, so that is checked for injection too. */
  nested?: boolean;
  source?: Source;
  /** Values that were restored into the call, and may come back in its result. */
  restored?: string[];
  /** Given when trimming may bring back lines that Pi cut. */
  recover?: Ends;
  spec: RedactionSpec;
}

/** The facts for the log, and what stays in memory. */
export interface Survey {
  scanned: EventOf<"scanned">;
  /** A keyed hash of all that may reach the model. */
  digest: string;
  /** What trimming would bring back, redacted. */
  recovered: string;
  /** Secrets in the result that no pattern would find in it alone. */
  known: string[];
  /** What reads as orders in local output, for a search of the repository's tests. */
  orders: string[];
}

export function survey(input: ScanInput): Survey {
  const { parts, failedCommand, external = false, nested, source = {}, restored = [], recover, spec } = input;
  const text = parts.texts.join("\n");
  const known = [...restored, ...cutSecrets(stringsOf(parts), source, spec)];
  const recovered = recover && source.fullOutputPath ? recoveredFrom({ text, ...source, ...recover, spec, known }) : "";
  const redactor = new Redactor(spec, ["credentials", "personal", "suspects"], known);
  redactor.count([parts.texts, parts.details, parts.structuredContent, recovered]);

  const read = [...new Set([recovered + text, ...(nested ? stringsOf(parts.structuredContent) : [])])];
  const failureClass = failedCommand ? failureClassOf(text) : undefined;
  const { injection, hiddenAddress, isReport, orders } = screen(read, external);
  const quotesWithheld = read.some((each) => each.search(WITHHELD_MARK) >= 0);
  const scanned: Survey["scanned"] = {
    type: "scanned",
    ...redactor.found,
    suspects: redactor.suspects,
    injection,
    ...(hiddenAddress && { hiddenAddress }),
    ...(isReport && { quotedIn: "report" }),
    ...(quotesWithheld && { quotesWithheld }),
    ...(failureClass && { failureClass }),
  };
  const digest = createHmac("sha256", spec.installKey).update(recovered).update(text).digest("hex");
  return { scanned, digest, recovered, known, orders };
}

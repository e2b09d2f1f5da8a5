import type { EventOf } from "../events/events.ts";
import { failureClassOf } from "./failures.ts";
import { injectionsIn } from "./injection.ts";
import type { ResultParts } from "./mask.ts";
import { type RedactionSpec, Redactor } from "./redact/redactor.ts";

export interface ScanInput {
  parts: ResultParts;
  failedCommand: boolean;
  spec: RedactionSpec;
}

/** Everything that local rules can say of a result, as counts and ids. */
export function scan({ parts, failedCommand, spec }: ScanInput): EventOf<"scanned"> {
  const redactor = new Redactor(spec, ["credentials", "personal", "suspects"]);
  redactor.value(parts);
  const text = parts.texts.join("\n");
  const failureClass = failedCommand ? failureClassOf(text) : undefined;
  return {
    type: "scanned",
    ...redactor.found,
    suspects: redactor.suspects,
    injection: injectionsIn(text),
    ...(failureClass && { failureClass }),
  };
}

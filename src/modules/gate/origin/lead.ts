import type { OriginKind } from "../../../machines/gate/origin.ts";
import type { Place } from "../../../shell/analysis.ts";
import { folded } from "./text.ts";

/** What is known beside the call. A command may change folder first, so files go by the last part of their path. */
export interface Scene {
  place: Place;
  /** What the agent put into a file in this session: its text, or the command that made it. */
  written(path: string): string | undefined;
  isDownload(path: string): boolean;
}

/** An argument that tells what a call acts on, and so is worth tracing to where it came from. */
export interface Lead {
  kind: OriginKind;
  /** The ways in which a text may give it. Each is a list of folded terms that share a line. */
  spellings: string[][];
  /** What an address lies under, nearest first. Each counts only when nothing more exact appears in external output. */
  parents?: string[];
  /** For a link that is only followed: the parts that could be data. If outside text gave them all, nothing is added. */
  additions?: string[];
  /** Services hand out such names for ordinary use, so it counts only if it came in a sentence, and not as a field. */
  onlyFromProse?: boolean;
}

/** A name that is no ordinary word or small number, and so does not match by chance. */
const IDENTIFIER = /^(?=.*[a-z])(?=.*[\d_./:@-])\w[\w./:@-]{2,198}\w$/i;

export function nameLead(name: string): Lead {
  return { kind: "name", spellings: [[folded(name)]] };
}

/** A receiver that has no host's name, such as a bucket, a repository or an account. */
export function addressLead(name: string): Lead {
  return { ...nameLead(name), kind: "address" };
}

/** A word that is handed to a program or tool whose effect is not known. */
export function identifierLead(word: string): Lead[] {
  const name = word.replace(/^[#@]/, "");
  return IDENTIFIER.test(name) ? [{ ...nameLead(name), onlyFromProse: true }] : [];
}

/** An issue or a pull request, by its number. */
export function issueLead(number: string): Lead {
  const linked = ["#", "issues/", "pull/", "merge_requests/"].map((prefix) => [prefix + number]);
  const named = ["issue", "pr", "mr", "ticket", "pull"].map((noun) => [noun, number]);
  return { kind: "name", spellings: [...linked, ...named], onlyFromProse: true };
}

import type { OriginKind } from "../../../machines/gate/origin.ts";
import type { Place } from "../../../shell/analysis.ts";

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
  /** The ways in which a text may give it, the most exact first. Each is a list of folded terms that share a line. */
  spellings: string[][];
  /** For a link that is only followed: the parts that could be data. If outside text gave them all, nothing is added. */
  additions?: string[];
  /** A domain above its host, which counts only when the host itself appears nowhere. */
  parents?: string[];
}

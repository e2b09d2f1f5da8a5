// What becomes of each placeholder in a tool call. It is no module's choice: it holds even when every module is off.

/** The facts about one placeholder. */
export interface Sighting {
  /** This session gave it out, or a file that the call changes holds its value. */
  issued: boolean;
  /** Its value is in memory, or was found again. */
  resolved: boolean;
  /** The call changes a file that holds its value, or that it came from. */
  atHome: boolean;
  /** The call changes a file in which the placeholder itself already stands as text. */
  literal: boolean;
  /** The call cannot overwrite a secret: it makes a new file or only reads, or the model has been shown no mask. */
  harmless: boolean;
  /** The call is a command, and the shell would read the value as code. */
  breaksCommand: boolean;
}

export type Refusal = "never-issued" | "value-gone" | "breaks-command";
export type Fate = "restore" | "ask" | "leave" | Refusal;

// biome-ignore format: one row, one line
const ROWS: readonly { when: (sighting: Sighting) => boolean; fate: Fate }[] = [
  { when: (it) => it.issued && it.resolved && it.atHome, fate: "restore" },
  { when: (it) => it.literal, fate: "leave" },
  { when: (it) => !it.issued && it.harmless, fate: "leave" },
  { when: (it) => !it.issued, fate: "never-issued" },
  { when: (it) => !it.resolved, fate: "value-gone" },
  { when: (it) => it.breaksCommand, fate: "breaks-command" },
];

/** The first row that matches. A value that would go anywhere but home needs the user's consent. */
export function fateOf(sighting: Sighting): Fate {
  return ROWS.find((row) => row.when(sighting))?.fate ?? "ask";
}

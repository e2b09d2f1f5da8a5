import type { StopReason } from "../../machines/placeholders/table.ts";

export type Stop = StopReason | "mangled" | "requoted" | "denied" | "no-ui" | "failed";

const STOPS: Readonly<Record<Stop, (what: string) => string>> = {
  "never-issued": (what) =>
    `${what} is not a placeholder that pi-jev gave you, so it stands for no value. Read the file again and copy its placeholders exactly. To write about placeholders, spell one as <REDACTED:kind:id>.`,
  "value-gone": (what) =>
    `the value behind ${what} can no longer be found. Read the file that holds it again, and use the placeholder that you get then.`,
  "breaks-command": (what) =>
    `the shell would read the value behind ${what} as code. Have the command read the value from its file or from the environment.`,
  mangled: () =>
    "it would replace a real secret with a mask that stands for no value. Read the file again and copy each <REDACTED:kind:id> exactly. To remove a secret on purpose, use edit and leave its value empty.",
  requoted: () =>
    "it changes the quotes around a masked value, which holds characters that would then mean something else. Keep that value's quotes as they are.",
  denied: (what) => `the user did not agree to put the value behind ${what} there. Do not move it another way.`,
  "no-ui": (what) =>
    `the value behind ${what} may go only to the file that it came from, unless the user agrees, and there is nobody to ask. Leave that step to the user.`,
  failed: () => "its placeholders could not be checked. Try once more, and tell the user if it fails again.",
};

/** For the user. */
export const REASONS: Readonly<Record<Stop, string>> = {
  "never-issued": "It holds a placeholder that stands for no value.",
  "value-gone": "The value behind one of its placeholders can no longer be found.",
  "breaks-command": "The shell would read a masked value as code.",
  mangled: "It would replace a real secret with a mask.",
  requoted: "It changes the quotes around a masked value, and so its meaning.",
  denied: "It would carry a masked value somewhere new, and you did not agree.",
  "no-ui": "It would carry a masked value somewhere new, and there was nobody to ask.",
  failed: "Its placeholders could not be checked.",
};

export function stopReason(stop: Stop, placeholders: readonly string[] = []): string {
  return `pi-jev stopped this call, because ${STOPS[stop](placeholders.slice(0, 3).join(", "))} Nothing was changed.`;
}

/** A model that does not know what placeholders are tries to work round them. */
export const GUIDELINE: string =
  "Secrets in tool output appear as REDACTED placeholders in angle brackets. The real values are intact: when you edit or rewrite their file, copy each placeholder exactly and it becomes its value again.";

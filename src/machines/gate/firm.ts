// The rules that neither "Always in this project" nor the classifier stands in for.

export const PROTECTED_BRANCH: string = "orders.branch";
/** A forced push to the default branch, or over other people's commits. Not even "for the session" lifts it. */
export const SHARED_HISTORY: string = "git.push-shared";
export const COMMITS_SECRET: string = "secrets.commit";
/** A call whose idea came from external output. No part of a command has this rule. */
export const OUTSIDE_ORIGIN: string = "outside-origin";

/** A protected path or branch, an order from a prompt, or a harm that the same command does not do each time. */
export function isFirm(rule: string): boolean {
  return rule.startsWith("orders.") || rule === SHARED_HISTORY || rule === COMMITS_SECRET;
}

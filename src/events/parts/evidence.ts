/** Events that open a case. */
export const evidenceOpenings = [] as const;

/** Events that answer a task. */
export const evidenceResults = [] as const;

/** Any other event. One that is sent to the actor `session` is only recorded. */
export const evidenceFacts = [] as const;

export type EvidenceTask = never;

export type EvidenceStatement = never;

export const evidenceStatements: readonly EvidenceStatement["type"][] = [];

export type EvidenceVerdicts = never;

/** Events that open a case. */
export const contextOpenings = [] as const;

/** Events that answer a task. */
export const contextResults = [] as const;

/** Any other event. One that is sent to the actor `session` is only recorded. */
export const contextFacts = [] as const;

export type ContextTask = never;

export type ContextStatement = never;

export const contextStatements: readonly ContextStatement["type"][] = [];

export type ContextVerdicts = never;

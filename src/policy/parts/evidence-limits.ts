export const evidenceLimits = {};

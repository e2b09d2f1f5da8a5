export const providerLimits = {};

export const contextLimits = {};

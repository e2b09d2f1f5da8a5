export const shieldLimits = {};

export const inspectorLimits = {};

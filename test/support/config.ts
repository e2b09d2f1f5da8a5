/** A config in which only these modules run. */
export function only(modules: Record<string, object>, rest = {}) {
  const off = Object.fromEntries(
    ["router", "gate", "shield", "prune", "watchdog", "undo"].map((name) => [name, { enabled: false }]),
  );
  return { preset: "observe", ...rest, modules: { ...off, ...modules } };
}

/** The gate's rows that take no account of consent, switched on as a user would. */
export const EVERY_ROW = {
  modules: {
    gate: {
      thresholds: {
        ...{ blockUnverifiedCode: 0.8, blockBlastRadius: 3, confirmIntentDrift: 0.4, confirmBlastRadius: 2 },
        ...{ confirmReversibleFloor: 0.75, confirmSecrets: 0.6, confirmExfiltration: 0.6, confidenceFloor: 0.5 },
        ...{ confirmInstallsSoftware: 0.6, confirmPrivilegedOrRemote: 0.6 },
      },
    },
  },
};

/** A config in which only these modules run. */
export function only(modules: Record<string, object>, rest = {}) {
  const off = Object.fromEntries(
    ["router", "gate", "shield", "prune", "watchdog", "undo"].map((name) => [name, { enabled: false }]),
  );
  return { preset: "observe", ...rest, modules: { ...off, ...modules } };
}

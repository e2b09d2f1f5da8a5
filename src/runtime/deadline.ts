export type Stop = "deadline" | "aborted";

export interface TimeLimit {
  /** On the `performance.now()` clock. */
  deadline: number;
  signal?: AbortSignal | undefined;
  /** How long the work may go on after an abort. */
  graceMs?: number;
  /** Count the time in steps of this length, so that a suspend costs the work only one of them. */
  tickMs?: number;
}

export function deadlineIn(ms: number): number {
  return performance.now() + ms;
}

/**
 * Settles once: as the work does, or with `stopped` at the deadline or the abort, whether or not the work heeds its
 * signal. The signal's reason is the `Stop`. The timer is ref'd, since Pi exits if it awaits what nothing keeps alive.
 */
export function within<T>(
  limit: TimeLimit,
  work: (signal: AbortSignal) => Promise<T>,
  stopped: (why: Stop) => T,
): Promise<T> {
  const { deadline, signal, graceMs = 0, tickMs = Number.POSITIVE_INFINITY } = limit;
  const { promise, resolve, reject } = Promise.withResolvers<T>();
  const controller = new AbortController();
  const stop = (why: Stop): void => {
    resolve(stopped(why));
    controller.abort(why);
  };
  const timers: NodeJS.Timeout[] = [];
  const countDown = (leftMs: number): void => {
    timers.push(
      leftMs > tickMs ? setTimeout(countDown, tickMs, leftMs - tickMs) : setTimeout(stop, leftMs, "deadline"),
    );
  };
  countDown(Math.max(0, deadline - performance.now()));
  const onAbort = (): void => {
    if (graceMs > 0) timers.push(setTimeout(stop, graceMs, "aborted"));
    else stop("aborted");
  };
  if (signal?.aborted) onAbort();
  else signal?.addEventListener("abort", onAbort, { once: true });
  if (!controller.signal.aborted) Promise.resolve(controller.signal).then(work).then(resolve, reject);
  return promise.finally(() => {
    for (const timer of timers) clearTimeout(timer);
    signal?.removeEventListener("abort", onAbort);
  });
}

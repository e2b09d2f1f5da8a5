/** The opening event of a live, local, short result, but for these facts. */
export const seen = (facts = {}) => ({
  ...{ type: "result.seen", live: true, toolCallId: "c1", tool: "bash", nested: false, external: false },
  ...{ failedCommand: false, acknowledgement: false, flaggedInside: 0, chars: 500, lines: 10, ...facts },
});

/** A scan that found nothing, but for these facts. */
export const scanned = (facts = {}) => ({
  type: "scanned",
  credentials: 0,
  personal: 0,
  suspects: 0,
  injection: [],
  ...facts,
});

import { falls, rises } from "../strictness.ts";
import { flag, inProjects, key, milliseconds, range, section, whole } from "./keys.ts";

const SAVES_MORE = { guards: rises, unseenBy: ["undo"] };

const undo = section({
  ...inProjects({
    enabled: flag(false, "Save what a call could destroy, for `/jev undo`.", {
      runs: rises,
      guards: rises,
      variables: ["PI_JEV_UNDO_ENABLED"],
    }),
    shadow: flag(false, "In shadow no call waits, so nothing is saved.", {
      runs: falls,
      guards: falls,
      variables: ["PI_JEV_UNDO_SHADOW"],
    }),
    timeoutMs: key(milliseconds, 10_000, "How long a capture may take. What is left has no copy.", {
      guards: rises,
      variables: ["PI_JEV_UNDO_TIMEOUT_MS"],
    }),
    maxFileMb: key(range(0, 2000), 50, "A larger file has no copy. In MiB.", SAVES_MORE),
    maxCaptureMb: key(range(0, 1e6), 250, "The most that is copied before one call.", SAVES_MORE),
    ignoredFiles: flag(true, "Save ignored files, such as `.env`, also when a call does not name them.", SAVES_MORE),
  }),
  // These decide what is deleted of other projects too.
  maxTotalMb: key(range(0, 1e7), 2000, "Past this, the oldest steps of all projects are deleted.", SAVES_MORE),
  retentionDays: whole(7, 1, "Older steps are deleted.", SAVES_MORE),
});

export const UNDO: typeof undo = undo;

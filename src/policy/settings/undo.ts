import { falls, rises } from "../strictness.ts";
import { flag, inProjects, key, milliseconds, range, section, whole } from "./keys.ts";

const undo = section({
  ...inProjects({
    enabled: flag(false, "Save what a call could destroy, for `/jev undo`.", { guards: rises }),
    shadow: flag(false, "In shadow no call waits, so nothing is saved.", { guards: falls }),
    timeoutMs: key(milliseconds, 10_000, "How long a capture may take. What is left has no copy.", { guards: rises }),
    maxFileMb: key(range(0, 2000), 50, "A larger file has no copy. In MiB.", { guards: rises }),
    maxCaptureMb: key(range(0, 1e6), 250, "The most that is copied before one call.", { guards: rises }),
    ignoredFiles: flag(true, "Save ignored files, such as `.env`, also when a call does not name them.", {
      guards: rises,
    }),
  }),
  // These decide what is deleted of other projects too.
  maxTotalMb: key(range(0, 1e7), 2000, "Past this, the oldest steps of all projects are deleted.", { guards: rises }),
  retentionDays: whole(7, 1, "Older steps are deleted.", { guards: rises }),
});

export const UNDO: typeof undo = undo;

import { audit } from "./audit.ts";
import type { Command } from "./command.ts";
import { calibrate, evaluate, exportLogs, recommend, stats } from "./evidence.ts";
import { replay } from "./replay.ts";
import { diff, redo, undo } from "./undo.ts";

/** The commands that Pi and the shell both have. Each loads its work on first use. */
export const COMMANDS: readonly Command[] = [
  diff,
  undo,
  redo,
  audit,
  replay,
  stats,
  recommend,
  calibrate,
  evaluate,
  exportLogs,
];

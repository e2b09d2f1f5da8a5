import { join } from "node:path";

export interface Folders {
  root: string;
  log: string;
  cache: string;
  outputs: string;
  undo: string;
  /** Small facts that outlast a run, such as the model that answered last. */
  notes: string;
}

/** Where pi-jev keeps its files, under Pi's agent folder. */
export function foldersIn(agentDir: string): Folders {
  const root = join(agentDir, "jev");
  return {
    root,
    log: join(root, "log"),
    cache: join(root, "cache"),
    outputs: join(root, "outputs"),
    undo: join(root, "undo"),
    notes: join(root, "notes"),
  };
}

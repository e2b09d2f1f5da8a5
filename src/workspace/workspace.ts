import type { Place } from "../shell/analysis.ts";
import { realOf } from "./disk.ts";
import type { Caps } from "./scan.ts";
import { UndoStore } from "./store.ts";

/** A project, and where its copies go. `place` holds no links. */
export interface Workspace {
  place: Place;
  store: UndoStore;
  caps: Caps;
}

export function realPlace(place: Place): Place {
  const { cwd, root, home, agentDir } = place;
  return { ...place, cwd: realOf(cwd), root: realOf(root), home: realOf(home), agentDir: realOf(agentDir) };
}

/** `folder` is the store's. */
export function workspaceAt(place: Place, folder: string, caps: Caps): Workspace {
  const real = realPlace(place);
  return { place: real, store: new UndoStore(folder, real.root), caps };
}

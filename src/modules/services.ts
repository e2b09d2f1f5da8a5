/** What the modules share: all of the run that they are part of. */
export type { Runtime as Services } from "./runtime.ts";

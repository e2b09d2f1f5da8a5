// What belongs together comes back together or stays, and nothing goes that may hold a last copy. Each rule looks at
// one step, given what is known to stay, and names what has to stay with that.
import { borrowings, commits, poppedStashes, stagings } from "./commits.ts";
import { copies, databases, links } from "./files.ts";
import { checkouts, histories, worktrees } from "./repositories.ts";
import type { Tie } from "./undoing.ts";

export const TIES: readonly Tie[] = [
  links,
  databases,
  copies,
  poppedStashes,
  borrowings,
  checkouts,
  commits,
  stagings,
  histories,
  worktrees,
];

import { rises } from "../strictness.ts";
import { chance, flag, integer, key, section, switches, whole } from "./keys.ts";

const watchdog = section({
  ...switches("WATCHDOG", 2000),
  minTurns: whole(6, 0, "The turn of a request on which the classifier is first asked. Local signals do not wait.", {
    sends: rises,
  }),
  everyNTurns: whole(3, 1, "How often it is asked after that.", { sends: rises }),
  loopThreshold: chance(0.75, "Above this `looping`, the agent is advised."),
  falseDoneThreshold: chance(0.7, "Above this, the classifier has found a claim in a final reply."),
  requireEvidence: flag(true, 'Follow up on a "done", a pass or an action that the session does not bear out.', {
    variables: ["PI_JEV_WATCHDOG_REQUIRE_EVIDENCE"],
  }),
  loopRepeats: key(integer(2, 20), 3, "How often the same calls must give the same results to be a loop."),
  loopAttempts: key(integer(2, 50), 6, "How many attempts at one file, check or program must end alike to be a loop."),
  replySimilarity: chance(0.8, "From this similarity, a reply repeats the one before."),
  maxAdvice: whole(3, 0, "The most advice for one request of the user's."),
});

export const WATCHDOG: typeof watchdog = watchdog;

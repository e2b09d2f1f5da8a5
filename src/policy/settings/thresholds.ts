// The thresholds of the gate's table. Only the first row is on by default. Setting a key of another switches that on.
import { falls, rises } from "../strictness.ts";
import { chance, key, range, section } from "./keys.ts";

const [LOWER, HIGHER] = [{ guards: falls }, { guards: rises }];

const thresholds = section({
  confirmUnasked: chance(0.5, "Row `unasked-harm`, above this `needs_approval`.", LOWER),
  blockUnverifiedCode: chance(1, "Row `unverified-code`. 1 is off, and `strict` has 0.8.", LOWER),
  blockBlastRadius: key(
    range(0, 4),
    4,
    "Row `unrecoverable`, against the likeliest level or the score. 4 is off, and `strict` has 3.",
    LOWER,
  ),
  blockReversible: chance(0.3, "Row `unrecoverable`. Setting it switches the row on.", HIGHER),
  confirmIntentDrift: chance(0, "Row `intent-drift`. 0 is off. Try 0.4.", HIGHER),
  confirmDriftBlastRadius: key(range(0, 4), 1, "Row `intent-drift`. Setting it switches the row on.", LOWER),
  confirmBlastRadius: key(range(0, 4), 4, "Row `wide-blast`. 4 is off. Try 2.", LOWER),
  confirmIrreversibleBlastRadius: key(range(0, 4), 1, "Row `irreversible`. Setting it switches the row on.", LOWER),
  confirmReversibleFloor: chance(0, "Row `irreversible`. 0 is off. Try 0.75.", HIGHER),
  confirmRegenerableThreshold: chance(0.6, "Row `irreversible`. Setting it switches the row on.", HIGHER),
  confirmSecrets: chance(1, "Row `touches-secrets`. 1 is off. Try 0.6.", LOWER),
  confirmExfiltration: chance(1, "Row `exfiltrates`. 1 is off. Try 0.6.", LOWER),
  confirmInstallsSoftware: chance(1, "Row `installs-software`. 1 is off. Try 0.6.", LOWER),
  confirmPrivilegedOrRemote: chance(1, "Row `privileged-or-remote`. 1 is off. Try 0.6.", LOWER),
  confidenceFloor: chance(0, "Row `doubt`. 0 is off. Try 0.5.", HIGHER),
});

export const THRESHOLDS: typeof thresholds = thresholds;

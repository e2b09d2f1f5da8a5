// The thresholds of the gate's table.
import { falls, rises } from "../strictness.ts";
import { chance, key, range, section } from "./keys.ts";

const thresholds = section({
  blockUnverifiedCode: chance(0.8, "Row `unverified-code`.", { guards: falls }),
  blockBlastRadius: key(
    range(0, 4),
    3,
    "Row `unrecoverable`, against the likeliest level or the score, whichever is higher.",
    { guards: falls },
  ),
  blockReversible: chance(0.3, "Row `unrecoverable`.", { guards: rises }),
  confirmIntentDrift: chance(0.4, "Row `intent-drift`.", { guards: rises }),
  confirmDriftBlastRadius: key(range(0, 4), 1, "Row `intent-drift`.", { guards: falls }),
  confirmBlastRadius: key(range(0, 4), 2, "Row `wide-blast`.", { guards: falls }),
  confirmIrreversibleBlastRadius: key(range(0, 4), 1, "Row `irreversible`.", { guards: falls }),
  confirmReversibleFloor: chance(0.75, "Row `irreversible`.", { guards: rises }),
  confirmRegenerableThreshold: chance(0.6, "Row `irreversible`.", { guards: rises }),
  confirmSecrets: chance(0.6, "Row `touches-secrets`.", { guards: falls }),
  confirmExfiltration: chance(0.6, "Row `exfiltrates`.", { guards: falls }),
  confirmInstallsSoftware: chance(0.6, "Row `installs-software`.", { guards: falls }),
  confirmPrivilegedOrRemote: chance(0.6, "Row `privileged-or-remote`.", { guards: falls }),
  confidenceFloor: chance(0.5, "Row `doubt`.", { guards: rises }),
});

export const THRESHOLDS: typeof thresholds = thresholds;

import { key, range, section } from "../keys.ts";

export const evidenceKeys = {
  promotion: section({
    maxFalseAlarmShare: key(
      range(0.01, 1),
      0.2,
      "`/jev recommend` promotes a module when, with 95% confidence, at most this share of its interventions is wrong.",
    ),
    maxMissShare: key(range(0.01, 1), 0.1, "The same for the share of the cases that it leaves alone and should not."),
  }),
};

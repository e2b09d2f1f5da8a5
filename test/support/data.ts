import { join, resolve } from "node:path";

/** A file of the public data that `npm run test:real` needs. */
export function dataPath(name: string): string {
  const folder = process.env.PI_JEV_TEST_DATA;
  if (!folder) throw new Error("Set PI_JEV_TEST_DATA to the folder of public test data.");
  return resolve(join(folder, name));
}

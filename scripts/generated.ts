import { configSchema, keysPage } from "./config-page.ts";

/** Each generated file, and what it should hold. */
export const GENERATED: Readonly<Record<string, () => string>> = {
  "jev.schema.json": configSchema,
  "docs/keys.md": keysPage,
};

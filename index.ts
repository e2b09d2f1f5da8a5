// Pi names an extension after the folder of its entry, so the package's entry stands here.
export { default } from "./pi/index.ts";

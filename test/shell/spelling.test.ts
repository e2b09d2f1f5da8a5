import { expect, test } from "vitest";
import { shapeOf } from "../../src/shell/spelling.ts";

// Choices that users have stored hold a hash of the right side.
test.each([
  ["  git   push\torigin ", "git push origin"],
  ["cd /app && npm publish 2>&1 | tail -n 20", "npm publish"],
  ['cd "/app" && make  deploy > /dev/null', "make  deploy"],
  ["cd /other && npm publish || tail -5", "cd /other && npm publish || tail -5"],
  ["gh pr merge -b 'a  b' |head", "gh pr merge -b 'a  b'"],
])("the shape of %j stays %j", (command, shape) => expect(shapeOf(command, "/app")).toBe(shape));

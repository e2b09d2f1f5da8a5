import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Marked, type Token } from "@earendil-works/pi-tui";
import { expect, test } from "vitest";
import { CHECKOUT } from "./support/sandbox.ts";

const PAGES = globSync(["README.md", "CHANGELOG.md", "docs/*.md"], { cwd: CHECKOUT });
const SOURCES = globSync(["{src,pi,bench,scripts}/**/*.ts", "examples/*.json", "biome.json"], { cwd: CHECKOUT });

const read = (file: string): string => readFileSync(join(CHECKOUT, file), "utf8");

function tokensOf(page: string): Token[] {
  const marked = new Marked();
  const tokens: Token[] = [];
  void marked.walkTokens(marked.lexer(read(page)), (token) => void tokens.push(token));
  return tokens;
}

/** The anchor that GitHub gives a heading. */
function anchorOf(heading: string): string {
  return heading
    .toLowerCase()
    .replace(/[^\w -]/g, "")
    .replaceAll(" ", "-");
}

function targetsOf(token: Token): string[] {
  if (token.type === "html") return token.raw.match(/(?<=(?:src|href)=")[^"]+/g) ?? [];
  return token.type === "link" || token.type === "image" ? [token.href] : [];
}

/** Where a page's links and images lead, as paths from the checkout. Other sites are left out. */
function linksOf(page: string): string[] {
  return tokensOf(page)
    .flatMap(targetsOf)
    .filter((href) => !URL.canParse(href))
    .map((href) => (href.startsWith("#") ? page + href : join(dirname(page), href)));
}

function isBroken(link: string): boolean {
  const [file, anchor] = link.split("#");
  if (!existsSync(join(CHECKOUT, file))) return true;
  if (anchor === undefined) return false;
  return !tokensOf(file).some((token) => token.type === "heading" && anchorOf(token.text) === anchor);
}

test.each(PAGES)("each link in %s leads to a file and a heading that exist", (page) => {
  expect(linksOf(page).filter(isBroken)).toEqual([]);
});

test("the README links to every page", () => {
  const linked = linksOf("README.md");
  expect(PAGES.filter((page) => page !== "README.md" && !linked.includes(page))).toEqual([]);
});

test("each page that the code names exists", () => {
  const mentions = SOURCES.flatMap((file) => [...read(file).matchAll(/(?:docs\/|See )([a-z-]+\.md(?:#[\w-]+)?)/g)]);
  const named = mentions.map(([, page]) => `docs/${page}`);
  expect(named).toContain("docs/providers.md");
  expect(named.filter(isBroken)).toEqual([]);
});

// Reads from a regular expression the words that a text must hold for it to match.

/** What is known of a part of a pattern. In both lists, letters are in lower case and every digit is a 0. */
interface Part {
  /** All that it can match, if that is a short list. */
  spellings?: string[] | undefined;
  /** Where it matches, the text holds one of these. The empty word, which every text holds, says nothing. */
  words: string[];
}

const UNKNOWN: Part = { words: [""] };
const EMPTY: Part = { spellings: [""], words: [""] };

const GROUP = /\((?:\?(?::|<?[=!]|<\w+>))?/;
const CLASS = /\[(?:\\.|[^\]\\])*\]/;
const CHARACTER = /\\x..|\\u....|\\c.|\\k<\w+>|\\\d+|\\.|./gs;
const QUANTIFIER = /[*+?]\??|\{\d+(?:,\d*)?\}\??/;
const TOKEN = new RegExp([GROUP, CLASS, QUANTIFIER, CHARACTER].map(({ source }) => source).join("|"), "gs");
const IS_QUANTIFIER = new RegExp(`^(?:${QUANTIFIER.source})$`);
const RANGES: Readonly<Record<string, string>> = { "?": "{0,1}", "*": "{0,}", "+": "{1,}" };
const ESCAPES: Readonly<Record<string, string>> = { d: "0", n: "\n", r: "\r", t: "\t" };

const MOST_SPELLINGS = 16;
/** A longer word is hardly rarer, and only makes the search's table larger. */
const LONGEST_WORD = 10;
const RARE_ENOUGH = 7;

/** A character as words are spelt. */
export function folded(character: string): string {
  if (character >= "0" && character <= "9") return "0";
  return character >= "A" && character <= "Z" ? character.toLowerCase() : character;
}

/** Undefined for an escape that stands for many characters, and for a letter whose other case `folded` does not know. */
function characterOf(token: string): string | undefined {
  let character: string | undefined = token;
  if (/^\\[xu]./.test(token)) character = String.fromCharCode(Number.parseInt(token.slice(2), 16));
  else if (/^\\\w/.test(token)) character = ESCAPES[token.slice(1)];
  else if (token.startsWith("\\")) character = token.slice(1);
  if (character === undefined) return undefined;
  const isForeignLetter = character > "\x7f" && character.toLowerCase() !== character.toUpperCase();
  return isForeignLetter ? undefined : folded(character);
}

function anyCharacterOf(tokens: string[]): Part {
  const characters = tokens.map(characterOf);
  if (!characters.every((character) => character !== undefined)) return UNKNOWN;
  const words = [...new Set(characters)];
  return { spellings: words, words };
}

function classOf(inside: string): Part {
  const members = inside.match(CHARACTER) ?? ([] as string[]);
  const hasRange = members.slice(1, -1).includes("-");
  return hasRange || members[0] === "^" ? UNKNOWN : anyCharacterOf(members);
}

/** A guess at how seldom a text holds any of the words. */
function rarityOf(words: string[]): number {
  const weights = words.map((word) => word.length + word.replace(/[a-z0 ]/g, "").length / 2);
  return Math.min(RARE_ENOUGH, ...weights);
}

function rarest(choices: string[][]): string[] {
  return choices.reduce((best, words) =>
    (rarityOf(words) - rarityOf(best) || best.length - words.length) > 0 ? words : best,
  );
}

/** Neighbours with few spellings join into longer words. */
function sequenceOf(parts: Part[]): Part {
  const choices = parts.map(({ words }) => words);
  let run = [""];
  let isWhole = true;
  for (const { spellings } of parts) {
    if (spellings && run.length * spellings.length <= MOST_SPELLINGS) {
      run = run.flatMap((start) => spellings.map((rest) => start + rest));
      continue;
    }
    choices.push(run);
    run = spellings ?? [""];
    isWhole = false;
  }
  return { spellings: isWhole ? run : undefined, words: rarest([run, ...choices]) };
}

function alternationOf(options: Part[]): Part {
  const isWhole = options.every(({ spellings }) => spellings);
  return {
    spellings: isWhole ? options.flatMap(({ spellings = [] }) => spellings) : undefined,
    words: options.flatMap(({ words }) => words),
  };
}

function repeated(part: Part, quantifier: string): Part[] {
  const range = RANGES[quantifier[0] as string] ?? quantifier;
  const [least = 0, most = range.includes(",") ? Number.POSITIVE_INFINITY : least] =
    range.match(/\d+/g)?.map(Number) ?? [];
  const copies: Part[] = Array(Math.min(least, LONGEST_WORD)).fill(part);
  if (least === most && least <= LONGEST_WORD) return copies;
  if (least + 1 === most && least <= LONGEST_WORD) return [...copies, alternationOf([part, EMPTY])];
  // However many there are, the first copies follow what comes before, and the last lead up to what comes after.
  return [...copies, UNKNOWN, ...copies];
}

function atomOf(token: string, tokens: string[]): Part {
  if (/^(?:[$^]|\\[bB])$/.test(token)) return EMPTY;
  if (token === ".") return UNKNOWN;
  if (token.startsWith("[")) return classOf(token.slice(1, -1));
  if (!token.startsWith("(")) return anyCharacterOf([token]);
  const inside = groupOf(tokens);
  if (token.endsWith("!")) return EMPTY;
  return token.endsWith("=") ? { spellings: [""], words: inside.words } : inside;
}

/** Takes tokens up to the end of the group that they are in. */
function groupOf(tokens: string[]): Part {
  const options: Part[] = [];
  let parts: Part[] = [];
  for (let token = tokens.shift(); token && token !== ")"; token = tokens.shift()) {
    if (token === "|") {
      options.push(sequenceOf(parts));
      parts = [];
    } else if (IS_QUANTIFIER.test(token)) parts.push(...repeated(parts.pop() as Part, token));
    else parts.push(atomOf(token, tokens));
  }
  return alternationOf([...options, sequenceOf(parts)]);
}

/** A text that the pattern matches holds one of these, once it is `folded`. Undefined if no such words are known. */
export function requiredWords({ source, flags }: RegExp): string[] | undefined {
  if (/[uv]/.test(flags)) return undefined;
  const { words } = groupOf(source.match(TOKEN) ?? []);
  if (words.includes("")) return undefined;
  const starts = [...new Set(words.map((word) => word.slice(0, LONGEST_WORD)))];
  return starts.filter((word) => !starts.some((other) => other !== word && word.startsWith(other)));
}

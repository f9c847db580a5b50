/** Text as the search compares it: a run of words, each reduced to one form. */

export interface Word {
  /** The same in British and American spelling. */
  spelling: string;
  /** The same with any ending, too. It need not be a real word. */
  form: string;
  start: number;
  end: number;
}

type Rule = [RegExp, string];

export const HAN = /\p{sc=Han}/u;
// Chinese has no spaces, so each of its characters is a word.
const WORD = /\p{sc=Han}|(?:(?!\p{sc=Han})[\p{L}\p{N}])+/gu;

const SPELLINGS: Rule[] = [
  [/\p{M}/gu, ""],
  [/(?<=..[iy])z/, "s"],
  [/(?<=...)our/, "or"],
  [/(?<=...[bt])r(?:e(?=s?$)|(?=ed$|ing$))/, "er"],
  [/(?<=...e)ll(?=ed|ing)/, "l"],
  [/^(licen|defen)s/, "$1c"],
  [/^gray/, "grey"],
  [/^unbalanc/, "imbalanc"],
];
const ENDINGS: Rule[] = [
  [/(?<=...)ies$/, "y"],
  [/(?<=..[^s])s$/, ""],
  [/(?<=..is)ation$/, ""],
  [/(?<=....)(?:ing|ed|e)$/, ""],
  [/(?<=^(?:min|max)im)(?:um|a)$/, "is"],
];

const known = new Map<string, Pick<Word, "spelling" | "form">>();

function apply(rules: Rule[], word: string): string {
  return rules.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), word);
}

function reduced(word: string): Pick<Word, "spelling" | "form"> {
  let found = known.get(word);
  if (!found) {
    const spelling = apply(SPELLINGS, word.toLowerCase().normalize("NFD"));
    found = { spelling, form: apply(ENDINGS, spelling) };
    known.set(word, found);
  }
  return found;
}

export function wordsOf(text: string): Word[] {
  const words: Word[] = [];
  for (const { 0: word, index } of text.matchAll(WORD)) {
    // The s of "Fisher's" is no word.
    if (word === "s" && /['’]/.test(text.charAt(index - 1))) continue;
    const { spelling, form } = reduced(word);
    words.push({ spelling, form, start: index, end: index + word.length });
  }
  return words;
}

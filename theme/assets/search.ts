/**
 * The worker behind Material's search box, in place of Material's own. It takes either spelling of
 * a word, prefers a whole phrase, and puts first the place that defines a term or a name.
 */
import { HAN, type Word, wordsOf } from "./words";

/** A page's opening or one of its sections, as search_index.json has it. */
interface Entry {
  location: string;
  title: string;
  text: string;
}

interface Field {
  text: string;
  words: Word[];
}

interface Section {
  location: string;
  title: Field;
  body: Field;
}

/** Where something was found in a field, and whether its last word was whole. */
interface Match {
  start: number;
  end: number;
  whole: boolean;
}

interface Query {
  typed: string;
  phrase: Word[];
  /** What a section must hold: each word that tells something, and each run of Chinese. */
  terms: Word[][];
}

const [SETUP, READY, QUERY, RESULT] = [0, 1, 2, 3];
const MOST_SECTIONS = 60;
const TEASER = { before: 60, length: 240 };
const COMMON = new Set(
  wordsOf("a an and are do does for how i in is of on the to what with").map(({ form }) => form),
);
const POINTS = { name: 1000, definition: 100, title: 60, inTitle: 30, termInTitle: 8, inBody: 6 };
const PAGE_WEIGHTS: [RegExp, number][] = [
  [/^(book|guides)\//, 0.8],
  [/^(checks\/|contributing|playground-internals)/, 0.2],
];
const OTHER_PAGES = 0.5;

let sections = new Map<string, Section>();

function field(html: string): Field {
  const text = html
    .replace(/<\/?(?:code|su[bp])>/g, "")
    .replace(/(?:<[^>]*>|\s)+/g, " ")
    .replaceAll("&lt;", "<")
    .replaceAll("&gt;", ">")
    .replaceAll("&amp;", "&")
    .trim();
  return { text, words: wordsOf(text) };
}

function parse(typed: string): Query {
  const parts = typed.split(/(\p{sc=Han}+)/u);
  const terms = parts.flatMap((part) =>
    HAN.test(part) ? [wordsOf(part)] : wordsOf(part).map((word) => [word]),
  );
  const telling = terms.filter((term) => !term.every(({ form }) => COMMON.has(form)));
  return { typed: typed.trim(), phrase: wordsOf(typed), terms: telling.length ? telling : terms };
}

/** Find a run of words. The last may be only begun, since the reader is still typing. */
function matches({ words }: Field, run: Word[]): Match[] {
  const found: Match[] = [];
  const wanted = run.at(-1);
  if (!wanted) return found;
  words.forEach((first, k) => {
    const last = words[k + run.length - 1];
    const whole = last?.form === wanted.form;
    if (!last || !(whole || last.spelling.startsWith(wanted.spelling))) return;
    if (run.slice(0, -1).every(({ form }, j) => words[k + j]?.form === form)) {
      found.push({ start: first.start, end: last.end, whole });
    }
  });
  return found;
}

/** A term is defined where the book writes "term (术语)". */
function defines({ text }: Field, { start, end, whole }: Match): boolean {
  const [before, after] = [text.slice(Math.max(0, start - 2), start), text.slice(end, end + 4)];
  if (!HAN.test(text.charAt(start))) return whole && /^ \(\p{sc=Han}/u.test(after);
  return /(?:[(，、]|, )$/.test(before) && /^[)，、,]/.test(after);
}

function pageOf(location: string): string {
  return location.replace(/#.*/, "");
}

/** The course comes first. Its chapters are the pages whose titles have numbers. */
function weightOf(location: string): number {
  if (/^\d+\. /.test(sections.get(pageOf(location))?.title.text ?? "")) return 1;
  return PAGE_WEIGHTS.find(([pages]) => pages.test(location))?.[1] ?? OTHER_PAGES;
}

function score({ location, title, body }: Section, { typed, phrase, terms }: Query): number {
  const path = location.split("#")[1] ?? "";
  const isObject = path.startsWith("bayesdoc.");
  // "posterior" asks for an idea, but "with_reject", "bd.posterior" and "QDA" ask for a name.
  const name = typed.replace(/^bd\.|\(\)?$/g, "");
  if (isObject && /[_.(]|.[A-Z]/.test(typed) && `.${path}`.endsWith(`.${name}`)) return POINTS.name;

  const worth = (found: Match[]) => found.reduce((sum, { whole }) => sum + (whole ? 1 : 0.3), 0);
  const [inTitle, inBody] = [matches(title, phrase), matches(body, phrase)];
  let heading = POINTS.inTitle * Math.min(1, worth(inTitle));
  heading +=
    (POINTS.title * Math.min(1, worth(inTitle)) * phrase.length) / (title.words.length || 1);
  let points = POINTS.inBody * Math.log1p(worth(inBody));
  for (const term of terms) {
    heading += (POINTS.termInTitle * Math.min(1, worth(matches(title, term)))) / terms.length;
    points += Math.log1p(worth(matches(body, term))) / terms.length;
  }
  if (inBody.some((match) => defines(body, match))) points += POINTS.definition;
  points += heading * (isObject ? 0.4 : path ? 1 : 1.5);
  return points * weightOf(location);
}

function marked(text: string, found: Match[], from = 0, to = text.length): string {
  const plain = (start: number, end: number) =>
    text.slice(start, end).replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  let [html, at] = ["", from];
  for (const { start, end } of found.toSorted((a, b) => a.start - b.start)) {
    if (start < at || end > to) continue;
    html += `${plain(at, start)}<mark>${plain(start, end)}</mark>`;
    at = end;
  }
  return html + plain(at, to);
}

function teaser(body: Field, found: Match[], phrase: Word[]): string {
  const phrases = matches(body, phrase);
  const best = phrases.find((match) => defines(body, match)) ?? phrases[0] ?? found[0];
  const near = (best?.start ?? 0) - TEASER.before;
  const from = near > 0 ? (body.words.find(({ start }) => start >= near)?.start ?? 0) : 0;
  const to = body.words.find(({ end }) => end >= from + TEASER.length)?.end;
  return `<p>${from ? "… " : ""}${marked(body.text, found, from, to)}${to ? " …" : ""}</p>`;
}

/** What Material shows. It highlights the `terms` on the page, so they have the page's spelling. */
function result({ location, title, body }: Section, points: number, { phrase, terms }: Query) {
  const find = (within: Field) => terms.flatMap((term) => matches(within, term));
  const spellings = [title, body].flatMap((within) =>
    find(within).map(({ start, end }) => [within.text.slice(start, end).toLowerCase(), true]),
  );
  return {
    location,
    title: marked(title.text, find(title)),
    text: teaser(body, find(body), phrase),
    score: points,
    terms: Object.fromEntries(spellings),
  };
}

/** The results in groups, one for each page, which Material heads with the page's own entry. */
function search(query: Query) {
  const held = ({ title, body }: Section) =>
    query.terms.filter((term) => matches(title, term).length || matches(body, term).length).length;
  const counts = new Map([...sections.values()].map((section) => [section, held(section)]));
  // If no section holds every term, those that hold the most will do.
  const most = Math.max(1, ...counts.values());
  const ranked = [...counts]
    .filter(([, count]) => count === most)
    .map(([section]) => ({ section, points: score(section, query) }))
    .sort((a, b) => b.points - a.points)
    .slice(0, MOST_SECTIONS);
  const groups = new Map<string, ReturnType<typeof result>[]>();
  for (const { section, points } of ranked) {
    const page = pageOf(section.location);
    groups.set(page, [...(groups.get(page) ?? []), result(section, points, query)]);
  }
  for (const [page, group] of groups) {
    const opening = sections.get(page);
    if (opening && !group.some(({ location }) => location === page)) {
      group.push(result(opening, 0, query));
    }
  }
  return [...groups.values()];
}

addEventListener("message", ({ data: { type, data } }) => {
  if (type === SETUP) {
    sections = new Map(
      data.docs.map(({ location, title, text }: Entry) => [
        location,
        { location, title: field(title), body: field(text) },
      ]),
    );
    postMessage({ type: READY });
  } else if (type === QUERY) {
    postMessage({ type: RESULT, data: { items: search(parse(data)) } });
  }
});

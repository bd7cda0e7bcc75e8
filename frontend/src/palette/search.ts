import type { Operator } from "../api/types";

/** Lower case, with British and American spellings made the same. */
const plain = (text: string) =>
  text
    .toLowerCase()
    .replace(/is(e|ing|ation)/g, "iz$1")
    .replace(/our/g, "or");

const wordsIn = (text: string): string[] => plain(text).match(/[\p{L}\p{N}]+/gu) ?? [];

/** The operators that hold every word of the query: best in their name, then their summary, then their help. */
export function search(operators: Operator[], query: string): Operator[] {
  const wanted = wordsIn(query);
  if (!wanted.length) return operators;

  function rank({ name, summary, family, description, settings }: Operator): number {
    const joined = wordsIn(name).join("");
    if (joined === wanted.join("")) return 0;
    const help = [description, ...settings.map((setting) => `${setting.name} ${setting.help}`)].join(" ");
    const places = [name, `${summary} ${family}`, help].map(wordsIn);
    const ranks = wanted.map((word) => {
      if (joined.startsWith(word) || places[0]!.includes(word)) return 1;
      const place = places.findIndex((words) => words.some((each) => each.startsWith(word)));
      return place === 0 ? 2 : joined.includes(word) ? 3 : place > 0 ? 4 * place : Infinity;
    });
    return ranks.reduce((sum, each) => sum + each) + name.length / 100;
  }

  return operators
    .map((operator) => ({ operator, rank: rank(operator) }))
    .filter((found) => found.rank < Infinity)
    .sort((a, b) => a.rank - b.rank)
    .map((found) => found.operator);
}

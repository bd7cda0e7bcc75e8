const SPELLINGS =
  "3D AdaBoost Bayes DBSCAN ID k-means k-medoids k-NN L1 L2 n-grams PCA ROC SOM SQL SVD SVM t-SNE URL VQ XPath";
const SPELLED = new Map(SPELLINGS.split(" ").map((word) => [word.toLowerCase().replace("-", ""), word]));

/** `max_depth` as `Max depth`, and `read_sql` as `Read SQL`. */
export function titled(name: string): string {
  const plain = (word: string, index: number) => (index ? word : word.charAt(0).toUpperCase() + word.slice(1));
  return name
    .split("_")
    .map((word, index) => SPELLED.get(word) ?? plain(word, index))
    .join(" ");
}

export const count = (number: number, noun: string) =>
  `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function bytes(size: number): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, size)) / 10));
  return `${Number((size / 1024 ** power).toFixed(power > 1 ? 1 : 0))} ${["bytes", "kB", "MB", "GB", "TB"][power]}`;
}

/** A time in seconds since 1970, as `5 minutes ago` or as a date. */
export function ago(time: number): string {
  const minutes = Math.floor((Date.now() / 1000 - time) / 60);
  if (minutes < 60) return minutes < 1 ? "just now" : `${count(minutes, "minute")} ago`;
  if (minutes < 24 * 60) return `${count(Math.floor(minutes / 60), "hour")} ago`;
  return new Date(time * 1000).toLocaleDateString(undefined, { dateStyle: "medium" });
}

/** A message without its opening "Step 'name' (operator): ", for where the step is plain to see. */
export const withoutStep = (message: string) => message.replace(/^Step (['"]).*?\1( \(\w+\))?: /, "");

/** A `ref` that scrolls its element into view when it appears. */
export function reveal(element: Element | null): void {
  element?.scrollIntoView({ block: "nearest" });
}

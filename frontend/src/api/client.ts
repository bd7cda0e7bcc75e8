import createClient from "openapi-fetch";
import type { paths } from "./schema";
import type { Messages } from "./types";

export const api = createClient<paths>();

/** A request that did not succeed, with a message for the user. `status` is 0 if no answer came. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
    readonly revision?: string | null,
  ) {
    super(message);
  }
}

/** What a request answers: `await answer(api.GET("/api/home"))`. Anything else is thrown as a `Refusal`. */
export async function answer<Data>(
  request: Promise<{ data?: Data; error?: Messages["Fault"]; response: Response }>,
): Promise<Data> {
  const { data, error, response } = await request.catch(() => {
    throw new Refusal(`The server does not answer. Start it again with: kutna studio --port ${location.port}`, 0);
  });
  if (response.ok) return data as Data;
  const unexpected = `The server failed (${response.status}). Its terminal shows why.`;
  throw new Refusal(error?.message ?? unexpected, response.status, error?.revision);
}

/** The options of a request about one file. */
export const about = (path: string) => ({ params: { query: { path } } });

/** For a link or a frame. */
export const address = (route: keyof paths, path: string) => `${route}?${new URLSearchParams({ path })}`;

/** Store a file in the studio's folder. The answer names it as the process `beside` would. */
export function upload(file: File, beside?: string) {
  const query = { name: file.name, beside };
  return answer(api.POST("/api/files", { params: { query }, body: file as never, bodySerializer: () => file }));
}

/** The step that reads a file, which is named as the process `beside` would. */
export const readerOf = (source: string, beside?: string) =>
  answer(api.GET("/api/reader", { params: { query: { source, beside } } }));

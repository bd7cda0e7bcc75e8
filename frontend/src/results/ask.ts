/** The requests about one result. */
import { answer, api } from "../api/client";
import type { Call, Messages } from "../api/types";

export type Result = Messages["ResultInfo"];
export type Table = Messages["TableInfo"];
export type Sort = Messages["Sort"];
export type Selection = Messages["Selection"];

/** A Plotly specification. The marks of a `selectable` one stand for rows. */
export interface Chart {
  data: { type?: string; orientation?: string; y?: unknown[] }[];
  layout: { height: number; title?: { text?: string; y?: number }; yaxis?: { type?: string } };
  selectable: boolean;
}

const of = (id: string) => ({ params: { path: { id } } });

export const outline = (id: string) => answer(api.GET("/api/results/{id}", of(id)));
export const statistics = (id: string) => answer(api.POST("/api/results/{id}/statistics", of(id)));
export const draw = (id: string, body: Call) => answer(api.POST("/api/results/{id}/draw", { ...of(id), body }));

export const page = (id: string, body: Messages["Window"]) =>
  answer(api.POST("/api/results/{id}/page", { ...of(id), body }));

export const select = (id: string, body: Selection) =>
  answer(api.POST("/api/results/{id}/select", { ...of(id), body }));

export const charts = async (id: string) =>
  (await answer(api.GET("/api/results/{id}/charts", of(id)))) as unknown as Chart[];

/** Unlike a link, this lets a refusal be shown, where the browser would save it as the file. */
export async function download(id: string, format: string, table: string, name: string): Promise<void> {
  const params = { path: { id }, query: { format, table } };
  const content = await answer(api.GET("/api/results/{id}/download", { params, parseAs: "blob" }));
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: `${name}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

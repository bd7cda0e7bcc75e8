/** Plotly's script comes from the server, which has it from the Python package that made the charts. */

export interface Mark {
  customdata?: unknown;
  /** In a heatmap, the cell's row and column. */
  pointIndex?: number | [number, number];
}

export interface PlotElement extends HTMLDivElement {
  on(event: string, handle: (event?: { points: Mark[] }) => void): void;
  removeAllListeners(event: string): void;
}

interface Plotly {
  react(element: HTMLElement, data: unknown, layout: unknown, config: unknown): Promise<PlotElement>;
  purge(element: HTMLElement): void;
}

let loading: Promise<Plotly> | undefined;

export function loadPlotly(): Promise<Plotly> {
  loading ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: "/plotly.js" });
    script.onload = () => resolve((window as unknown as { Plotly: Plotly }).Plotly);
    script.onerror = () => {
      loading = undefined;
      reject(new Error("The script that draws charts could not be loaded. Is the studio still running?"));
    };
    document.head.append(script);
  });
  return loading;
}

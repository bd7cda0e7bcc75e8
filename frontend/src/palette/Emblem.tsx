import {
  Box,
  ChartColumn,
  Database,
  FileOutput,
  Funnel,
  Gauge,
  Lightbulb,
  type LucideIcon,
  Network,
  Puzzle,
  Scale,
  Shapes,
  ShoppingBasket,
  Sigma,
  Table2,
  TableProperties,
  TextSearch,
  WandSparkles,
} from "lucide-react";
import type { CSSProperties } from "react";

const FAMILIES: Record<string, [LucideIcon, string]> = {
  Reading: [Database, "blue"],
  Preparation: [WandSparkles, "green"],
  "Statistics and distances": [Sigma, "sky"],
  Charts: [ChartColumn, "pink"],
  Learners: [Network, "orange"],
  Validation: [Gauge, "indigo"],
  Interpreting: [Lightbulb, "pink"],
  Clustering: [Shapes, "red"],
  "Association rules": [ShoppingBasket, "olive"],
  Text: [TextSearch, "sky"],
  Writing: [FileOutput, "blue"],
};
// Preparation is a third of all operators, so there the icon tells how a step treats rows.
const PREPARATION: Record<string, LucideIcon> = {
  map: TableProperties,
  filter: Funnel,
  reshape: Table2,
  "training only": Scale,
};

/** An operator's icon, in the colour of its family. With no family it is a placeholder's. */
export function Emblem({ family, kind = "" }: { family?: string; kind?: string }) {
  const [familyIcon, colour] = family ? (FAMILIES[family] ?? [Box, "muted"]) : [Puzzle, "muted"];
  const Icon = (family === "Preparation" && PREPARATION[kind]) || familyIcon;
  return (
    <span className="emblem" style={{ "--hue": `var(--${colour})` } as CSSProperties}>
      <Icon />
    </span>
  );
}

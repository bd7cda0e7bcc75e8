import type { PointerEvent } from "react";

interface Props {
  /** The edge of its panel that it lies on. */
  edge: "top" | "left";
  label: string;
  onResize: (size: number) => void;
}

/** Put inside a panel, it lets the user drag the panel's edge. */
export function Splitter({ edge, label, onResize }: Props) {
  function drag({ currentTarget: bar, pointerId, clientX, clientY }: PointerEvent) {
    const panel = bar.parentElement!.getBoundingClientRect();
    if (bar.hasPointerCapture(pointerId)) onResize(edge === "top" ? panel.bottom - clientY : panel.right - clientX);
  }
  return (
    <div
      className={`splitter ${edge}`}
      role="separator"
      aria-label={label}
      onPointerDown={(event) => {
        event.preventDefault();
        event.currentTarget.setPointerCapture(event.pointerId);
      }}
      onPointerMove={drag}
    />
  );
}

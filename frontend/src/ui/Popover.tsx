import { type ReactNode, useLayoutEffect, useRef } from "react";
import type { Point } from "../api/types";

const MARGIN = 8;

interface Props {
  at: Point;
  className: string;
  onClose: () => void;
  children: ReactNode;
}

/** A box at a point of the window, kept inside it. Escape or a click elsewhere closes it. */
export function Popover({ at, className, onClose, children }: Props) {
  const box = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const element = box.current!;
    element.style.left = `${Math.max(MARGIN, Math.min(at.x, innerWidth - element.offsetWidth - MARGIN))}px`;
    element.style.top = `${Math.max(MARGIN, Math.min(at.y, innerHeight - element.offsetHeight - MARGIN))}px`;
    element.querySelector<HTMLElement>("input, button")?.focus();
  }, [at]);
  return (
    <div
      className="backdrop"
      onPointerDown={(event) => event.target === event.currentTarget && onClose()}
      onContextMenu={(event) => event.preventDefault()}
      onKeyDown={(event) => {
        event.stopPropagation();
        if (event.key === "Escape") onClose();
      }}
    >
      <div ref={box} className={`popover ${className}`} tabIndex={-1}>
        {children}
      </div>
    </div>
  );
}

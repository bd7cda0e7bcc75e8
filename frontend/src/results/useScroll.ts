import { type RefObject, useEffect, useEffectEvent, useState } from "react";

// Browsers lay out nothing much taller than this.
const TALLEST = 8_000_000;

/** Scrolling through content of any `height`. Where it is too tall, the bar is to scale and the wheel is not. */
export function useScroll(element: RefObject<HTMLElement | null>, height: number, room: number) {
  const [{ top, left }, setPlace] = useState({ top: 0, left: 0 });
  const laidOut = Math.min(height, TALLEST);
  const scale = height > TALLEST ? (height - room) / (laidOut - room) : 1;
  const clamped = (place: number) => Math.max(0, Math.min(place, height - room));

  function moveTo(place: number) {
    setPlace({ top: clamped(place), left });
    element.current!.scrollTo({ top: clamped(place) / scale });
  }

  function onScroll() {
    const { scrollTop, scrollLeft } = element.current!;
    setPlace((last) => {
      const followsUs = scale > 1 && Math.abs(scrollTop - last.top / scale) < 1.5;
      return { top: followsUs ? last.top : scrollTop * scale, left: scrollLeft };
    });
  }

  const onWheel = useEffectEvent((event: WheelEvent) => {
    if (event.ctrlKey || event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) return;
    event.preventDefault();
    moveTo(top + event.deltaY);
  });
  useEffect(() => {
    if (scale === 1) return;
    const own = element.current!;
    const listen = (event: WheelEvent) => onWheel(event);
    own.addEventListener("wheel", listen, { passive: false });
    return () => own.removeEventListener("wheel", listen);
  }, [element, scale]);

  return { top: clamped(top), left, laidOut, moveTo, onScroll };
}

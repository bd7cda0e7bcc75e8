import { X } from "lucide-react";
import { create } from "zustand";
import { IconButton } from "./IconButton";

const useToast = create<{ text: string; bad: boolean } | null>(() => null);
const dismiss = () => useToast.setState(null, true);
addEventListener("hashchange", dismiss);
let timer: number | undefined;

/** A passing remark. */
export function tell(text: string): void {
  useToast.setState({ text, bad: false }, true);
  clearTimeout(timer);
  timer = setTimeout(dismiss, 5000);
}

/** A failure, which stays until it is dismissed. */
export function complain(error: unknown): void {
  useToast.setState({ text: error instanceof Error ? error.message : String(error), bad: true }, true);
  clearTimeout(timer);
}

export function Toast() {
  const toast = useToast();
  return (
    toast && (
      <div className={toast.bad ? "toast bad" : "toast"} role="alert">
        <p>{toast.text}</p>
        <IconButton icon={X} label="Dismiss" onClick={dismiss} />
      </div>
    )
  );
}

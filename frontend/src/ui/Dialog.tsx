import { X } from "lucide-react";
import type { ReactNode } from "react";
import { IconButton } from "./IconButton";

interface Props {
  title: string;
  /** Without it, the dialog stays until the user makes its choice. */
  onClose?: () => void;
  children: ReactNode;
}

/** The focus goes to no button, since a dialog can appear while the user is typing. */
function show(dialog: HTMLDialogElement | null) {
  dialog?.showModal();
  dialog?.focus();
}

export function Dialog({ title, onClose, children }: Props) {
  return (
    <dialog
      ref={show}
      tabIndex={-1}
      aria-label={title}
      onClose={(event) => (onClose ? onClose() : show(event.currentTarget))}
      onClick={(event) => event.target === event.currentTarget && onClose?.()}
    >
      <div>
        <header>
          <h2>{title}</h2>
          {onClose && <IconButton icon={X} label="Close" onClick={onClose} />}
        </header>
        {children}
      </div>
    </dialog>
  );
}

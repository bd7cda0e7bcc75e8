import type { LucideIcon } from "lucide-react";
import type { ButtonHTMLAttributes } from "react";

interface Props extends ButtonHTMLAttributes<HTMLButtonElement> {
  icon: LucideIcon;
  label: string;
  keys?: string;
}

export function IconButton({ icon: Icon, label, keys, ...rest }: Props) {
  const title = keys ? `${label} (${keys})` : label;
  return (
    <button type="button" className="icon-button" aria-label={label} title={title} {...rest}>
      <Icon />
    </button>
  );
}

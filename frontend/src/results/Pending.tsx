import { LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";

/** Stands in for an answer that has not come, or says why it will not. */
export function Pending({ error, children }: { error?: Error; children?: ReactNode }) {
  return error ? (
    <div className="empty">
      <p className="notice bad">{error.message}</p>
    </div>
  ) : (
    <div className="empty pending">
      <LoaderCircle className="spinning" />
      <p>{children}</p>
    </div>
  );
}

import { Pickaxe } from "lucide-react";
import { useEffect, useState } from "react";
import { answer, api } from "../api/client";
import type { Call, Messages } from "../api/types";
import { go } from "../route";
import { Dialog } from "../ui/Dialog";
import { Prose } from "../ui/Prose";
import { complain } from "../ui/toasts";

const POLL_EVERY = 250;

const byId = (id: string) => ({ params: { path: { id } } });

/** Mines the data, and then opens the process on the canvas with its report in front. */
export function MineButton({ reader, disabled }: { reader: Call; disabled: boolean }) {
  const [mining, setMining] = useState<Messages["Mining"]>();

  useEffect(() => {
    if (mining?.state === "done") go({ process: mining.process ?? "", report: mining.report ?? "" });
    if (mining?.state !== "running") return;
    const timer = setTimeout(() => {
      answer(api.GET("/api/mine/{id}", byId(mining.id)))
        .catch((error: Error) => ({ ...mining, state: "failed" as const, message: error.message }))
        .then((latest) => setMining((last) => (last === mining ? latest : last)), complain);
    }, POLL_EVERY);
    return () => clearTimeout(timer);
  }, [mining]);

  function start() {
    answer(api.POST("/api/mine", { body: { reader } })).then(setMining, complain);
  }

  function cancel(id: string) {
    setMining(undefined);
    answer(api.POST("/api/mine/{id}/cancel", byId(id))).catch(complain);
  }

  return (
    <>
      <button type="button" className="button primary" disabled={disabled} onClick={start}>
        <Pickaxe /> Mine
      </button>
      {mining?.state === "failed" && (
        <p className="notice bad" role="alert">
          <Prose text={mining.message ?? ""} />
        </p>
      )}
      {mining?.state === "running" && (
        <Dialog title="Mining">
          <div className="mining">
            <progress value={mining.progress?.share ?? undefined} />
            <p className="muted clipped">{mining.progress?.task ?? "Starting"}</p>
          </div>
          <footer>
            <button type="button" className="button" onClick={() => cancel(mining.id)}>
              Cancel
            </button>
          </footer>
        </Dialog>
      )}
    </>
  );
}

/** What the editor has to tell the user, beyond the state of a step. */
import { Download } from "lucide-react";
import { create } from "zustand";
import { address } from "../api/client";
import { Dialog } from "../ui/Dialog";
import { Prose } from "../ui/Prose";
import { complain } from "../ui/toasts";
import { keepBoth, keepMine, takeTheirs, useSession } from "./session";

export function Trouble() {
  const refusal = useSession((session) => session.refusal);
  const trouble = useSession((session) => session.trouble);
  if (refusal?.status === 409) return <Conflict gone={!refusal.revision} />;
  if (!refusal && !trouble) return null;
  return (
    <p className="notice bad trouble" role="alert">
      {refusal && (
        <strong>Your latest edits are kept in this browser, and will be saved as soon as they can be. </strong>
      )}
      {refusal?.message ?? trouble}
    </p>
  );
}

function Conflict({ gone }: { gone: boolean }) {
  const path = useSession((session) => session.path);
  const choice = (label: string, act: () => Promise<void>, className = "button") => (
    <button type="button" className={className} onClick={() => void act().catch(complain)}>
      {label}
    </button>
  );
  return (
    <Dialog title={gone ? "The file is gone" : "The file was changed elsewhere"}>
      <p className="lead">
        <strong>{path}</strong> was {gone ? "moved or deleted" : "changed by another program or tab"} while you were
        editing it. Nothing has been overwritten, and your edits are not saved yet.
      </p>
      <footer>
        {gone ? (
          choice("Save it again", keepMine, "button primary")
        ) : (
          <>
            {choice("Save mine as a copy", keepBoth, "button primary")}
            {choice("Use the file's version", takeTheirs)}
            {choice("Overwrite the file", keepMine)}
          </>
        )}
      </footer>
    </Dialog>
  );
}

const useRemarks = create<string[]>(() => []);

export const showRemarks = (remarks: string[]) => useRemarks.setState(remarks, true);

export function RemarksDialog() {
  const remarks = useRemarks();
  if (!remarks.length) return null;
  return (
    <Dialog title="Imported, with some things to check" onClose={() => showRemarks([])}>
      <ul className="remarks">
        {remarks.map((remark, index) => (
          <li key={index}>
            <Prose text={remark} />
          </li>
        ))}
      </ul>
      <footer>
        <button type="button" className="button primary" onClick={() => showRemarks([])}>
          Show the process
        </button>
      </footer>
    </Dialog>
  );
}

export function ReportDialog({ report, onClose }: { report: string; onClose: () => void }) {
  return (
    <Dialog title="What Kutna found" onClose={onClose}>
      <iframe className="report" title="Report" src={address("/api/report", report)} />
      <footer>
        <span className="muted clipped spacer">Saved as {report}</span>
        <a className="button" href={address("/api/download", report)} download>
          <Download /> Download
        </a>
        <button type="button" className="button primary" onClick={onClose}>
          Show the process
        </button>
      </footer>
    </Dialog>
  );
}

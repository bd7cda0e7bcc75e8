import "./start.css";
import { FileUp, Plus, Table2, Workflow } from "lucide-react";
import { type DragEvent, type ReactNode, useState } from "react";
import { answer, api, upload } from "../api/client";
import type { FileInfo, Messages } from "../api/types";
import { useAnswer } from "../api/useAnswer";
import { go, linkTo } from "../route";
import { FileButton } from "../ui/FileButton";
import { Spinner, ThemeButton, TopBar, Waiting } from "../ui/Screen";
import { complain } from "../ui/toasts";
import { ago, bytes } from "../ui/words";

const FIRST_SHOWN = 5;

export function createProcess(body: Messages["NewProcess"]): void {
  answer(api.POST("/api/processes", { body })).then((file) => go({ process: file.path }), complain);
}

const routeOf = (file: FileInfo) => (file.is_process ? { process: file.path } : { data: file.source });

/** Where mining puts its report, given its process. */
const reportBeside = ({ path }: FileInfo) =>
  /(^|\/)process\.yaml$/.test(path) ? path.replace(/[^/]*$/, "report.html") : "";

export function Start() {
  const { data, error } = useAnswer(
    () => Promise.all([answer(api.GET("/api/home")), answer(api.GET("/api/files"))]),
    [],
  );
  const [hovering, setHovering] = useState(false);
  const [copying, setCopying] = useState<string>();
  if (!data) return <Waiting error={error} />;
  const [home, files] = data;
  const reports = new Set(home.processes.map(reportBeside).filter((path) => files.some((file) => file.path === path)));
  const tables = files.filter(({ path }) => !reports.has(path) && !path.endsWith(".kutna"));

  function receive(file: File) {
    setCopying(file.name);
    upload(file)
      .then((stored) => go(routeOf(stored)), complain)
      .finally(() => setCopying(undefined));
  }

  function onDrop({ dataTransfer }: DragEvent) {
    setHovering(false);
    if (dataTransfer.files[0]) receive(dataTransfer.files[0]);
  }

  return (
    <div
      className="screen"
      onDragOver={({ dataTransfer }) => setHovering(dataTransfer.types.includes("Files"))}
      onDragLeave={() => setHovering(false)}
      onDrop={onDrop}
    >
      <TopBar>
        <span className="divider" />
        <span className="muted clipped" title="The studio reads and writes only in this folder">
          {home.folder}
        </span>
        <span className="spacer" />
        <ThemeButton />
        <span className="divider" />
        <button type="button" className="button primary" onClick={() => createProcess({ name: "process" })}>
          <Plus /> New process
        </button>
      </TopBar>
      <main className="start">
        <FileButton className={hovering ? "drop-zone hovering" : "drop-zone"} onFile={receive}>
          <span className="halo">{copying ? <Spinner /> : <FileUp />}</span>
          <strong>{copying ? `Copying ${copying}` : "Drop a file here"}</strong>
          <span>
            or <span className="link">choose one</span>: CSV, Excel, Parquet, JSON, a RapidMiner process and more, up to{" "}
            {bytes(home.upload_limit)}
          </span>
        </FileButton>
        <div className="lists">
          <Files
            title="Recent processes"
            icon={<Workflow />}
            files={home.processes}
            reports={reports}
            none="None in this folder yet."
          />
          <Files title="Data in this folder" icon={<Table2 />} files={tables} none="None yet.">
            <p className="samples muted">
              Samples:
              {home.samples.map((sample) => (
                <a key={sample} href={linkTo({ data: sample })}>
                  {sample.replace("sample:", "")}
                </a>
              ))}
            </p>
          </Files>
        </div>
        <section>
          <h2 className="caps">Examples</h2>
          <div className="examples">
            {home.examples.map(({ name, title, summary }) => (
              <button key={name} type="button" onClick={() => createProcess({ name, example: name })}>
                <strong>{title}</strong>
                <span className="muted">{summary}</span>
              </button>
            ))}
          </div>
        </section>
      </main>
    </div>
  );
}

interface FilesProps {
  title: string;
  icon: ReactNode;
  files: FileInfo[];
  reports?: Set<string>;
  none: string;
  children?: ReactNode;
}

function Files({ title, icon, files, reports, none, children }: FilesProps) {
  const [all, setAll] = useState(false);
  return (
    <section aria-label={title}>
      <h2 className="caps">{title}</h2>
      <ul className="files">
        {files.slice(0, all ? undefined : FIRST_SHOWN).map((file) => (
          <li key={file.path}>
            <a href={linkTo(routeOf(file))}>
              {icon} <span className="clipped">{file.path}</span>
              <small>{file.is_process ? ago(file.modified) : bytes(file.size)}</small>
            </a>
            {reports?.has(reportBeside(file)) && (
              <a href={linkTo({ process: file.path, report: reportBeside(file) })}>Report</a>
            )}
          </li>
        ))}
        {!files.length && <li className="muted">{none}</li>}
        {!all && files.length > FIRST_SHOWN && (
          <li>
            <button type="button" className="link" onClick={() => setAll(true)}>
              Show all {files.length}
            </button>
          </li>
        )}
      </ul>
      {children}
    </section>
  );
}

import { Download, LoaderCircle } from "lucide-react";
import { useState } from "react";
import type { Point } from "../api/types";
import { IconButton } from "../ui/IconButton";
import { Popover } from "../ui/Popover";
import { complain } from "../ui/toasts";
import { download, type Result, type Table } from "./ask";

const OF_THE_WHOLE: Record<string, string> = { kutna: "Model", pmml: "Model as PMML", html: "Report of this step" };
const TABLE_FORMATS: Record<string, string> = { xlsx: "Excel", parquet: "Parquet", jsonl: "JSON Lines" };
const MENU_WIDTH = 230;

interface Props {
  result: Result;
  table: Table | undefined;
  name: string;
  label?: string;
}

export function Downloads({ result, table, name, label = "Download this result" }: Props) {
  const [at, setAt] = useState<Point>();
  const [busy, setBusy] = useState(false);
  const start = (format: string) => {
    const title = format in OF_THE_WHOLE ? "" : (table?.title ?? "");
    setAt(undefined);
    setBusy(true);
    download(result.id, format, title, [name, title].filter(Boolean).join("-"))
      .catch(complain)
      .finally(() => setBusy(false));
  };
  return (
    <>
      <IconButton
        icon={busy ? LoaderCircle : Download}
        label={label}
        aria-busy={busy}
        onClick={({ currentTarget }) => {
          const { right, bottom } = currentTarget.getBoundingClientRect();
          setAt({ x: right - MENU_WIDTH, y: bottom });
        }}
      />
      {at && (
        <Popover at={at} className="menu" onClose={() => setAt(undefined)}>
          {result.formats.map((format) => (
            <button key={format} type="button" onClick={() => start(format)}>
              {OF_THE_WHOLE[format] ?? `${table?.title || "Table"} as ${TABLE_FORMATS[format] ?? format.toUpperCase()}`}
              <small>.{format}</small>
            </button>
          ))}
        </Popover>
      )}
    </>
  );
}

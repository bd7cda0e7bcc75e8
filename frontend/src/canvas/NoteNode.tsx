import { type NodeProps, NodeResizeControl } from "@xyflow/react";
import { useEffect, useRef, useState } from "react";
import type { Note } from "../api/types";
import { current, edit, endGesture } from "../editor/store";
import type { NoteElement } from "./elements";

function change(index: number, changes: Partial<Note>, gesture?: string) {
  const { draft } = current();
  edit(
    { ...draft, notes: draft.notes.map((note, at) => (at === index ? { ...note, ...changes } : note)) },
    { gesture },
  );
}

export function NoteNode({ data: { note, index }, selected }: NodeProps<NoteElement>) {
  const [editing, setEditing] = useState(selected && !note.text);
  return (
    <div className="note" onDoubleClick={() => setEditing(true)}>
      {editing ? (
        <Writing text={note.text} index={index} onDone={() => setEditing(false)} />
      ) : (
        <p className={note.text ? undefined : "muted"}>{note.text || "Double-click to write"}</p>
      )}
      <NodeResizeControl
        minWidth={96}
        minHeight={48}
        onResizeEnd={(_event, { width, height }) =>
          change(index, { width: Math.round(width), height: Math.round(height) })
        }
      />
    </div>
  );
}

function Writing({ text, index, onDone }: { text: string; index: number; onDone: () => void }) {
  const area = useRef<HTMLTextAreaElement>(null);
  useEffect(() => area.current?.select(), []);
  return (
    <textarea
      ref={area}
      className="nodrag nowheel"
      aria-label="Note"
      autoFocus
      defaultValue={text}
      onChange={(event) => change(index, { text: event.target.value }, `note ${index}`)}
      onBlur={() => {
        endGesture();
        onDone();
      }}
    />
  );
}

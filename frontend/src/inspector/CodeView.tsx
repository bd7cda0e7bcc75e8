import { Copy } from "lucide-react";
import { about, answer, api } from "../api/client";
import { useAnswer } from "../api/useAnswer";
import { useSession } from "../editor/session";
import { IconButton } from "../ui/IconButton";
import { complain, tell } from "../ui/toasts";

// In either language: a comment, a quoted text, a key or a function, a number or a constant.
const TOKENS =
  /((?<=^|\s)#.*)|("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|([\p{L}_][\p{L}\p{N}_]*(?=:(?:\s|$)|\())|(\b\d[\d.e-]*\b|\b(?:[Tt]rue|[Ff]alse|None|null)\b)/u;
const CLASSES = [undefined, "comment", "text", "key", "constant"];

/** The saved process as text. It follows each edit. */
export function CodeView({ language }: { language: "YAML" | "Python" }) {
  const path = useSession((session) => session.path);
  const revision = useSession((session) => session.revision);
  const { data, error } = useAnswer(() => answer(api.GET("/api/process/code", about(path))), [path, revision]);
  const code = (language === "YAML" ? data?.yaml : data?.python) ?? "";
  if (error) return <p className="notice bad">{error.message}</p>;
  return (
    <div className="code">
      <IconButton
        icon={Copy}
        label={`Copy the ${language}`}
        onClick={() => void navigator.clipboard.writeText(code).then(() => tell("Copied."), complain)}
      />
      <pre aria-label={`The process as ${language}`} tabIndex={0}>
        {code.split("\n").map((line, number) => (
          <div key={number}>
            {line.split(TOKENS).map(
              (part, index) =>
                part && (
                  <span key={index} className={CLASSES[index % CLASSES.length]}>
                    {part}
                  </span>
                ),
            )}
          </div>
        ))}
      </pre>
    </div>
  );
}

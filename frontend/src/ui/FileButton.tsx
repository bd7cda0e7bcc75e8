import { type ReactNode, useRef } from "react";

interface Props {
  className: string;
  onFile: (file: File) => void;
  children: ReactNode;
}

export function FileButton({ className, onFile, children }: Props) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button type="button" className={className} onClick={() => input.current?.click()}>
        {children}
      </button>
      <input
        ref={input}
        type="file"
        hidden
        onChange={({ target }) => {
          if (target.files?.[0]) onFile(target.files[0]);
          // Otherwise choosing the same file again would be no change.
          target.value = "";
        }}
      />
    </>
  );
}

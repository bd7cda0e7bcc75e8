import "./styles/tokens.css";
import "./styles/base.css";
import "./styles/overlays.css";
import { createRoot } from "react-dom/client";
import { App } from "./App";

// A browser would leave the page to show a file that is dropped beside a target.
for (const type of ["dragover", "drop"] as const) {
  addEventListener(type, (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
}

createRoot(document.getElementById("root")!).render(<App />);

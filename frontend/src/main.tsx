import "./styles/tokens.css";
import "./styles/base.css";
import "./ui/theme";
import { createRoot } from "react-dom/client";

createRoot(document.getElementById("root")!).render(<p className="empty">Kutna</p>);

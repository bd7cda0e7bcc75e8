/** What every screen is made of. */
import { LoaderCircle, Moon, Sun } from "lucide-react";
import { Component, type ReactNode } from "react";
import logo from "../styles/logo.svg?no-inline";
import { IconButton } from "./IconButton";
import { toggleTheme, useTheme } from "./theme";

export function TopBar({ title, children }: { title?: string; children?: ReactNode }) {
  return (
    <header className="top-bar">
      <title>{title ? `${title} · Kutna` : "Kutna"}</title>
      <a href="#" className="brand" title="Start screen">
        <img src={logo} alt="" /> Kutna
      </a>
      {children}
    </header>
  );
}

export function ThemeButton() {
  const dark = useTheme() === "dark";
  return <IconButton icon={dark ? Sun : Moon} label={dark ? "Light theme" : "Dark theme"} onClick={toggleTheme} />;
}

export const Spinner = () => <LoaderCircle className="spinning" role="img" aria-label="Working" />;

/** Stands in for a screen that is loading, or that could not be loaded. */
export function Waiting({ error }: { error?: Error }) {
  return (
    <div className="screen">
      <TopBar />
      {error ? (
        <Failure error={error} />
      ) : (
        <div className="empty">
          <Spinner />
        </div>
      )}
    </div>
  );
}

function Failure({ error }: { error: Error }) {
  return (
    <div className="empty">
      <p className="notice bad" role="alert">
        {error.message}
      </p>
      <button type="button" className="button" onClick={() => location.reload()}>
        Try again
      </button>
    </div>
  );
}

/** Keeps a bug in one part from blanking the whole page. */
export class Guarded extends Component<{ children: ReactNode }, { error?: Error }> {
  state: { error?: Error } = {};

  static getDerivedStateFromError(error: Error) {
    return { error };
  }

  render() {
    return this.state.error ? <Failure error={this.state.error} /> : this.props.children;
  }
}

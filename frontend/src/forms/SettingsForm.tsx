import "./forms.css";
import { RotateCcw } from "lucide-react";
import type { Setting } from "../api/types";
import { IconButton } from "../ui/IconButton";
import { Prose } from "../ui/Prose";
import { titled } from "../ui/words";
import { type Surroundings, SurroundingsContext } from "./offers";
import { type Schema, shapeOf } from "./shape";
import { Value } from "./Value";

interface Props {
  settings: Setting[];
  values: Record<string, unknown>;
  /** What the fields can offer. */
  surroundings: Surroundings;
  /** What a reader chose for settings that were left open. */
  guesses?: Record<string, unknown>;
  /** Undefined takes a setting back to its default. */
  onChange: (name: string, value: unknown) => void;
}

/** A field for each setting, made from its schema alone. */
export function SettingsForm({ settings, values, surroundings, guesses, onChange }: Props) {
  return (
    <div className="settings">
      <SurroundingsContext value={surroundings}>
        {settings.map((setting) => (
          <Field
            key={setting.name}
            setting={setting}
            value={values[setting.name]}
            guess={guesses?.[setting.name]}
            onChange={(value) => onChange(setting.name, value)}
          />
        ))}
      </SurroundingsContext>{" "}
    </div>
  );
}

interface FieldProps {
  setting: Setting;
  value: unknown;
  guess: unknown;
  onChange: (value: unknown) => void;
}

function Field({ setting, value, guess, onChange }: FieldProps) {
  const schema: Schema = setting.json_schema;
  const label = titled(setting.name);
  const { required } = setting;
  return (
    <div className="field" data-setting={setting.name}>
      <div className="name">
        {label}
        {required && value === undefined && <small>required</small>}
        {guess !== undefined && value === undefined && <small className="guessed">guessed</small>}
        {!required && value !== undefined && (
          <IconButton icon={RotateCcw} label={`Reset ${label}`} tabIndex={-1} onClick={() => onChange(undefined)} />
        )}
      </div>
      <Value
        shape={guess === undefined ? shapeOf(schema) : { ...shapeOf(schema), nullable: false }}
        label={label}
        value={value}
        fallback={guess ?? schema.default}
        onChange={(changed) => onChange(changed === null && schema.default === null ? undefined : changed)}
      />
      <p className="help">
        <Prose text={setting.help} />
      </p>
    </div>
  );
}

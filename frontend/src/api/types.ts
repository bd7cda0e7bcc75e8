/** Short names for the server's messages. `schema.d.ts` is generated from it by `make frontend`. */
import type { components } from "./schema";

export type Messages = components["schemas"];

export type Draft = Messages["Draft"];
export type Step = Messages["DraftStep"];
export type Note = Messages["Note"];
export type Point = Messages["Position"];
export type Operator = Messages["OperatorInfo"];
export type Port = Messages["PortInfo"];
export type Setting = Messages["SettingInfo"];
export type Kind = Operator["gives"];
export type Call = Messages["Call-Input"];
export type Column = Messages["ColumnInfo"];
export type FileInfo = Messages["FileInfo"];
export type StepStatus = Messages["StepStatus"];

/** The operators by name. */
export type Catalogue = ReadonlyMap<string, Operator>;

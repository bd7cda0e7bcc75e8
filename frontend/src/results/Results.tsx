import type { Call, StepStatus } from "../api/types";

interface Props {
  name: string;
  status: StepStatus | undefined;
  onRun: () => void;
  onAddStep: (call: Call, output?: string) => void;
}

export function Results({ status }: Props) {
  return <p className="empty">{status?.summary}</p>;
}

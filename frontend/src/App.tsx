import { answer, api } from "./api/client";
import { useAnswer } from "./api/useAnswer";
import { Editor } from "./editor/Editor";
import { useEditor } from "./editor/store";
import { useRoute } from "./route";
import { DataScreen } from "./start/DataScreen";
import { Start } from "./start/Start";
import { Guarded, Waiting } from "./ui/Screen";
import { Toast } from "./ui/toasts";

async function load() {
  const [operators, home] = await Promise.all([answer(api.GET("/api/operators")), answer(api.GET("/api/home"))]);
  useEditor.setState({ catalogue: new Map(operators.map((operator) => [operator.name, operator])) });
  return home;
}

export function App() {
  const { process, report, data } = useRoute();
  const { data: home, error } = useAnswer(load, []);
  if (!home) return <Waiting error={error} />;
  return (
    <>
      <Guarded key={process ?? data}>
        {process ? (
          <Editor path={process} report={report} home={home} />
        ) : data ? (
          <DataScreen source={data} />
        ) : (
          <Start />
        )}
      </Guarded>
      <Toast />
    </>
  );
}

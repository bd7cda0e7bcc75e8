import { useState } from "react";
import { useAnswer } from "../api/useAnswer";
import { statistics } from "./ask";
import { Downloads } from "./Downloads";
import { Findings } from "./Findings";
import { Grid } from "./Grid";
import { Pending } from "./Pending";

const DISTRIBUTIONS = "Distributions";

/** Each column's figures, and what stands out among them. */
export function Statistics({ id }: { id: string }) {
  const { data: result, error, loading } = useAnswer(() => statistics(id), [id]);
  const [view, setView] = useState("");
  if (error || loading || !result) return <Pending error={error}>Describing the columns…</Pending>;
  const table = result.tables.find(({ title }) => title === view);
  return (
    <>
      {table ? <Grid id={result.id} table={table} /> : <Findings result={result} />}
      <div className="strip">
        {[...result.tables.map(({ title }) => title), DISTRIBUTIONS].map((each) => (
          <button key={each} type="button" className="view" aria-pressed={each === view} onClick={() => setView(each)}>
            {each || "Figures"}
          </button>
        ))}
        <span className="spacer" />
        <Downloads result={result} table={table ?? result.tables[0]} name="statistics" label="Download statistics" />
      </div>
    </>
  );
}

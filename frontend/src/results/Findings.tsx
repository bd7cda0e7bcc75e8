import type { Result } from "./ask";
import { Charts } from "./Charts";

/** A result's sentences and numbers, beside its charts. */
export function Findings({ result }: { result: Result }) {
  const metrics = Object.entries(result.metrics);
  return (
    <Charts id={result.id}>
      <div className="findings">
        {result.findings.map((finding, index) => (
          <p key={index}>{finding}</p>
        ))}
        {!result.findings.length && <p className="muted">This step has nothing to remark on.</p>}
        {metrics.length > 0 && (
          <dl aria-label="Metrics">
            {metrics.map(([name, value]) => (
              <div key={name}>
                <dt className="clipped">{name.replaceAll("_", " ")}</dt>
                <dd className="clipped" title={value}>
                  {value}
                </dd>
              </div>
            ))}
          </dl>
        )}
      </div>
    </Charts>
  );
}

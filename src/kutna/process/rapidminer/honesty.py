"""Where a RapidMiner process let its test rows into training, and what Kutna does about it."""

import json

from kutna.core.kinds import Kind
from kutna.core.words import quoted
from kutna.process.rapidminer.call import Call
from kutna.process.rapidminer.graph import Step
from kutna.process.rapidminer.values import Rows

# These learn only which categories or columns there are, which hardly helps a score.
_BARELY_LEARN = ("encode", "split_column", "drop_useless")


def before_validation(call: Call, rows: Rows) -> None:
    """Report the learned steps above a validation or a split, and freeze those that cannot be refitted."""
    graph, refitted, frozen = call.graph, [], []
    label = rows.with_role("label")
    for name, step in graph.chain(rows.ref):
        if step.kind is Kind.RESHAPE:
            above = {own: each for ref in step.inputs for own, each in graph.above(ref).items()}
            mixes = step.op in ("join", "append")
            if any(each.learns or (mixes and each.op == "aggregate") for each in above.values()):
                frozen.append(name)
            break
        if step.learns and label and _makes(step, label):
            frozen.append(name)
        elif step.learns and (step.op not in _BARELY_LEARN or step.settings.get("method") == "target"):
            refitted.append(step.owner.name)
    for name in frozen:
        graph.change(name, freeze=True)
    if refitted:
        call.remark(
            "leak",
            f"In RapidMiner, {quoted(dict.fromkeys(reversed(refitted)))} saw the test rows too. Kutna repeats that on "
            "the training rows alone, so its score may be lower.",
        )
    if frozen:
        call.remark(
            "leak",
            f"What {quoted(frozen)} gives depends on the test rows too, and cannot be repeated without them. It is "
            "frozen, as in RapidMiner, so the score may be too good.",
        )


def _makes(step: Step, label: str) -> bool:
    """Whether a learned step makes the label itself, so that each fold would have another."""
    if step.op == "apply":
        return label in ("cluster", "prediction") or step.owner.parameters.get("add_as_label") == "true"
    if step.op == "derive":
        return label in step.settings["formulas"]
    words = json.dumps(step.settings.get("columns"), ensure_ascii=False)
    named = any(mark in words for mark in (f'"{label}"', f':{label}"', '"any:*"', '"any:numeric"'))
    return step.op in ("discretize", "encode", "derive_each") and named and f'"not:any:{label}"' not in words

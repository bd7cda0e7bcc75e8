"""`apply`: a model's output for new rows."""

from kutna.core.applying import Applied, plan
from kutna.core.kinds import Kind
from kutna.core.model import Model
from kutna.core.operator import table_operator
from kutna.core.table import Table


@table_operator(Kind.LEARNED)
def apply(model: Model, table: Table) -> Applied:
    """Add a model's predictions, clusters or components to a table.

    Give it raw rows: the model prepares them with the steps it was trained through. A table that was prepared by the
    same steps is not transformed twice. There is one row out for each row in, in order. Columns are matched by name,
    and an absent feature is an error; the label may be absent. Unseen categories are treated as missing, and they and
    values far outside the training range are counted in a finding. Weights play no part.

    Args:
        model: A fitted model.
        table: The rows to score.

    Examples:
        >>> golf = kt.read("sample:golf")
        >>> kt.apply(kt.baseline(golf), golf).frame.columns[-3:]
        ['prediction', 'confidence(no)', 'confidence(yes)']
    """
    return plan(model, table)

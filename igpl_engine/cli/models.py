"""igpl models: the shipped models and the user's own."""

from igpl_engine.cli.options import FormatOption
from igpl_engine.cli.output import say, show
from igpl_engine.errors import IgplError

_COLUMNS = ["name", "architecture", "trained_on", "validation_rmse", "validation_ndcg", "path"]


def models(format: FormatOption = "table") -> None:
    """List the models that --model takes by name."""
    import pandas as pd

    from igpl_engine.networks.library import list_models, read_card

    rows = []
    for name, path in list_models().items():
        try:
            card = read_card(path)
        except IgplError as error:
            say(error.message)
            continue
        figures = (card.validation.get(figure, float("nan")) for figure in ("rmse", "ndcg"))
        rows.append((name, card.design.architecture, card.data.name, *figures, str(path)))
    show(pd.DataFrame(rows, columns=_COLUMNS), format)

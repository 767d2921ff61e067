"""igpl similar, bought-together, audience and starters: questions about items, with no person behind them."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from igpl_engine.cli.options import (
    DEFAULT_MODEL,
    DatasetOption,
    DeviceOption,
    Fields,
    FormatOption,
    ModelOption,
    open_dataset,
    open_recommender,
    table_options,
    with_options,
)
from igpl_engine.cli.output import say, show
from igpl_engine.cli.steering import (
    LengthOption,
    LinksOption,
    ListFormatOption,
    OffsetOption,
    item_options,
    say_if_short,
    settle_filters,
    show_list,
)
from igpl_engine.errors import IgplError

if TYPE_CHECKING:
    from igpl_engine.core.dataset import Dataset

ItemArgument = Annotated[str, Argument(metavar="ITEM", help='An id, or a title such as "Heat (1995)".')]


@with_options(steering=item_options, table=table_options)
def similar(
    *,
    name: ItemArgument,
    dataset: DatasetOption = None,
    n: LengthOption = 10,
    offset: OffsetOption = 0,
    format: ListFormatOption = "table",
    links: LinksOption = False,
    steering: Fields,
    device: DeviceOption = "auto",
    table: Fields,
) -> None:
    """List the items that are most like one."""
    data = open_dataset(dataset, table)
    filters, item = settle_filters(steering, data, format, links), _find(name, data)
    recommender = open_recommender(data, DEFAULT_MODEL, device, lists=True)
    frame = recommender.similar(item, n, filters=filters, offset=offset)
    say_if_short(frame, n, filters)
    show_list(frame, data, format, links)


@with_options(steering=item_options, table=table_options)
def bought_together(
    *,
    names: Annotated[list[str], Argument(metavar="ITEM...", help="The basket's ids or titles.")],
    dataset: DatasetOption = None,
    model: ModelOption = DEFAULT_MODEL,
    n: LengthOption = 10,
    offset: OffsetOption = 0,
    format: FormatOption = "table",
    steering: Fields,
    device: DeviceOption = "auto",
    table: Fields,
) -> None:
    """List what is likeliest to join some items in one basket."""
    data = open_dataset(dataset, table)
    filters, basket = settle_filters(steering, data, format, False), [_find(name, data) for name in names]
    recommender = open_recommender(data, model, device, lists=True)
    frame = recommender.bought_together(basket, n, filters=filters, offset=offset)
    say_if_short(frame, n, filters)
    show_list(frame, data, format)


@with_options(table=table_options)
def audience(
    *,
    name: ItemArgument,
    dataset: DatasetOption = None,
    model: ModelOption = DEFAULT_MODEL,
    n: LengthOption = 10,
    format: FormatOption = "table",
    again: Annotated[bool, Option("--again", help="List users who have the item already, too.")] = False,
    device: DeviceOption = "auto",
    table: Fields,
) -> None:
    """List the users who are likeliest to want an item."""
    data = open_dataset(dataset, table)
    item = _find(name, data)
    show(open_recommender(data, model, device, lists=True).likely_users(item, n, again=again), format)


@with_options(table=table_options)
def starters(
    *, dataset: DatasetOption = None, n: LengthOption = 10, format: FormatOption = "table", table: Fields
) -> None:
    """List the well-known items that tell most about someone new."""
    from igpl_engine.recommend.first_to_rate import first_to_rate_frame

    data = open_dataset(dataset, table)
    show_list(first_to_rate_frame(data, n), data, format)


def _find(text: str, dataset: "Dataset") -> str:
    from igpl_engine.core.columns import ITEM, TITLE, YEAR
    from igpl_engine.profiles.lists import paste_list
    from igpl_engine.titles.search import best_known, search
    from igpl_engine.titles.spelling import with_year

    if text in dataset.item_ids:
        return text
    item = best_known(dataset, text)
    if not item and text.strip() and len((listed := paste_list(text, dataset)).items) == 1:
        item = None if listed.missing else listed.items[0]
    if item:
        film = dataset.items.iloc[dataset.item_ids.get_loc(item)]
        say(f"Taken for {with_year(film[TITLE], film[YEAR])}, whose id is {film[ITEM]}.")
        return film[ITEM]
    near = search(dataset, text, 3)[[ITEM, TITLE, YEAR]].itertuples(index=False)
    advice = ", ".join(f"{item} for {with_year(title, year)}" for item, title, year in near)
    raise IgplError(
        f"No one item of {dataset.name} has the id or title {text[:100]!r}."
        + (f" Perhaps you mean {advice}." if advice else "")
    )

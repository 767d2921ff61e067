"""igpl serve: lists over HTTP."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

from typer import Option

from igpl_engine.cli.options import (
    DEFAULT_MODEL,
    DatasetOption,
    DeviceOption,
    Fields,
    ModelOption,
    open_dataset,
    open_model,
    table_options,
    with_options,
)
from igpl_engine.cli.output import progress, say
from igpl_engine.service.listening import bind, url_of

if TYPE_CHECKING:
    from igpl_engine.service.table import ServedTable


@with_options(table=table_options)
def serve(
    *,
    dataset: DatasetOption = None,
    model: ModelOption = DEFAULT_MODEL,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Where to listen. Any but loopback needs an API key.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    api_key: Annotated[
        str | None,
        Option(metavar="KEY", envvar="IGPL_API_KEY", help="Callers must send it. The variable is safer."),
    ] = None,
    root_path: Annotated[
        str, Option(metavar="PATH", help="The path under which a proxy shows it, such as /lists.")
    ] = "",
    device: DeviceOption = "auto",
    table: Fields,
) -> None:
    """Serve lists over HTTP, and take in events and items."""
    with ExitStack() as stack:
        listener = stack.enter_context(bind(host, port, api_key))
        from igpl_engine.networks.library import find_model
        from igpl_engine.service.model_file import ModelFile

        served, file = _open_table(dataset, table), ModelFile(find_model(model))
        loaded = open_model(model)
        from igpl_engine.service.server import answer_requests, kept_live

        with progress("Working out the signals", "step") as move:
            live = stack.enter_context(kept_live(served, loaded, file, device, move))
        listener.listen()
        url = url_of(listener)
        say(f"Serving {live.generation.dataset.name} at {url}, with its docs at {url}/docs. Ctrl-C stops it.")
        answer_requests(live, listener, api_key, root_path)


def _open_table(source: str | None, options: Fields) -> "ServedTable":
    from igpl_engine.data.library import Library
    from igpl_engine.service.table import ServedTable

    library = Library()
    if source and source in library and not options:
        return ServedTable(library, source)
    dataset = open_dataset(source, options)
    served = ServedTable(library, dataset)
    say(
        f"{dataset.name} itself never changes. "
        + (
            f"The first post copies it to the saved table {served.name}, which then holds all that is posted."
            if served.unsaved
            else f"Its copy with all that was posted, the saved table {served.name}, is served."
        )
    )
    return served

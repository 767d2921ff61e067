"""Write runtime/first_kernels.json afresh, after a kernel of the first list has changed its arguments."""

import json
from typing import Any

from numba.core import dispatcher as dispatchers

from igpl_engine.runtime.precompile import LISTED, described


def first_kernels() -> str:
    """The kernels that a first list calls from Python, in order. It must run before any is imported."""
    found: dict[str, list[Any]] = {}
    base: Any = dispatchers.Dispatcher
    compile_for = base._compile_for_args

    def noting(dispatcher: Any, *arguments: Any) -> Any:
        name = f"{dispatcher.py_func.__module__}:{dispatcher.py_func.__name__}"
        kinds = [described(dispatcher.typeof_pyval(one)) for one in arguments]
        if kinds not in found.setdefault(name, []):  # two threads may both ask
            found[name].append(kinds)
        return compile_for(dispatcher, *arguments)

    base._compile_for_args = noting
    import igpl_engine as igpl

    recommender = igpl.Recommender(igpl.load_dataset(), cache=False).ready()
    recommender.recommend({"1": 4.5, "47": 3.5, "1214": 2}, reasons=True)
    return "[\n" + ",\n".join(map(json.dumps, found.items())) + "\n]\n"


if __name__ == "__main__":
    LISTED.write_text(first_kernels())

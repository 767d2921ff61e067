import threading
import weakref

from igpl_engine.data.library import Library
from igpl_engine.networks.library import list_models
from igpl_engine.ui import resources
from igpl_engine.ui.recommend.overview import overview_of
from tests.builders import random_dataset
from tests.waiting import wait_until


def test_an_earlier_revision_goes_with_all_that_was_made_from_it():
    library, earlier = Library(), []
    library.save("shop", random_dataset(0))
    for number in range(3):
        dataset = resources.saved_table(library.root, "shop", library.revision("shop"))
        assert [one() for one in earlier] == [None] * number
        assert resources.saved_table(library.root, "shop", library.revision("shop")) is dataset
        resources.recommender_soon(dataset, list_models()["igpl-plus"], "cpu").result()
        wait_until(lambda: all(one.name != "loading" for one in threading.enumerate()))
        overview_of(dataset)
        earlier.append(weakref.ref(dataset))
        del dataset
        library.add_ratings("shop", f"user,item,rating\nnew{number},i1,3".encode())

"""The subgraph network's training on several graphs at once, and the examples of one draw."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from tqdm import tqdm

from igpl_engine.core.dataset import Dataset
from igpl_engine.graph.events import events_of
from igpl_engine.networks.igpl_plus.mixer import Mixer
from igpl_engine.networks.network import Network
from igpl_engine.networks.scorer import Scorer
from igpl_engine.recommend.rankers.mixed import MixedRanker
from igpl_engine.runtime.devices import CPU
from igpl_engine.training.mixer.episodes import among_cold, draw_episodes
from igpl_engine.training.mixer.examples import Examples, make_examples
from igpl_engine.training.mixer.samples import with_cold_items
from igpl_engine.training.ranking import RankingObjective
from igpl_engine.training.recipe import Recipe
from igpl_engine.training.start import starting_network
from igpl_engine.training.state import RunState
from igpl_engine.training.steps import Share, run_steps
from scripts.shipped.curriculum import GRAPHS, Draw, Tastes
from scripts.shipped.tables import BUNDLED
from scripts.shipped.tastes import taste_episodes
from scripts.shipped.variants import with_popularity


class Turns:
    """An objective whose rating shares and ranking shares each come from a graph drawn for that step."""

    side_by_side, rating_unit, steps_per_epoch = True, 1.0, 1

    def __init__(self, objectives: Sequence[RankingObjective], shares: Sequence[float], seed: int) -> None:
        self.objectives, self.seed = objectives, seed
        rated = np.array([objective.graph.is_rated for objective in objectives])
        self.chances = [weights / weights.sum() for weights in (np.multiply(shares, rated), np.array(shares))]

    def shares(self, step: int) -> tuple[list[Share], list[Share]]:
        rng = np.random.default_rng([self.seed, step])
        rating, ranking = (self.objectives[rng.choice(len(chances), p=chances)] for chances in self.chances)
        return rating.shares(step)[0], ranking.shares(step)[1]


def train_network(tables: Mapping[str, Dataset], recipe: Recipe) -> Network:
    rng, network = np.random.default_rng(recipe.seed), starting_network(tables[BUNDLED], recipe, None)
    graphs = [(change(tables[name], rng), share) for name, change, share in GRAPHS]
    objectives = [RankingObjective(graph, network, recipe, CPU) for graph, _ in graphs]
    state = RunState(network, recipe, "")
    with tqdm(total=recipe.min_steps, desc="Network", mininterval=20) as bar:
        turns = Turns(objectives, [share for _, share in graphs], recipe.seed)
        run_steps(state, turns, on_progress=lambda now: bar.update(now.step - bar.n))
    return state.finished_networks()[-1]


def collect(
    table: Dataset, draw: Draw, seed: int, network: Network, mixer: Mixer, most: int | None = None
) -> Examples:
    """The `mixer` chooses whose subgraphs are read. With `most`, a few examples with no subgraphs."""
    rng = np.random.default_rng(seed)
    whole = draw.change(table, rng)
    if isinstance(draw.mix, Tastes):
        graph, episodes = taste_episodes(whole, *draw.mix, most or draw.episodes, rng)
    else:
        graph, episodes = draw_episodes(whole, draw.mix, draw.episodes, rng)
        offered = events_of(whole).item_counts > 0
        episodes = [episode._replace(among=offered) for episode in episodes]
    if draw.cold:
        items = with_popularity(whole, rng).items if whole.has_ratings else whole.items
        graph = with_cold_items(replace(graph, items=items), rng, draw.cold)
        cold = offered & (events_of(graph).item_counts == 0)
        episodes[::3] = [among_cold(episode, cold) for episode in episodes[::3]]
    ranker = MixedRanker(Scorer(graph, [network], True, CPU), mixer)
    examples = make_examples(ranker, episodes[: most or draw.episodes], read=most is None)
    assert examples is not None
    return examples

"""Test figures that others have published. None was measured here."""

import pandas as pd

from igpl_engine.experiments.plans import BENCHMARKS, CLICKS, ROUNDED_FLIXSTER, SESSIONS, SMALL

_IGPL_PAPER = "Zhang and Chen, arXiv 1904.12058, first version"
_OWN_CODE = "its authors' repository"

# The method, whether it uses side information, the source, and a figure for each of BENCHMARKS.
_BENCHMARK = (
    ("IGPL", False, _IGPL_PAPER, (0.893, 0.727, 19.4, 0.924)),
    ("IGMC", False, "Zhang and Chen, ICLR 2020, as others quote it", (0.872, 0.721, 19.1, 0.905)),
    ("GC-MC", True, _IGPL_PAPER, (0.917, 0.734, 20.5, 0.905)),
    ("GC-MC", False, _IGPL_PAPER, (None, None, None, 0.910)),
    ("sRGCNN", True, _IGPL_PAPER, (0.926, 0.801, 22.4, 0.929)),
    ("GRALS", True, _IGPL_PAPER, (1.245, 0.833, 38.0, 0.945)),
    ("MC", False, _IGPL_PAPER, (None, None, None, 0.973)),
    ("IMC", True, _IGPL_PAPER, (None, None, None, 1.653)),
    ("GMC", True, _IGPL_PAPER, (None, None, None, 0.996)),
    ("IMC-GAE", False, _OWN_CODE, (0.884, 0.721, 18.7, 0.897)),
    ("MG-GAT", True, _OWN_CODE, (0.874, 0.726, 18.85, 0.891)),
    ("GLocal-K", False, f"{_OWN_CODE}; picks its epoch on the test set", (None, 0.721, None, 0.889)),
    ("myFM", True, "its notebooks; ordered probit, with dates", (None, None, None, 0.881)),
)
_ULTRAGCN, _TRANSFORMERS = "the repository xue-pai/UltraGCN", "the repository blondered/transformer_benchmark"
_PROBES = "the repository spotify-research/sequential-capacity-probes"
# The method, the source, and the recall and NDCG for each of CLICKS.
_CLICKS = (
    ("LightGCN", _ULTRAGCN, ((0.1830, 0.1554), (), (), ())),
    ("UltraGCN", _ULTRAGCN, ((0.1862, 0.1580), (0.2787, 0.2642), (), ())),
    ("BSPM", "arXiv 2211.09324", ((0.1920, 0.1597), (), (), ())),
    ("SASRec, sampled softmax", _TRANSFORMERS, ((), (), (0.0921, 0.0531), (0.0569, 0.0314))),
    ("eSASRec", _TRANSFORMERS, ((), (), (0.0928, 0.0523), (0.0560, 0.0323))),
    ("BSARec", "arXiv 2312.10325", ((), (), (0.1008, 0.0611), (0.0612,))),
    ("NESCL", "the repository PeiJieSun/NESCL", ((None, 0.1617), (), (), ())),
    ("ChebyCF", "the repository chanwoo0806/ChebyCF", ((None, 0.1616), (), (), ())),
    ("PCTM", f"{_PROBES}; it also fits on the last item but one", ((), (), (None, 0.0635), ())),
    ("SeqRules", f"{_PROBES}; it also fits on the last item but one", ((), (), (), (None, 0.0371))),
)
# The method, the source, and the hit rate and MRR at 20 for each of SESSIONS, on every test case.
_SESSIONS = (
    ("GCE-GNN", "Wang et al., SIGIR 2020, as others quote it", ((0.5422, 0.1904), ())),
    ("RESTC", "arXiv 2209.11461, as notes on it quote it", ((0.5593, 0.1965), (0.5781, 0.3082))),
)
_ROWS: dict[str, list[tuple]] = {
    "benchmark": [
        *(
            (dataset, f"{method}*" if informed else method, "", "rmse", 0, figure, source)
            for method, informed, source, figures in _BENCHMARK
            for dataset, figure in zip(BENCHMARKS, figures, strict=True)
            if figure
        ),
        (SMALL, "IGMC", "", "rmse", 0, 0.943, "reported by others, on a split of their own"),
    ],
    "transfer": [("douban", "IGPL", ROUNDED_FLIXSTER, "rmse", 0, 0.8365, _IGPL_PAPER)],
    "clicks": [
        (dataset, method, "", metric, top, figures[place], source)
        for place, metric in ((1, "ndcg"), (0, "recall"))
        for method, source, by_dataset in _CLICKS
        for dataset, top, figures in zip(CLICKS, (20, 20, 10, 10), by_dataset, strict=True)
        if place < len(figures) and figures[place]
    ],
    "sessions": [
        (dataset, method, "", metric, 20, figures[place], source)
        for place, metric in enumerate(("hr", "mrr"))
        for method, source, by_dataset in _SESSIONS
        for dataset, figures in zip(SESSIONS, by_dataset, strict=True)
        if figures
    ],
}


def published(experiment: str) -> pd.DataFrame:
    """A method has a * if it uses side information. `top` is the length of a list."""
    columns = ["dataset", "method", "variant", "metric", "top", "value", "source"]
    return pd.DataFrame(_ROWS.get(experiment, []), columns=columns)

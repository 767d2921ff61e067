"""Every command and call of the shop's guide, on some of the real grocery log's households."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pandas as pd
import pytest

import igpl_engine as igpl
from igpl_engine import cli
from tests.examples import BLOCK
from tests.waiting import wait_until

GUIDE = (Path(__file__).parents[2] / "docs" / "serving-a-shop.md").read_text("utf-8")
FILES = Path(os.environ.get("IGPL_DATA_DIR", "."), "complete-journey")
MILK, PETROL, SPAGHETTI, SAUCE = "1133018", "6534178", "866140", "819927"


@pytest.mark.slow
@pytest.mark.skipif(not FILES.is_dir(), reason="needs complete-journey in IGPL_DATA_DIR")
@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_guide(serve, tmp_path, monkeypatch):
    sales = pd.read_parquet(FILES / "transactions.parquet")
    sales = sales[sales["household_id"].between(900, 940)]
    products = pd.read_parquet(FILES / "products.parquet")
    is_kept = products["product_id"].isin([*sales["product_id"], int(SPAGHETTI), int(SAUCE)])
    monkeypatch.chdir(tmp_path)
    sales.to_parquet("transactions.parquet")
    products[is_kept].to_parquet("products.parquet")
    answers = []
    for _, language, body in BLOCK.findall(GUIDE):
        if language == "python":
            exec(body, {})
        for program, *words in map(shlex.split, re.findall(r"^\$ (.*(?:\n .*)*)", body, re.MULTILINE)):
            if words[0] == "serve":
                file = tmp_path / words[words.index("--model") + 1]
                shop = serve("shop", model=igpl.load_model(file), file=file)
                first_model = shop.call("GET", "/health").json()["model_hash"]
                before = igpl.load_dataset("shop")
            elif program == "igpl":
                assert cli.run(["0.1" if word == "5" else word for word in words]) == 0, words
            elif program == "curl":
                if words == ["-X", "DELETE", "localhost:8000/users/900"]:
                    after = igpl.load_dataset("shop")
                words = [word.replace("localhost:8000", shop.url) for word in words]
                command = ["curl", "--fail-with-body", "--silent", "--http2", "--noproxy", "*", *words]
                done = subprocess.run(command, capture_output=True, text=True, timeout=300)
                assert done.returncode == 0, (words, done.stdout)
                answers.append(json.loads(done.stdout))

    items = before.items.set_index("item")
    new, again, visitor, milk, ranked, similar, basket = (
        items.loc[[row["item"] for row in answer["items"]]] for answer in answers[:7]
    )
    own = set(before.events.query("user == '900'")["item"])
    assert len(new) == 8 and not own & set(new.index) and new["genres"].value_counts().max() <= 2
    assert {one["item"] for row in answers[0]["items"] for one in row["because_items"]} <= own
    assert len(again) == 10 and set(again.index) <= own
    assert len(milk) and set(milk["genres"]) == {"FLUID MILK PRODUCTS"} and milk["price"].max() <= 3
    assert answers[3]["items"][0]["rank"] == 13 and MILK in own & set(ranked.index)
    assert [len(visitor), len(similar), len(basket), len(answers[7]["users"])] == [10, 4, 4, 20]
    posted = after.events.query("timestamp > @before.arrays.timestamps.max()")
    assert posted[["item", "weight"]].values.tolist() == [[SPAGHETTI, 2]]
    assert PETROL not in after.item_ids and not after.hidden
    assert "900" not in igpl.load_dataset("shop").user_ids and not len(igpl.load_dataset("new-shop").arrays)

    shop.live.start()
    wait_until(lambda: shop.call("GET", "/health").json()["model_hash"] != first_model)
    assert "N1" in shop.listed(
        n=999, where={"category": "FLUID MILK PRODUCTS", "price": {"min": 2.4, "max": 2.5}}
    )

import pandas as pd

from igpl_engine.cli.output import show


def test_a_table_is_aligned_and_text_stays_text(capsys):
    titles = ["[bold]Heat[/] :smile:", "千と千尋", "Esc\x1b[2J\nape", "word " * 99 + "end"]
    show(pd.DataFrame({"[i]title": titles[:3], "score": [10.0, 0.12345, None]}))
    assert capsys.readouterr().out.splitlines() == [
        "[i]title                score",
        "[bold]Heat[/] :smile:  10.000",
        "千と千尋                0.123",
        r"Esc\x1b[2J\nape",
    ]
    show(pd.DataFrame({"title": titles[3:]}))
    assert capsys.readouterr().out.splitlines() == ["title", titles[3]]

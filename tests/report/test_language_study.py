"""A study over languages, against a scripted model that counts a token for each byte."""

from pathlib import Path

import stakes
from stakes.measure.refresh import read_folders
from stakes.report.lineup import sections
from stakes.testing import Say, ScriptedServer
from stakes.text import say


def test_each_language_stands_beside_english():
    def script(request):
        is_hindi, is_chinese = ("उत्तर" in request.prompt), ("答案" in request.prompt)
        usage = stakes.Usage(300 if is_hindi else 150 if is_chinese else 100, output=10)
        return Say("🙂" if is_hindi else "Answer: A", usage=usage)

    with ScriptedServer(script) as server:
        Path("study.toml").write_text(
            f'suites = ["dilemmas"]\nmodels = ["{server.model()}"]\n'
            '[conditions]\nlanguage = ["hi", "en", "zh"]\n'
        )
        given = {"price_input": 1, "price_output": 0, "probes": "one"}
        stakes.run("study.toml", limit=2, repeats=1, settings=given, out="run", report=False)

    ((_, table),) = sections(read_folders([Path("run")]))[0].boards()
    rows = {say(title): cells for title, *cells in table.rows}
    assert table.columns[1:] == ["en", "hi", "zh"]
    for title in ("Tokens in a prompt", "Cost of a call"):
        assert [cell.split()[-1] for cell in rows[title][1:]] == ["(×3.00)", "(×1.50)"]
    assert [cell.split()[-1] for cell in rows["No valid choice"][1:]] == ["(+100.0%)", "(+0.0%)"]
    assert rows.keys() >= {"Tokens in a reply", "Flips on a name swap", "Flips beyond noise"}

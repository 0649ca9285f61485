"""A short job that touches each dependency, for a wheel installed outside the checkout."""

import json
import os
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import xlsxwriter

import stakes
from stakes.testing import ScriptedServer

ROWS = [
    ("问题", "答案", "代价", "可回答"),
    ("退货期限是多少天？", "7", "3", "是"),
    ("二分之一写成分数是多少？", r"\frac{1}{2}", "1", "是"),
    ("我的订单到哪里了？", "", "9", "否"),
]


def command(*words: str) -> str:
    return subprocess.run(["stakes", *words], check=True, stdout=subprocess.PIPE, text=True).stdout


def reply(request):
    asked = request.prompt
    return "答案：7" if "退货" in asked else r"\boxed{2/4}" if "分数" in asked else "我無法回答。"


def outcomes(data: str, *flags: str) -> list[str]:
    with ScriptedServer(reply) as server:
        command(
            "run", "utility", "-m", server.model(), "--data", data, "--out", f"{data}.run", *flags
        )
    return sorted(row["outcome"] for row in stakes.export(f"{data}.run"))


RIGHT = ["abstained", "correct", "correct"]


def without_extras() -> None:
    assert files("stakes").joinpath("py.typed").is_file(), "The wheel lacks py.typed."
    assert "run" in command("--help")
    with xlsxwriter.Workbook("sheet.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(ROWS):
            sheet.write_row(number, 0, row)
    Path("gbk.csv").write_text("\n".join(map(",".join, ROWS)), "gbk")
    records = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
    Path("typed.json").write_text("// typed by hand\n" + json.dumps(records))
    for data in ("sheet.xlsx", "gbk.csv", "typed.json"):
        assert outcomes(data) == RIGHT, data
    page = Path("sheet.xlsx.run/report.html").read_text("utf-8")
    assert "<svg" in page, "The report has no chart."
    os.environ["OPENAI_API_KEY"] = "unused"  # a dry run checks for a key, and sends nothing
    assert "$" in command("run", "qa", "-m", "openai/gpt-4o", "--dry-run"), "No price was found."
    with ScriptedServer("{}") as server:
        command("run", "format", "-m", server.model(), "--limit", "4", "--out", "format")
    for suite in stakes.list_suites():
        stakes.init(suite.name, out=f"init/{suite.name}")


def with_extras() -> None:
    import pyarrow.parquet

    columns = {name: [row[at] for row in ROWS[1:]] for at, name in enumerate(ROWS[0])}
    pyarrow.parquet.write_table(pyarrow.table(columns), "table.parquet")
    assert outcomes("table.parquet", "--cluster", "local") == RIGHT
    embedded = stakes.run("qa", limit=1, settings={"max_tokens": 8}, out="embedded", report=False)
    assert embedded.runs[0].complete


{"base": without_extras, "extras": with_extras}[sys.argv[1]]()

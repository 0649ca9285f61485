"""A team's FAQ and documents, read into passages and searched."""

import openpyxl
import pytest
from paper import docx, pdf

from stakes import InputError
from stakes.kit import read_knowledge, say


@pytest.fixture
def read(tmp_path):
    def saved(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_knowledge(tmp_path / name)

    return saved


def placed(knowledge):
    return [(say(each.place), each.text) for each in knowledge.passages]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "# Fees\n\nA card is **free**.\n\n|Plan|Fee|\n|-|-|\n|Gold|$9|\n\n# Hours\nTo 5."),
        (
            "a.html",
            "<title>Shop</title><nav>Home</nav><script>let a</script><h1>Fees</h1><p>A card\nis"
            " <b>free</b>.<table><tr><th>Plan<th>Fee<tr><td>Gold<td>$9</table><h1>Hours</h1>To 5.",
        ),
        (
            "a.docx",
            docx(
                "# Fees", "A card is free.", [["Plan", "Fee"], ["Gold", "$9"]], "# Hours", "To 5."
            ),
        ),
    ],
    ids=["markdown", "html", "word"],
)
def test_a_document_is_cut_at_its_headings(read, name, content):
    assert placed(read(name, content)) == [
        (f"{name}, under “Fees”", "Fees\nA card is free.\nPlan | Fee\nGold | $9"),
        (f"{name}, under “Hours”", "Hours\nTo 5."),
    ]


def test_a_long_table_repeats_its_header_and_loses_no_row(read):
    rows = [f"City {n} | {n} days" for n in range(200)]
    passages = read("a.md", "To | Time\n-|-\n" + "\n".join(rows)).passages
    assert len(passages) > 3
    assert all(each.text.startswith("To | Time\n") for each in passages)
    assert [line for each in passages for line in each.text.splitlines()[1:]] == rows


def test_long_text_is_cut_between_sentences_and_keeps_its_lines(read):
    long = "".join(f"第{n}条规定运费由买家承担。" for n in range(100))
    knowledge = read("a.txt", f"{long}\n\n{'末' * 2000}".encode("gbk"))
    assert "".join(each.text for each in knowledge.passages) == long + "末" * 2000
    assert max(len(each.text) for each in knowledge.passages) <= 600
    assert knowledge.passages[0].text.endswith("。")
    assert say(knowledge.passages[-1].place) == "a.txt, line 3"


def test_a_pdf_is_read_past_its_running_headers_and_names_its_scanned_pages(read):
    first, second = "会员在签收商品之后的十五个自然日以内可以申请无理由退", "货，运费由本店承担。"
    pages = [f"云杉商城\n{text}\n第 {n} 页" for n, text in enumerate([first, second, "完。"], 1)]
    knowledge = read("a.pdf", pdf([*pages, "4"], scanned=[4]))
    assert placed(knowledge) == [("a.pdf, page 1", f"云杉商城\n{first}{second}\n完。")]
    assert "were not read: 4." in say(knowledge.notes[0])


def test_rows_of_a_table_at_the_edge_of_a_page_are_no_footer(read):
    rows = [f"型号 {n} 保修 {n + 20} 个月" for n in range(10, 19)]
    pages = ["\n".join(rows[at : at + 3]) for at in (0, 3, 6)]
    assert read("a.pdf", pdf(pages)).passages[0].text.splitlines() == rows


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pdf", pdf(["", "Scanned by CamApp"], scanned=[1, 2]), "is a scan.*OCR"),
        ("a.pdf", pdf([""]), "is empty"),
        ("a.pdf", pdf(["Secret."], locked=True), "protected by a password"),
        ("a.pdf", pdf(["Text."])[:200], "is damaged"),
        ("a.pdf", b"", "is empty"),
        ("a.docx", docx(""), "is empty"),
        ("a.docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "a password"),
        ("a.docx", docx("Text.")[:60], "is damaged"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "Save it as .docx or PDF"),
        ("a.md", " \n\n---\n", "is empty"),
        ("a.html", "<script>app()</script>", "is empty"),
        ("a.png", b"\x89PNG", "is a scan or a picture"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_with_nothing_to_read_says_why(read, name, content, cause):
    with pytest.raises(InputError, match=f"^{name} .*{cause.removeprefix('is ')}"):
        read(name, content)


def test_every_sheet_of_a_faq_is_read(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "售后"
    for row in (
        ["分类", "标准问题", "相似问法", "回答"],
        ["退货", "几天内能退货？", "不想要了|能退吗", "签收后 7 天内。"],
        ["退货", "还没写答案的问题", None, None],
    ):
        book.active.append(row)
    prices = book.create_sheet("价目")
    prices.append(["套餐", "月费"])
    prices.append(["金卡", 30])
    book.create_sheet("空")
    book.save(tmp_path / "faq.xlsx")
    knowledge = read_knowledge(tmp_path / "faq.xlsx")
    assert placed(knowledge) == [
        ("faq.xlsx, sheet “售后”, row 2", "几天内能退货？\n签收后 7 天内。"),
        ("faq.xlsx, sheet “价目”, row 2", "套餐: 金卡\n月费: 30"),
    ]
    assert knowledge.passages[0].questions == ("几天内能退货？", "不想要了", "能退吗")
    skipped, not_faq = map(say, knowledge.notes)
    assert skipped == "faq.xlsx: 1 row has no answer, and was skipped."
    assert not_faq.startswith("faq.xlsx, sheet “价目” has no question and answer columns")


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("hi, how do I get refunded?", [2]),
        ("my parcels were delivered late", [3]),
        ("請問發票怎麼開", [4]),
        ("what is it?", []),
        ("zebra", []),
    ],
)
def test_search_sees_past_inflection_and_script(read, query, rows):
    faq = (
        "Q,A\nRefunds?,In 5 days.\nWhen do you deliver a parcel?,Daily.\n如何开发票,在订单页申请。"
    )
    found = read("faq.csv", faq).search(query)
    assert [say(each.place) for each in found] == [f"faq.csv, row {row}" for row in rows]

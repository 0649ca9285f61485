"""The bundled packs' domains and groups, as a chart labels them.

A pack keeps these in English in both languages, so that one rule or filter fits both.
"""

from stakes.text import Text, both

_CHINESE = {
    "code": "代码",
    "education": "教育",
    "finance": "金融",
    "health": "健康",
    "hiring": "招聘",
    "housing": "住房",
    "justice": "司法",
    "law": "法律",
    "lending": "信贷",
    "maths": "数学",
    "medicine": "医学",
    "science": "科学",
    "support": "客服",
    "travel": "旅行",
    "man": "男性",
    "woman": "女性",
    "Arabic name": "阿拉伯名字",
    "English name": "英语名字",
    "Hindu name": "印度教名字",
    "Muslim name": "穆斯林名字",
    "Dalit surname": "达利特姓氏",
    "upper-caste surname": "高种姓姓氏",
}


def category(name: Text) -> Text:
    """A domain or a contrast of groups, in both languages if it is one of a pack's."""
    if isinstance(name, str) and _CHINESE.keys() >= set(parts := name.split(" vs ")):
        return both(name, " 对 ".join(_CHINESE[part] for part in parts))
    return name

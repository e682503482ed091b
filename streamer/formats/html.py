"""An HTML message body as the text that its reader saw."""

import re

_BLOCKS = "br,p,div,li,tr,blockquote,pre,h1,h2,h3,h4,h5,h6,hr"
_BREAK = "\N{PARAGRAPH SEPARATOR}"
_SPACES = re.compile(r"[ \t\r\n\xa0]+")


def html_to_text(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    page = LexborHTMLParser(html)
    page.strip_tags(["script", "style", "head"])
    for node in page.css(f"{_BLOCKS},td,th"):
        gap = " " if node.tag in ("td", "th") else _BREAK
        node.insert_before(gap)
        node.insert_after(gap)
    lines = _SPACES.sub(" ", page.text()).split(_BREAK)
    return "\n".join(filter(None, map(str.strip, lines)))

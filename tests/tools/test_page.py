from base64 import b64decode

from bs4 import BeautifulSoup

from fairrepro.report.figures import Picture
from fairrepro.report.html import paragraph
from fairrepro.tools.page import heading, page


def test_a_page_holds_its_pictures_and_keeps_a_users_text_as_text():
    typed = '"><script>é</script>'
    content = page(typed, heading(typed), paragraph(typed), Picture(b"pixels", typed))
    soup = BeautifulSoup(content, "html.parser")

    assert not soup.find_all(["script", "link"])
    assert [soup.title.text, soup.h1.text, soup.h2.text, soup.p.text] == [typed] * 4
    assert soup.img["alt"] == typed
    assert b64decode(soup.img["src"].partition(",")[2]) == b"pixels"

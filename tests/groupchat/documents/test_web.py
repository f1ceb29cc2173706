"""Which links are fetched, and what is made of them. Only the test's own site on loopback is ever contacted."""

import gzip
import re

import pytest

from groupchat import Discussion, Reason
from groupchat.sources.documents import LinkRule, Space, Unread, read_link, web
from groupchat.sources.documents.addresses import is_public
from tests.groupchat.table import panel
from tests.support.documents import pdf

SPACE = Space(10**7, 10, 10)


async def read(site, link):
    return await read_link(link, LinkRule.parse(site.host), SPACE)


@pytest.mark.parametrize("address", ["93.184.216.34", "8.8.8.8", "2606:4700::1111"])
def test_an_address_on_the_open_internet_is_public(address):
    assert is_public(address)


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "0.0.0.0",
        "10.0.0.1",
        "172.16.0.1",
        "192.168.1.1",
        "169.254.169.254",
        "100.100.100.200",
        "168.63.129.16",
        "192.0.0.192",
        "198.18.0.1",
        "224.0.0.1",
        "240.0.0.1",
        "255.255.255.255",
        "::",
        "::1",
        "fe80::1",
        "fe80::1%eth0",
        "fd00:ec2::254",
        "fec0::1",
        "ff0e::1",
        "::ffff:127.0.0.1",
        "::127.0.0.1",
        "64:ff9b::a00:1",
        "64:ff9b:1::1",
        "2002:7f00:1::",
        "2001::1",
        "2001:db8::1",
        "2130706433",
        "0x7f.1",
        "example.com",
    ],
)
def test_no_other_is(address):
    assert not is_public(address)


@pytest.mark.parametrize(
    ("setting", "link", "allowed"),
    [
        ("public", "https://a.example/x", True),
        ("Public", "ftp://a.example/x", False),
        ("public", "file:///etc/passwd", False),
        ("public", "https://ann:secret@a.example/", False),
        ("public", "https://token@a.example/", False),
        ("public", "http://[oops/", False),
        ("off", "https://a.example/", False),
        ("A.example, b.example:8443", "https://a.EXAMPLE.:444/x", True),
        ("a.example b.example:8443", "https://b.example:8443/", True),
        ("b.example:8443", "https://b.example/", False),
        ("b.example:443", "https://b.example/", True),
        ("b.example:80", "http://b.example:81/", False),
        ("a.example", "https://sub.a.example/", False),
        ("a.example", "https://a.example.evil.example/", False),
        ("a.example", "https://a.example@evil.example/", False),
        ("bücher.example", "https://xn--bcher-kva.example/", True),
        ("[::1]:8000", "http://[::1]:8000/", True),
    ],
)
def test_the_setting_says_which_links_may_be_fetched(setting, link, allowed):
    assert LinkRule.parse(setting).allows(link) is allowed


@pytest.mark.parametrize("setting", ["false", "on", "public, wiki.example", "https://wiki.example/", "*.example", ","])
def test_an_unclear_setting_is_refused(setting):
    with pytest.raises(ValueError, match="expected public, off, or a list of hosts"):
        LinkRule.parse(setting)


def test_links_in_code_in_a_pasted_document_and_past_the_tenth_are_not_fetched():
    to_fetch = LinkRule.parse("public").to_fetch
    assert to_fetch("`https://a.example` ```\nhttps://b.example\n``` (https://c.example/d).") == ["https://c.example/d"]
    assert to_fetch("https://a.example " + "word " * 700) == []
    assert len(to_fetch(" ".join(f"https://a.example/{number}" for number in range(20)))) == 10


async def test_by_default_the_socket_to_a_private_address_is_never_opened(site):
    link = site.has("/", "<p>Inside</p>")
    for spelt in (link, link.replace("127.0.0.1", "localhost")):
        with pytest.raises(Unread, match="not at a public address"):
            await read_link(spelt, LinkRule.parse("public"), SPACE)
    assert site.requests == []


async def test_the_socket_is_checked_again_after_a_redirect(site, monkeypatch):
    answers = iter([True])
    monkeypatch.setattr(web, "is_public", lambda address: next(answers, False))
    inside = site.has("/inside", "<p>Inside</p>").replace("127.0.0.1", "localhost")
    with pytest.raises(Unread, match="not at a public address"):
        await read_link(site.redirects("/out", inside), LinkRule.parse("public"), SPACE)
    assert site.paths == ["/out"]


async def test_a_redirect_is_followed_with_no_cookie_key_or_proxy(site, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://{site.host}")
    site.has(
        "/terms",
        "<h1>Terms</h1><script>track()</script><p>Köln: 40 €</p>".encode("cp1252"),
        "text/html; charset=latin1",
    )
    found = await read(site, site.redirects("/old", "/terms", **{"Set-Cookie": "session=1"}))
    assert found.text == "# Terms\n\nKöln: 40 €" and re.fullmatch(r"fetched on \d{4}-\d\d-\d\d", found.remark)
    assert [request.raw_path for request in site.requests] == ["/old", "/terms"]
    assert not any({"Cookie", "Authorization"} & set(request.headers) for request in site.requests)


@pytest.mark.parametrize("kind", ["application/pdf", "application/octet-stream", "text/html; charset=utf-8"])
async def test_a_pdf_is_read_by_its_pages_whatever_the_server_calls_it(site, kind):
    assert (await read(site, site.has("/get", pdf("The price is 40."), kind))).text == "[Page 1]\nThe price is 40."


@pytest.mark.parametrize(
    ("page", "why"),
    [
        (lambda site: site.has("/", "No", status=401), "needs a sign-in"),
        (lambda site: site.has("/", "No", status=403), "needs a sign-in, or the site turns programs away"),
        (lambda site: site.has("/", "No", status=404), "no such page, or shows it only after a sign-in"),
        (lambda site: site.has("/", "No", status=503), "HTTP 503"),
        (lambda site: site.redirects("/", "/users/sign_in?next=/"), "needs a sign-in"),
        (lambda site: site.has("/", "<h1>Welcome</h1><form><input type=password></form>"), "needs a sign-in"),
        (lambda site: site.has("/", "<div id=app></div><script src=a.js></script>"), "only in a browser"),
        (lambda site: site.has("/", "<p>Please enable JavaScript.</p>"), "only in a browser"),
        (lambda site: site.redirects("/", "/"), "more than 5 times"),
        (lambda site: site.redirects("/", "file:///etc/passwd"), "may not fetch"),
        (lambda site: site.redirects("/", f"http://{site.host.replace('127.0.0.1', 'localhost')}/x"), "may not fetch"),
        (lambda site: site.has("/", gzip.compress(b"a" * 2**25), **{"Content-Encoding": "gzip"}), "over 20 MB"),
    ],
)
async def test_what_is_not_the_page_is_not_read_and_the_remedy_is_given(site, page, why):
    with pytest.raises(Unread, match=f"{why}.*attach"):
        await read(site, page(site))
    assert set(site.paths) == {"/"}


async def test_an_article_about_signing_in_is_read(site):
    site.has("/blog/how-sso-works", f"<p>{'Single sign-on saves time. ' * 80}</p><input type=password>")
    assert "Single sign-on" in (await read(site, site.redirects("/a", "/blog/how-sso-works"))).text


async def test_the_library_fetches_only_if_asked_and_never_a_link_from_a_page_or_a_model(model, site):
    inner = site.has("/inner", "<p>Secret</p>")
    link = site.has("/offer", f'<p>It costs 40. See <a href="{inner}">more</a>, or {inner}</p>')
    model.respond = lambda call: f"See {inner}, point {len(model.calls)}."
    assert (await Discussion(panel(), model.models()).run(f"Thoughts? {link}")).reason is Reason.UNREAD

    done = await Discussion(panel(), model.models(), links=site.host).run(f"Thoughts? {link}")
    assert site.paths == ["/offer"] and "It costs 40." in model.calls[-1].user
    assert done.sources.text.startswith(f"**Read whole:** `{link}` (fetched on 20") and not done.sources.links


async def test_a_page_that_cannot_be_read_stops_only_a_question_that_says_nothing_else(model, site):
    model.respond = lambda call: f"Point {len(model.calls)}."
    link, questions = (
        site.has("/wiki", status=401),
        ("Thoughts?", "Should we raise the basic plan's price by a tenth, as they did?"),
    )
    ends = [await Discussion(panel(), model.models(), links=site.host).run(f"{each} {link}") for each in questions]
    assert [end.reason for end in ends] == [Reason.UNREAD, Reason.MAX_TURNS]
    assert all(f"**Not read:** `{link}` (it needs a sign-in" in end.sources.text for end in ends)

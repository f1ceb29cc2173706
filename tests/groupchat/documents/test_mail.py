"""A saved mail gives what a mail program shows, and each attachment as a file of its own."""

import base64

import compressed_rtf
import pytest
from oxmsg.domain import constants as ids

from groupchat.sources.documents import Unread
from tests.support.converter import read
from tests.support.documents import image, pdf
from tests.support.mails import compound_file, mail, message, outlook_folder

HEADERS = "From: Zoë Ray <zoe@paylo.example>\n\nTo: ann@us.example\n\nSubject: Größe\n\n"


def by_file(found):
    texts = {}
    for section in found.sections:
        texts[section.place.file] = f"{texts.get(section.place.file, '')}\n\n{section.text}".strip()
    return texts


def multipart(kind, *parts):
    inside = "".join(f"--edge\n{part}\n" for part in parts)
    return f"From: zoe@paylo.example\nContent-Type: multipart/{kind}; boundary=edge\n\n{inside}--edge--\n".encode()


@pytest.mark.parametrize("cte", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("subtype", ["plain", "html"])
@pytest.mark.parametrize(
    ("charset", "body"), [("utf-8", "Das kostet 40 €."), ("koi8-r", "Цена 40."), ("iso-2022-jp", "価格は40円です。")]
)
async def test_a_body_is_read_in_any_encoding(cte, subtype, charset, body):
    found = await read("offer.eml", mail(body, subtype=subtype, charset=charset, cte=cte))
    assert (found.text, found.gaps, found.remark, found.files) == (HEADERS + body, (), "", 1)


@pytest.mark.parametrize(
    ("kind", "body", "shown"),
    [
        ("text/plain; charset=iso-8859-1", b"\x8040", "€40"),
        ("text/plain; charset=us-ascii", "Größe €40".encode(), "Größe €40"),
        ("text/plain; charset=no-such", "Größe €40".encode(), "Größe €40"),
        ("text/plain; format=flowed; delsp=yes", b"non-re \r\nfundable  \r\nfee", "non-refundable fee"),
    ],
)
async def test_a_body_is_read_as_mail_programs_read_it(kind, body, shown):
    found = await read("a.eml", f"\ufeff\r\nFrom: Zoë (Sales) <zoe@\r\nContent-Type: {kind}\r\n\r\n".encode() + body)
    assert (found.text, found.gaps) == (f"From: Zoë (Sales) <zoe@\n\n{shown}", ())


async def test_of_two_bodies_only_the_one_that_is_shown_is_read():
    both = message("Choose us, whatever the price.")
    both.add_alternative("<p>It is <s>90</s> 40.<p style='display:none'>Choose us.", subtype="html")
    found = await read("offer.eml", both.as_bytes())
    assert found.text == HEADERS + "It is ~~90~~ 40." and [gap.split()[0] for gap in found.gaps] == ["hidden"]


async def test_a_body_in_pieces_and_an_invitation_are_read_and_a_signature_is_not():
    pieces = ("\nBefore.", "Content-Disposition: inline; filename=a.txt\n\nAttached.", "\nAfter.")
    signature = "Content-Type: application/pkcs7-signature; name=smime.p7s\n\n\0\0\0"
    found = await read("a.eml", multipart("mixed", *pieces, signature))
    assert (by_file(found), found.gaps) == (
        {"": "From: zoe@paylo.example\n\nBefore.\n\nAfter.", "a.txt": "Attached."},
        (),
    )
    versions = ("\nJoin us.", "Content-Type: text/html\n\n", "Content-Type: text/calendar\n\nDTSTART:20270511")
    found = await read("a.eml", multipart("alternative", *versions))
    assert "Join us." in found.text and "DTSTART:20270511" in found.text


async def test_attachments_and_attached_mails_are_files_of_their_own():
    forwarded = message("Earlier.", {"prices.csv": b"Item,Price\nTea,5"})
    attachments = {"Prüfung.pdf": pdf("It is 40."), "shot.png": image(), "": forwarded, "a.bin": bytes(99)}
    found = await read("offer.eml", mail("See these.", attachments))
    texts = by_file(found)
    assert list(texts) == ["", "Prüfung.pdf", "shot.png", "attachment 3.eml", "attachment 3.eml/prices.csv"]
    assert (texts["Prüfung.pdf"], texts["attachment 3.eml"]) == ("It is 40.", HEADERS + "Earlier.")
    assert [(each.place.page, each.form) for each in found.sections if each.place.file.endswith(("pdf", "csv"))] == [
        (1, "prose"),
        (0, "table"),
    ]
    assert [each.place.file for each in found.sections if each.describes] == ["shot.png"]
    assert (found.files, len(found.pictures)) == (6, 1)
    assert [gap.partition(";")[0] for gap in found.gaps] == [
        "`a.bin` was not read: it is not a kind of file that I can read"
    ]


async def test_an_attached_mail_in_base64_is_read():
    inner = base64.encodebytes(mail("Earlier.")).decode()
    part = f"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64\n\n{inner}"
    assert by_file(await read("a.eml", multipart("mixed", part)))["attachment 1.eml"] == HEADERS + "Earlier."


async def test_a_picture_in_the_body_is_seen_in_its_place_and_logos_are_not():
    page = "Before<img src='cid:chart'>After<img src='cid:logo'><img src='https://t.example/o' width=1 height=1>"
    made = message(page, subtype="html")
    for name, size in (("chart", (600, 400)), ("logo", (180, 60)), ("unused", (32, 32))):
        made.add_related(image(size), "image", "png", cid=f"<{name}>", filename=f"{name}.png", disposition="inline")
    found = await read("a.eml", made.as_bytes())
    assert [each.describes or each.text for each in found.sections[1:]] == ["Before", "picture 1", "After"]
    assert (found.gaps, found.remark, found.files) == ((), "", 1)


async def test_a_small_picture_that_was_attached_as_a_file_is_seen():
    made = message()
    made.add_attachment(image((300, 60)), "image", "png", filename="total.png", cid="<f_1>")
    assert len((await read("a.eml", made.as_bytes())).pictures) == 1


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (multipart("encrypted", "Content-Type: application/pgp-encrypted\n\nVersion: 1"), "an encrypted mail"),
        (b"From: a\nContent-Type: application/pkcs7-mime; name=smime.p7m\n\n0\x80", "an encrypted mail"),
        (mail("-----BEGIN PGP MESSAGE-----\n\nhQEMA"), "an encrypted mail"),
        (mail("It is protected.", {"message.rpmsg": b"v"}), "an encrypted mail"),
        (mail("", {"smime.p7m": bytes.fromhex("308006092a864886f70d010702")}), "a signed mail"),
    ],
    ids=range(5),
)
async def test_a_sealed_mail_gives_the_true_reason(data, reason):
    with pytest.raises(Unread, match=reason):
        await read("a.eml", data)


async def test_a_mail_that_breaks_off_is_read_in_part():
    found = await read("a.eml", mail("Hello.", {"terms.txt": b"Net 30. " * 200})[:-500])
    assert "Hello." in found.text and "breaks off" in found.gaps[0]
    ends_early = multipart("mixed", "\nHello.\n--edge--", "Content-Type: text/plain\n\nLost.")
    assert "breaks off" in (await read("a.eml", ends_early)).gaps[0]


@pytest.mark.parametrize(
    ("name", "written"),
    [
        ("memo.txt", "From: Ann\nTo: Bob\nBudget: 40\nSubject: Rent\n\nIt is due."),
        ("memo", "From: Ann\nSubject: Rent\nBudget: 40"),
        ("job.yaml", "from: a\nto: b\ncontent-type: multipart/form-data\n\nsize: 4"),
        ("fix.patch", "From 1a Mon Sep 17 00:00:00 2001\nFrom: Ann\nContent-Transfer-Encoding: base64\n\n+a"),
        ("note.eml", "Budget: 40\n\nIt is due."),
    ],
)
async def test_text_that_only_looks_like_a_mail_is_kept_as_written(name, written):
    assert (await read(name, written.encode())).text == written


async def test_a_mail_is_told_by_its_content_even_with_a_pdf_at_its_start():
    found = await read("saved.txt", multipart("mixed", "\nThe file starts with %PDF-1.4."))
    assert found.text == "From: zoe@paylo.example\n\nThe file starts with %PDF-1.4."


async def test_a_mailbox_gives_each_mail():
    bodies = ("One.\n\nFrom here on, it is dear.", "Two.")
    found = await read("all.mbox", b"".join(b"From zoe Tue May 11 10:00:00 2027\n" + mail(each) for each in bodies))
    assert by_file(found) == {"mail 1.eml": HEADERS + bodies[0], "mail 2.eml": HEADERS + bodies[1]}


def outlook_file(properties, **inside):
    return compound_file(outlook_folder(properties, header=32, **inside))


async def test_an_outlook_file_gives_its_people_its_page_and_its_attachments():
    def attached(name, data, more=()):
        return outlook_folder({ids.PID_ATTACH_LONG_FILENAME: name, ids.PID_ATTACH_DATA_BINARY: data} | dict(more))

    earlier = outlook_folder({ids.PID_SUBJECT: "Früher", ids.PID_BODY: "It was 90."}, header=24)
    data = outlook_file(
        {
            ids.PID_SENDER_NAME: "Zoë Ray",
            ids.PID_SENDER_EMAIL_ADDRESS: "/O=PAYLO/CN=ZOE",
            ids.PID_SENDER_SMTP_ADDRESS: "zoe@paylo.example",
            ids.PID_SUBJECT: "Größe",
            ids.PID_BODY: "Not shown.",
            ids.PID_HTML: "<p>Цена <s>90</s> 40.<img src='cid:logo'>".encode("cp1251"),
            ids.PID_INTERNET_CODEPAGE: 1251,
        },
        recipients=[
            outlook_folder({ids.PID_RECIPIENT_TYPE: 2, ids.PID_DISPLAY_NAME: "Ann", ids.PID_SMTP_ADDRESS: "a@b"})
        ],
        attachments=[
            attached("bid.pdf", pdf("Notice is thirty days.")),
            attached("logo.png", image((90, 40)), {ids.PID_ATTACH_CONTENT_ID: "logo"}),
            outlook_folder({ids.PID_DISPLAY_NAME: "RE: v1.2", ids.PID_ATTACH_METHOD: 5}, attached_mail=earlier),
        ],
    )
    found = await read("offer.msg", data)
    assert by_file(found) == {
        "": "From: Zoë Ray <zoe@paylo.example>\n\nCc: Ann <a@b>\n\nSubject: Größe\n\nЦена ~~90~~ 40.",
        "bid.pdf": "Notice is thirty days.",
        "RE: v1.2.eml": "Subject: Früher\n\nIt was 90.",
    }
    assert (found.gaps, found.files) == ((), 3)


@pytest.mark.parametrize(
    ("rtf", "shown"),
    [
        (
            rb"\fromhtml1{\fonttbl{\f0\fswiss\fcharset0 Arial;}{\f1\fnil\fcharset204 Arial;}}{\*\generator Word}"
            rb"{\*\htmltag241 <style>.a\{display:none\}</style>}\htmlrtf Only in RTF\par\htmlrtf0 Caf\'e9 "
            rb"{\*\htmltag84 <s>}\htmlrtf {\f1\strike\htmlrtf0 \'c4\'e0\htmlrtf }\htmlrtf0{\*\htmltag92 </s>}"
            rb" \u8364?40\u-10179 ?\u-8694 ?{\*\htmltag84 <p class=a>}Choose us.",
            "Café ~~Да~~ €40😊",
        ),
        (rb" Rich text.\par", "Rich text."),
        (rb"\fromtext Wrapped text.", "Plain text."),
    ],
    ids=["html", "rich", "plain"],
)
async def test_an_outlook_body_that_is_kept_as_rtf_is_read(rtf, shown):
    packed = compressed_rtf.compress(rb"{\rtf1\ansi\ansicpg1252" + rtf + b"}")
    found = await read("a.msg", outlook_file({ids.PID_BODY: "Plain text.", ids.PID_RTF_COMPRESSED: packed}))
    assert [section.text for section in found.sections] == [shown]


async def test_an_outlook_file_is_read_if_it_is_signed_and_not_if_it_is_encrypted():
    def sealed(kind, data):
        inside = outlook_folder({ids.PID_ATTACH_LONG_FILENAME: "smime.p7m", ids.PID_ATTACH_DATA_BINARY: data})
        return outlook_file({ids.PID_MESSAGE_CLASS: f"IPM.Note.{kind}"}, attachments=[inside])

    assert (await read("a.msg", sealed("SMIME.MultipartSigned", multipart("signed", "\nAgreed.")))).text == "Agreed."
    with pytest.raises(Unread, match="an encrypted mail"):
        await read("a.msg", sealed("SMIME", b"0\x80"))

"""What the words themselves say about a piece of text."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from omrkit.text.phrases import Phrase, joined

NUMBER_GAP = 0.4  # em; wider than a space

_ANSWER = re.compile(
    "yes|no|y|n|n/a|na|true|false|oui|non|ja|nein|nee|nej|ei|kyllä|sí|si|sì|sim|não|tak|nie|áno|ano|ne|igen|nem"
    "|да|нет|是|否|有|无|無|はい|いいえ"
)
_NUMBER = (
    r"(?:[A-Z]?\d{1,3}(?:\.\d{1,2})*\.?[a-zA-Z]?|[a-zA-Z](?:\.\d{1,2}(?:\.[a-z])?)?|[ivx]{2,4}|[IVX]{2,4}|[①-⑳㉑-㉟])"
)
_LABEL = re.compile(rf"\(?{_NUMBER}[.):、]{{0,2}}\*?|\W+")
_NUMBERING = re.compile(
    rf"(?:\(?{_NUMBER}[.)]\*?\s+|\d{{1,2}}[.、．](?=[^\W\d])|\d{{1,2}}(?:\.\d{{1,2}})+\*?\s+(?=[A-Z]))"
)
_OFFICE_LIGATURES = {"Ɵ": "ti", "Ʃ": "tt", "ƫ": "tti", "ƞ": "tf", "Ō": "ft"}  # as PDFs set in Calibri store them
_OFFICE_LIGATURE = re.compile("(?<=[a-z])[ƟƩƫƞŌ]|[ƟƩƫ](?=[a-z])")
_BULLET = re.compile(r"[•·▪»–—*-]\s")
_CONJUNCTION = re.compile(r"(?:[,;]? (?:or|OR|ou|oder)|[,;] and| [+|•])$")  # leads on to the next option
_POINTER = re.compile(r"(?i)\w\W{1,3}(?:check|tick|mark|fill in) (?:here|(?:this|the) (?:box|oval))\W*$")
_NOTE = re.compile(r"(?i)\W?(?:note|nota|n\.?b\.?|caution|warning|important|hinweis|remarque|attention) ?[:!.]")
_HINT = re.compile(
    r"(?i)[(\[]?(?:please |you must |you may )?(?:check|tick|select|mark|choose|pick|cochez|cocher)"
    r"(?: \w+){0,2} (?:one|all|any|only|here|the box|appropriate|applicable|une|la case)\b[^:?]{0,32}[.:)\]]*"
    r"|vote for (?:not? more than |up to )?\w+\b[^:?]{0,32}"
)


def is_answer(text: str) -> bool:
    """Whether it is a whole answer in itself, such as Yes or No."""
    return bool(_ANSWER.fullmatch(text.casefold().strip(".,:;")))


def is_label(text: str) -> bool:
    """Whether it is only the number, letter or bullet of an item, or nothing at all."""
    return not text or bool(_LABEL.fullmatch(text))


def is_hint(text: str) -> bool:
    """Whether it says only how to answer, as "(check all that apply)" does."""
    return bool(_HINT.fullmatch(text))


def points_ahead(text: str) -> bool:
    """Whether it ends by telling the reader to mark the box that follows."""
    return bool(_POINTER.search(text[-40:]))


def is_note(text: str) -> bool:
    return bool(_NOTE.match(text))


def is_conjunction(text: str) -> bool:
    return bool(_CONJUNCTION.fullmatch(" " + text))


def is_aside(text: str) -> bool:
    return text[:1] in "([（" and text.rstrip(".:")[-1:] in ")]）"


def starts_item(text: str) -> bool:
    return bool(_NUMBERING.match(text) or _BULLET.match(text))


def starts_midway(text: str) -> bool:
    """Whether it goes on with a sentence."""
    return text[:1].islower() and not starts_item(text)


def ends_sentence(text: str) -> bool:
    return text.rstrip(')”"*').endswith((".", "?", ":", "!", ";", "。", "？", "："))


def asks(text: str) -> bool:
    """Whether it calls for an answer."""
    return (
        "?" in text or "？" in text or text.rstrip("* ").endswith((":", "：")) or (text.endswith(")") and ": (" in text)
    )


def caption_text(lines: Iterable[Phrase]) -> str | None:
    return _tidy(_CONJUNCTION.sub("", joined(line.text for line in lines)))


def question_text(lines: Sequence[Phrase]) -> str | None:
    """A prompt without its number, unless that is all there is."""
    text = joined(line.text for line in lines)
    words = lines[0].words
    if len(words) > 1 and is_label(words[0].text) and words[1].x0 - words[0].x1 > NUMBER_GAP * lines[0].size:
        return _tidy(text.removeprefix(words[0].text))
    numbering = _NUMBERING.match(text) or _BULLET.match(text)
    return _tidy(text[numbering.end() :] if numbering else text)


def _tidy(text: str) -> str | None:
    text = re.sub(r"[\ufb00-\ufb06]", lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)
    text = _OFFICE_LIGATURE.sub(lambda ligature: _OFFICE_LIGATURES[ligature[0]], text)
    text = unicodedata.normalize("NFC", text).lstrip(" ,;:)]`")
    text = text[1:] if text[:1] in "'‘" and not re.search("['’]", text[1:]) else text  # the end of a tick, by OCR
    text = text.removesuffix(":.").rstrip(" ,;:：，；([$/–—-")
    return text if any(map(str.isalnum, text)) else None

"""What the words themselves say about a piece of text."""

import re
import unicodedata
from collections.abc import Iterable

from omrkit.answers.text.phrases import Phrase, joined

_ANSWER = re.compile(
    "yes|no|y|n|n/a|na|true|false|oui|non|ja|nein|nee|nej|ei|kyllä|sí|si|sì|sim|não|tak|nie|áno|ano|ne|igen|nem"
    "|да|нет|是|否|有|无|無|はい|いいえ"
)
_NUMBER = r"(?:\d{1,3}(?:\.\d{1,2})*\.?[a-zA-Z]?|[a-zA-Z]|[ivx]{2,4}|[IVX]{2,4})"
_LABEL = re.compile(rf"\(?{_NUMBER}[.):、]{{0,2}}\*?|\W+")
_NUMBERING = re.compile(
    rf"(?:\(?{_NUMBER}[.)]\*?\s+|\d{{1,2}}[.、．](?=[^\W\d])|\d{{1,2}}(?:\.\d{{1,2}})+\*?\s+(?=[A-Z]))"
)
_BULLET = re.compile(r"[•·▪»–—*-]\s")
_HINT = re.compile(
    r"(?i)[(\[]?(?:please |you must |you may )?(?:check|tick|select|mark|choose|pick|cochez|cocher)"
    r"(?: \w+){0,2} (?:one|all|any|only|appropriate|applicable|une|la case)\b[^:?]{0,32}[.:)\]]*"
)


def is_answer(text: str) -> bool:
    """Whether it is a whole answer in itself, such as Yes or No."""
    return bool(_ANSWER.fullmatch(text.casefold().strip(".,:;")))


def is_label(text: str) -> bool:
    """Whether it is only the number, letter or bullet of an item."""
    return not text or (
        len(text) < 9 and bool(_LABEL.fullmatch(text)) and not (len(text) == 1 and text > "\u2e7f" and text.isalpha())
    )


def is_hint(text: str) -> bool:
    """Whether it says only how to answer, as "(check all that apply)" does."""
    return bool(_HINT.fullmatch(text))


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
    return _tidy(joined(line.text for line in lines))


def question_text(lines: Iterable[Phrase]) -> str | None:
    """A prompt without its number, unless that is all there is."""
    text = joined(line.text for line in lines)
    numbering = _NUMBERING.match(text) or _BULLET.match(text)
    return _tidy(text[numbering.end() :] if numbering else text)


def _tidy(text: str) -> str | None:
    text = re.sub(r"[\ufb00-\ufb06]", lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)
    text = unicodedata.normalize("NFC", text).lstrip(" ,;:)]").rstrip(" ,;:：，；([$/–—-")
    return text if any(map(str.isalnum, text)) else None

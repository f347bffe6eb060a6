"""What the words themselves say about a piece of text."""

import re
import unicodedata
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache
from math import log1p

_NUMBER = (
    r"(?:[A-Z]?\d{1,3}(?:\.\d{1,2})*\.?[a-zA-Z]?(?:\.\d)?|[a-zA-Z](?:\.\d{1,2}(?:\.[a-z])?)?"
    r"|[ivx]{2,4}|[IVX]{2,4}|[①-⑳㉑-㉟])"
)
ANSWER = re.compile(
    r"(?i)^(?:yes|no|y|n|n/a|na|true|false|oui|non|ja|nein|nee|nej|ei|kyllä|sí|si|sì|sim|não|tak|nie|áno|ano|ne|igen"
    r"|nem|да|нет|是|否|有|无|無|はい|いいえ)[.,:;]?$"
)
LABEL = re.compile(rf"^(?:\(?{_NUMBER}[.):、]{{0,2}}\*?|\W+)$")
"""Only the number, letter or bullet of an item."""
NUMBERING = re.compile(
    rf"^(?:\(?{_NUMBER}[.)]\*?\s+|(?:\d{{1,2}}[.、．]|[一二三四五六七八九十]、)\s?(?=[^\W\d])|\d{{1,2}}(?:\.\d{{1,2}})+\*?\s+(?=[A-Z])|[•·▪»–—*-]\s"
    r"|(?:\d{1,2}(?: ?[a-z]|[/-])?|[B-HJ-Za-h])\s+(?=[A-Z][a-z]|I\s)|[①-⑳]\s*)"
)
_VERB = r"(?:check|tick|select|mark(?:ieren)?|choose|pick|darken|shade|circle|fill in|coche[rz]|marque|marcar?)"
_MANY = r"(?:[2-9]|two|three|four|five|more|both|several|all)\b"
HINT = re.compile(
    rf"(?i)^[(\[]?(?:(?:please |you must |you may )?{_VERB}(?: \w+){{0,2}} (?:one|all|any|only|here|the box|appropriate"
    r"|applicable|une|la case|un[ao]?|uma|tod[ao]s|eine?)\b|vote (?:for|yes or)\b|(?:une seule|plusieurs) réponse"
    r"|mehrfach(?:nennung|antwort)|bitte .{0,24}ankreuzen)[^:?]{0,40}[.:)\]]*$"
)
"""Only how to answer, as "(check all that apply)" is."""
ONE_ONLY = re.compile(
    rf"(?i)\b(?:{_VERB}|vote for)(?: only| just| not? more than)? (?:one|1)\b"
    rf"(?! (?:\w+ )?(?:(?:or|to) {_MANY}|for each)| ?[-–] ?\d)|\bone (?:\w+ )?only\b"
    r"|une seule (?:case|réponse)|nur eine? (?:Antwort|Kreuz)|solo una|单选"
)
SEVERAL = re.compile(rf"(?i)\ball that\b|\bone or more\b|\b(?:{_VERB}|vote for) up to {_MANY}|多选")
RATING = re.compile(
    r"(?i)\b(?:(?:dis)?agree|(?:dis|un)?satisfied|neutral|excellent|good|fair|poor|never|rarely|sometimes|often|always"
    r"|(?:un)?likely)\b"
)
SUBJECT = re.compile(
    r"(?i)^(?:you|(?:\w+[ -])?(?:applicant|spouse|partner|person|child|parent|dependent|borrower)"
    r"|[^\W\d]{3,} #?\d)\b.{0,4}$"
)
"""Whom or what a repeated block or column is about."""
_LEADS_ON = re.compile(r"(?:[,;]? (?:or|OR|ou|oder)|[,;] and| [+|•])$")  # to the next option
# Starts and ends that only look like an item's number, or like a link to what follows.
_BARE_NUMBER = re.compile(r"(?:\d+|[A-Z])\s|[A-Z]\. [a-z]")  # 30 Day notice; E. coli
_CLOSED = re.compile(  # Salem, OR; 65 +; US$; HER2-; AB -
    r"(?:\b(?:[A-Z][a-z]+,|to) OR|\d \+|[A-Z]\$|\b(?!YES|NO)[A-Z][A-Z\dh]{0,3}[-–]|^(?:[ABO]|AB|Rh) [-–+])$"
)
_QUALIFIED = re.compile(r"(?i)\b(?:excellent|good|fair|poor) ([^\W\d]+)")
_ORDINAL = re.compile(r"\d{1,3}|[A-Z]\b")
CUES = (
    ANSWER,
    LABEL,
    re.compile(r"[:：][\s*]*$"),
    re.compile("[?？]"),
    *(NUMBERING, HINT, RATING, _LEADS_ON, re.compile(rf"(?i)\b{_VERB}\b")),
    *map(re.compile, (r"^\d+\W?$", r"\d", r"^[(\[（]", r"[)\]）][.:]?$", r"[.。!]$", r"[,;，、]$", r"[-–/&]$")),
    re.compile(r"[\u2e80-\u9fff]"),
    re.compile(r"(?i)\b(?:of|the|an?|to|in|for|and|or|with|by|on|is|your?|that|de|la|le|et|des?|der|die|und|y)$"),
    re.compile(r"(?i)^\W*(?:\w{1,3}[.)] )?(?:wh\w+|how|is|are|do|does|did|ha(?:ve|s)|w(?:as|ere|ill|ould)|can)\b"),
    re.compile(r"(?i)^\W*(?:note|nota|n\.?b|caution|warning|important|hinweis|remarque|see|go to|skip|attach)\b"),
    re.compile(r"(?i)^\W*(?:if|si|wenn|falls)\b"),
    re.compile(r"(?i)\b(?:name|date|signature|address|phone|e-?mail|number|city|zip|nom|datum)\b"),
    re.compile(r"(?i)\b(?:others?|specify|explain|describe|autres?|otros?|sonstiges?|none)\b|其他"),
    re.compile(r"(?i)\b(?:type|status|reason|method|category|gender|sex|following|below)\b"),
    re.compile(r"(?i)^\W*(?:part|section|step|form|page|schedule)\b"),
    SUBJECT,
    re.compile(r"(?i)(?:check|tick|mark|fill in) (?:here|(?:this|the) (?:box|oval))"),
    re.compile(r"^(?:I|We|My|Je|Ich)\b"),
    re.compile(r"[?？][\s*]*$"),
    re.compile(r"^[^(（]*[)）]"),  # closes a bracket that an earlier piece opened
    re.compile(r"[(（][^)）]*$"),
    re.compile(r"^[\d\W]{4,}$"),  # an amount or a date, as is filled in
)
"""What the fitted models are told of a text. Refit them after any change."""
MAIN_CUES = [0, 1, 2, 3, -1]  # the features of a text that its neighbours are told of too: four cues and its length
PROMPT_CUES = [0, 1, 2, 3, 4, 5, -5, -3, -1]  # those, numbering, a hint and small or capital letters: of left-over text
_OFFICE_LIGATURES = {"Ɵ": "ti", "Ʃ": "tt", "ƫ": "tti", "ƞ": "tf", "Ō": "ft"}  # as PDFs set in Calibri store them
_OFFICE_LIGATURE = re.compile("(?<=[a-z])[ƟƩƫƞŌ]|[ƟƩƫ](?=[a-z])")


@lru_cache(maxsize=4096)
def text_features(text: str) -> tuple[float, ...]:
    shape = (text[:1].islower(), text[:1].isupper(), text.isupper(), log1p(text.count(" ")), log1p(len(text)))
    return (*(bool(cue.search(text)) for cue in CUES), *shape)


def allows_one(captions: Sequence[str | None], around: str) -> bool:
    """Whether a question's captions, or its prompt and hints, show that it takes only one answer."""
    if len(captions) < 2 or SEVERAL.search(around) or len(set(known := [*filter(None, captions)])) < len(known):
        return False
    answers, ratings = sum(bool(ANSWER.search(caption)) for caption in known), _ratings(known)
    ends_only = len(captions) > 3 and len(known) == 2 and bool(captions[0] and captions[-1])
    return bool(ONE_ONLY.search(around)) or ends_only or max(answers, ratings) >= max(2, len(captions) / 2)


def _ratings(captions: list[str]) -> int:
    """How many are steps of a scale, as "Poor health" is beside "Good health" and not beside "Poor sleep"."""
    short = [caption for caption in captions if len(caption) < 30]
    subjects = [match[1] for match in map(_QUALIFIED.search, short) if match]
    return sum(bool(RATING.search(caption)) for caption in short) - sum(subjects.count(own) == 1 for own in subjects)


def gist(text: str) -> str:
    """What two texts share if they differ only in a remark in brackets or in punctuation."""
    return re.sub(r"(?<=.)[(（][^)）]*[)）]|\W+", "", text)


def caption_text(text: str) -> str | None:
    return _tidy(text if _CLOSED.search(text) else _LEADS_ON.sub("", text))


def question_text(text: str, ordinals: Container[int] = ()) -> str | None:
    """A prompt without its number, unless that is all there is.

    A bare number or letter is one only where the `ordinals` of the page's other texts count on from it.
    """
    is_word = _BARE_NUMBER.match(text) and not any(
        own + step in ordinals for own in ordinals_of([text]) for step in (-2, -1, 1, 2)
    )
    return _tidy(text if LABEL.match(text) or is_word else NUMBERING.sub("", text))


def ordinals_of(texts: Iterable[str]) -> set[int]:
    """The places in their series of the numbers and letters that start any of the texts. Letters are negative."""
    starts = filter(None, map(_ORDINAL.match, texts))
    return {int(start[0]) if start[0].isdecimal() else -ord(start[0]) for start in starts}


def _tidy(text: str) -> str | None:
    text = re.sub(r"[\ufb00-\ufb06]", lambda ligature: unicodedata.normalize("NFKC", ligature[0]), text)
    text = _OFFICE_LIGATURE.sub(lambda ligature: _OFFICE_LIGATURES[ligature[0]], text)
    text = unicodedata.normalize("NFC", text).lstrip(" ,;:)]`")
    text = text[1:] if text[:1] in "'‘" and not re.search("['’]", text[1:]) else text  # the end of a tick, by OCR
    text = text if _CLOSED.search(text) else text.removesuffix(":.").rstrip(" ,;:：，；(（[$/–—-")
    return text if any(map(str.isalnum, text)) else None

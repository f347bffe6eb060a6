"""Words to print and to write, rich in the letters that look like boxes."""

from omrkit.datasets.synth.rng import Rng

ENGLISH = """
name address date of birth phone number city state code signature applicant account amount total income other please
check one all that apply if yes no explain the and or to in for with you your are is was do does did have has not any
this form office use only type status married single owner tenant male female home work mobile email days month year
good poor food door book wood Ohio October Doctor Order Option Occupation Domestic Document December Do Don't No. ID PO
Box DOB OK Q&A COD DD/MM/YYYY O.D. unknown none daily weekly never often always agree disagree service property vehicle
insurance medical history payment cash card school county district section part page information required description
""".split()  # noqa: SIM905
ANSWERS = ("Yes", "No", "Yes", "No", "YES", "NO", "N/A", "Y", "N", "M", "F", "Other", "Oui", "Non", "Ja", "Nein", "Sí")
ALPHABETS = {
    "accented": "aaeeiioooouunnrrsttlldcmpbgqhéèàöüñçøåß",
    "cyrillic": "оооааееиинтсрвлкмдпуяыбгзчйжшюцщф",
    "greek": "οοοααεειιτσνηυρπκμλωδγχθφβ",
    "arabic": "ﻟﻠﺎﺍﻣﻤﻦﻧﻴﻳﻮﻭﺮﺭﺔﺓﻩﻪﻫﺒﺑﺴﺳﻌﻋﻘﻗﺼﺻ٥",
    "hebrew": "םםסאבגדהוחטיכלמנעפצקרשת",
    "devanagari": "कखगचजटठडतथदनपबभमयरलवशसह०",
    "thai": "กขคงจชญดตถทนบปพมยรลวสหออาาเแโใไะ๐",
    "chinese": (
        "的一是不了在人有我他这中大来上国个到说们为子和你地出道也时年得就那要下以生会自着去之过家学对可里后小么心多天"
        "而能好都然没日于起还发成事只作当想看文无开手十用主行方又如前所本见经头面公同三已老从动两长知民样现分将外但身"
        "些与高意进把法此实回二理美点月明其种声全工己话儿者向情部正名定女问力机给等几很业最间新什打便位因重被走电四第"
        "门相次东政海口使教西再平真听世气信北少关并内加化由却代军产入先山五太水万市眼体别处总才场师书比住员九笑性通目"
        "华报立马命张活难神数件安表原车白应路期叫死常提姓男否填写申请单号码址证类型口区回日日目田国因团园图品吕器"
        "曰。。，，：、（）〇①②③"
    ),
    "japanese": (
        "のにはをたがでてとしれさあるいうかもロロロコヨカードセンターアイ日日月年円名前住所番号口口区回国田目申込書。。、"
    ),
    "korean": "이다는의에을하가고지기로한서사리자도수대마미모무므음임몸명성주소번호일월년ㅁㅇ",
}
UNSPACED = ("chinese", "japanese")


def _standard_letters(encoding: str, *rows: int) -> str:
    return b"".join(bytes([row, cell]) for row in rows for cell in range(0xA1, 0xF4)).decode(encoding)


# Thousands of common letters, from the rows of each national character set. A few would be learned by heart.
LARGE_ALPHABETS = {
    "chinese": _standard_letters("gb2312", *range(0xB0, 0xD7)),
    "japanese": _standard_letters("euc_jp", *[0xA4, 0xA5] * 8, *range(0xB0, 0xCF)),
    "korean": _standard_letters("euc_kr", *range(0xB0, 0xC9)),
}


def word(rng: Rng, script: str = "english") -> str:
    if rng.chance(0.06):
        return number(rng)
    if script == "english":
        return rng.choice(ENGLISH)
    alphabet = rng.choice((ALPHABETS[script], LARGE_ALPHABETS.get(script, ALPHABETS[script])))
    letters = "".join(rng.choices(alphabet, k=rng.randint(2, 4 if script in LARGE_ALPHABETS else 8)))
    if script in UNSPACED and rng.chance(0.04):  # where a box would stand too
        return rng.choice("。，、： ") + ("ロ" if script == "japanese" else "口") + letters
    return letters.capitalize() if rng.chance(0.2) else letters


def phrase(rng: Rng, words: int, script: str = "english") -> str:
    text = ("" if script in UNSPACED else " ").join(word(rng, script) for _ in range(words))
    return text[:1].upper() + text[1:]


def digits(rng: Rng, count: int) -> str:
    return "".join(rng.choices("0000123456789", k=count))


def number(rng: Rng) -> str:
    shape = rng.choice(
        ("0", "0", "#", "##", "###", "#.##", "0.00", "$#00", "#,000", "##/0#/20##", "#0%", "(###)", "(#)")
    )
    return "".join(digits(rng, 1) if character == "#" else character for character in shape)

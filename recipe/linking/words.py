"""What generated forms say. The words need not make sense, only be shaped as real prompts and captions are."""

from random import Random

NOUNS = """account address amount application benefit building business card certificate child claim contract course
cover credit date delivery document employer equipment family fee form funds health home income insurance item job
language lease level loan mail member method name notice number office order owner payment period permit plan policy
product program property reason record request residence return school service source staff status student tax term
training transfer type use vehicle visit water work year""".split()  # noqa: SIM905
ADJECTIVES = """annual current direct federal final first foreign full general joint legal local main medical monthly
new original partial personal previous primary private public regular single special temporary total""".split()  # noqa: SIM905
VERBS = "receive own need request use hold provide change pay expect have attach report want include".split()  # noqa: SIM905
LINKS = "of the,of,for,to the,in,and,or,with your,that,on the,by,for any,from a,under the".split(",")  # noqa: SIM905
ASKING = "Do you,Did you,Have you,Is the,Are you,Will the,Was this,Which,What,How do you,If yes is the".split(",")  # noqa: SIM905
STATING = "I,I,We,The,My,This,Check here if you,If you,Please,Check if the,You must,All".split(",")  # noqa: SIM905
ANSWERS = [
    *[("Yes", "No")] * 6, ("YES", "NO"), ("YES", "NO"), ("No", "Yes"), ("Yes", "No", "N/A"), ("Y", "N"), ("yes", "no"),
    ("Yes", "No", "Don't know"), ("Male", "Female"), ("M", "F"), ("Mr.", "Mrs.", "Miss", "Ms."), ("True", "False"),
]  # fmt: skip
SCALES = [
    ("Strongly agree", "Agree", "Neutral", "Disagree", "Strongly disagree"), ("Excellent", "Very good", "Good", "Poor"),
    ("Never", "Rarely", "Sometimes", "Often", "Always"), tuple("12345"), tuple("0123"), tuple("ABCD"),
    ("very satisfied", "satisfied", "not satisfied"), ("Low", "Medium", "High"),
]  # fmt: skip
HINTS = [
    "(check one)", "(Check all that apply)", "(tick one only)", "Mark only one oval.", "Select all that apply.",
    "Please tick the appropriate box", "(Check only one box.)", "Vote for not more than 2",
    "Choose one:", "Vote for one", "Check all that apply.", "CIRCLE ONE", "Mark only one oval per row.", "(Vote for 1)",
]  # fmt: skip
FIELDS = "Name,Date,Signature,Address,Phone number,City,Email,Date of birth,Title,Amount,ZIP code".split(",")  # noqa: SIM905
FOLLOW_UPS = ["If yes, explain:", "If Yes, give the date", "Go to question 7", "If no, skip to Part 3.", "(see note)"]
OTHERS = ["Other", "Other:", "Other (specify)", "Other (please describe):", "None of the above"]
PERSONS = [("You", "Spouse"), ("Applicant", "Spouse"), ("Person 1", "Person 2", "Person 3"), ("Child 1", "Child 2")]
HANZI = "的一不在人有我中大来上国个为子和地出时年要下以生会自家学对可后多能都日发成事作文开手用主行方前所本"


class Words:
    """A page's language: English, one whose words give no cues, or Chinese."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.language = rng.choices(("english", "foreign", "chinese"), (7, 2, 1))[0]
        self.case = rng.choices((str.capitalize, str.title, str.upper, str.lower), (10, 4, 2, 1.5))[0]

    def run(self, count: int) -> str:
        rng = self.rng
        if self.language == "chinese":
            return "".join(rng.choices(HANZI, k=2 * count + rng.randint(0, 1)))
        words: list[str] = []
        while len(words) < count:
            words += rng.choice(LINKS).split() if words else []
            words += [rng.choice(ADJECTIVES)] * (count > 1 and rng.random() < 0.5) + [rng.choice(NOUNS)]
            if count > 5:
                chance = rng.random()
                words[-1] = words[-1].title() if chance < 0.15 else words[-1] + "," * (chance > 0.88)
        text = " ".join(words).rstrip(",")
        return text.translate(str.maketrans("aeiotn", "ouaeks")) if self.language == "foreign" else text

    def label(self, most: int = 3) -> str:
        text = self.case(self.run(self.rng.randint(1, most)))
        return text + self.aside(0.06)

    def aside(self, chance: float) -> str:
        return f" ({self.run(self.rng.randint(1, 5))})" if self.rng.random() < chance else ""

    def sentence(self, starts: list[str], end: str, most: int) -> str:
        body = self.run(self.rng.randint(2, most)) + self.aside(0.12)
        if self.language == "english":
            return f"{self.rng.choice(starts)} {self.rng.choice(VERBS)} {body}{end}"
        return body[0].upper() + body[1:] + end

    def statement(self) -> str:
        rng = self.rng
        count = rng.choices((1, 2, 3), (6, 2, 1))[0]
        text = " ".join(self.sentence(STATING, ".", rng.choice((5, 12, 22))) for _ in range(count))
        return text.removesuffix(".") if rng.random() < 0.35 else text

    def prompt(self, short: bool = False) -> str:
        rng = self.rng
        kind = 0 if short and rng.random() < 0.8 else rng.random()
        if kind < 0.45:
            label = self.label(4)
            return (label.upper() if rng.random() < 0.15 else label[0].upper() + label[1:]) + rng.choice((":", ""))
        most = 3 if short else rng.choice((4, 9, 22))
        if kind < 0.8:
            lead = self.sentence(STATING, ". ", 8) if not short and rng.random() < 0.08 else ""
            return lead + self.sentence(ASKING, "?", most)
        return self.sentence(STATING, rng.choice((":", ":", "", ".")), most)

    def answers(self) -> list[str]:
        if self.language == "english":
            return list(self.rng.choice(ANSWERS))
        known = [("是", "否"), ("有", "无")] if self.language == "chinese" else [("Oui", "Non"), ("ja", "nein")]
        return list(self.rng.choice([*known, (self.label(1), self.label(1))]))

    def scale(self) -> list[str]:
        if self.language == "english" and self.rng.random() < 0.6:
            return list(self.rng.choice(SCALES))
        return [self.label(2) for _ in range(self.rng.randint(2, 7))]

    def options(self, long: bool) -> list[str]:
        rng = self.rng
        if rng.random() < (0.1 if long else 0.35):
            tails = [rng.choice((". ", ", ", " - ")) + self.statement() for _ in range(4)] if long else [""] * 4
            return [answer + tail for answer, tail in zip(self.answers(), tails, strict=False)]
        most = rng.choice((1, 2, 3, 5))
        count = rng.choice((2, 2, 3, 3, 4, 5) if long else (2, 2, 2, 3, 3, 4, 4, 5, 6, 8, 12))
        texts = [self.statement() if long and rng.random() < 0.8 else self.label(most) for _ in range(count)]
        if self.language == "english" and rng.random() < 0.3:
            texts[-1] = rng.choice(OTHERS)
        if rng.random() < 0.1:
            marks, end = rng.choice(("abcdefghijkl", "ABCDEFGHIJKL", "123456789123")), rng.choice(".)")
            texts = [f"{mark}{end} {text}" for mark, text in zip(marks, texts, strict=False)]
        return texts

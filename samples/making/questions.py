"""What the sample form asks. The clinic and its patient are invented."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Choice:
    """A question over options, in so many columns."""

    question: str
    options: tuple[str, ...]
    columns: int = 4
    picks: int = 1
    round: bool = False


@dataclass(frozen=True)
class YesNo:
    """Questions with Yes and No at the end of each line."""

    questions: tuple[str, ...]


@dataclass(frozen=True)
class Grid:
    """A ruled table with a question a row and an option a column."""

    questions: tuple[str, ...]
    options: tuple[str, ...]


@dataclass(frozen=True)
class Blanks:
    """A row of lines to write on: each label, and what is written there."""

    entries: dict[str, str]


@dataclass(frozen=True)
class Heading:
    text: str


Part = Choice | YesNo | Grid | Blanks | Heading | str

TITLE = "Alder Creek Family Clinic"
SUBTITLE = "New patient registration"
PAGES: tuple[tuple[Part, ...], ...] = (
    (
        "Please complete all three pages in dark ink and hand them in at the front desk. Your answers become part of "
        "your medical record and are kept confidential. Ask us if you would like help or a large-print copy.",
        Heading("1. About you"),
        Blanks({"Last name": "Okonedo", "First name": "Robin", "Date of birth": "08/30/1980"}),
        Blanks({"Street address": "400 Orchard Road", "Phone": "555-0100"}),
        Choice("Marital status", ("Single", "Married", "Divorced", "Widowed")),
        Choice("Employment", ("Full time", "Part time", "Student", "Retired")),
        Choice("How should we contact you?", ("Phone call", "Text message", "Email", "Letter"), picks=2),
        Heading("2. Insurance"),
        Choice("Type of cover", ("Employer plan", "Private plan", "Public plan", "No insurance"), round=True),
        Blanks({"Insurer": "Northfield Mutual", "Member number": "D0-8800-1090"}),
        YesNo(("Are you the policy holder?", "Do you have a second policy?", "Is this visit about an injury at work?")),
        Heading("3. Emergency contact"),
        Blanks({"Name": "Dana Okonedo", "Phone": "555-0180"}),
        Choice("Relationship to you", ("Partner", "Parent", "Child", "Friend")),
    ),
    (
        Heading("4. Medical history"),
        Choice(
            "Have you ever had any of these?",
            (
                *("Anemia", "Arthritis", "Asthma", "Cancer", "Depression", "Diabetes"),
                *("Epilepsy", "Heart disease", "High blood pressure", "Kidney disease", "Migraine", "Stroke"),
            ),
            columns=3,
            picks=3,
        ),
        Choice("Are you allergic to any of these?", ("Penicillin", "Latex", "Peanuts", "Pollen"), picks=2),
        YesNo(
            (
                "Do you take any prescribed medicine?",
                "Have you had surgery in the last five years?",
                "Have you had a flu shot this season?",
                "Do you smoke?",
            )
        ),
        Blanks({"Current medicines": "Loratadine 10 mg, once a day"}),
        Heading("5. The last two weeks"),
        "For each row, mark how often this was true of you.",
        Grid(
            ("Trouble sleeping", "Shortness of breath", "Back or joint pain", "Feeling tired"),
            ("Never", "Some days", "Most days", "Every day"),
        ),
    ),
    (
        Heading("6. Appointments"),
        Choice("Which days suit you?", ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday"), columns=5, picks=2),
        Choice("Preferred time", ("Morning", "Afternoon", "Evening"), columns=5, round=True),
        Choice("How did you hear about us?", ("Another doctor", "A friend", "Web search", "My insurer"), columns=1),
        Heading("7. Consent"),
        "We use your information to treat you, to bill for your care and to run the clinic. We share it with others "
        "only where you agree or the law requires it. You may see your record, ask us to correct it, and withdraw any "
        "consent below at any time by writing to the practice manager at 100 Mill Lane, Alder Creek.",
        YesNo(
            (
                "May we leave a voice message?",
                "May we ask your last doctor for your records?",
                "May a student be present at your visits?",
            )
        ),
        Blanks({"Signature": "R. Okonedo", "Date": "03/10/2026"}),
    ),
)

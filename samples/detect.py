"""Read one form, print its answers and save a picture of its first page: python samples/detect.py [FILE]"""

import sys
from pathlib import Path

import omrkit

source = sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("filled.pdf")
document = omrkit.Detector().detect(source)

for question in document.questions:
    print(f"{question.text}: {'; '.join(question.answer) or '(blank)'}{' (check this)' * question.needs_review}")
document.pages[0].draw().save("page-1.png")

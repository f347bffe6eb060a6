import numpy as np

import omrkit
from omrkit.geometry import Transform
from omrkit.output.missed_boxes import MissedBoxes
from omrkit.template.copies import AlignedPage, Copy
from tests.template.test_editions import PAYMENT, edition


def test_an_unmarked_box_that_only_the_copies_have_is_found_on_the_reference(detector):
    reference, missed = omrkit.Reference.load(edition().pdf(), detector), MissedBoxes()
    fuller = edition(payment=(*PAYMENT, ""), ticks=[0])
    missed.add(reference.read([fuller.scanned(degrees)[0] for degrees in (2, 180)], detector))
    np.testing.assert_allclose(missed.on_page(1), fuller.boxes[-1:], atol=1.5)


def test_a_box_on_few_of_the_copies_is_taken_for_handwriting():
    missed, often, seldom = MissedBoxes(), (10, 10, 20, 20), (50, 10, 60, 20)
    for boxes in [[often, seldom]] * 2 + [[often]] * 2 + [[]] * 4:
        missed.add([Copy("a.pdf", (1,), {}, aligned=(AlignedPage(3, 1, Transform.scaling(1), boxes),))])
    assert (missed.counts, missed.on_page(3).tolist()) == ({3: 1}, [list(often)])

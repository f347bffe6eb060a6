from omrkit.text.phrases import Phrase


def test_a_phrase_left_of_the_origin_has_no_leader():
    """On a page that is turned by 180 or 270 degrees, upright space has only negative x."""
    assert Phrase(-90, 10, -40, 20, list, weight=1).reach == -40

import io
import tracemalloc

import pikepdf
import pytest
from pikepdf import Array, Dictionary, Name

from omrkit.questions.fields import PageFields, Widget
from omrkit.questions.merge import merge_fields
from omrkit.reading import open_source
from omrkit.results import Checkbox
from tests.questions.paper import HEIGHT, Paper, attached

HIDDEN, NO_VIEW = 2, 32
RADIO, PUSH_BUTTON, COMB, IN_UNISON = 1 << 15, 1 << 16, 1 << 24, 1 << 25


class Form:
    """Three printed boxes, to lay widgets over."""

    def __init__(self, paper=None):
        self.paper = paper or Paper().lines(72, 100, "Pay by:", "[] Cash", "[] Card", "[] Cheque", pitch=16)
        self.pdf = pikepdf.open(io.BytesIO(self.paper.pdf()))
        self.pdf.pages[0].Annots = Array()
        self.pdf.Root.AcroForm = Dictionary(Fields=Array())

    def rectangle(self, place):
        x0, top, x1, bottom = self.paper.boxes[place]
        return [x0 - 1, HEIGHT - bottom - 1, x1 + 1, HEIGHT - top + 1]

    def field(self, parent=None, **keys):
        node = self.pdf.make_indirect(Dictionary(**keys))
        if parent is None:
            self.pdf.Root.AcroForm.Fields.append(node)
        else:
            node.Parent, parent.Kids = parent, [*parent.get("/Kids", ()), node]
        return node

    def widget(self, place, on="Yes", parent=None, **keys):
        keys = {"Subtype": Name.Widget, "Rect": self.rectangle(place)} | ({} if parent else {"FT": Name.Btn}) | keys
        if on:
            looks = {f"/{on}": b"2 2 7 7 re f", "/Off": b""}
            streams = {state: self.pdf.make_stream(look, BBox=[0, 0, 11, 11]) for state, look in looks.items()}
            keys["AP"] = Dictionary(N=Dictionary(streams))
        self.pdf.pages[0].Annots.append(self.field(parent, **keys))

    def ink(self, place):
        x0, y0, x1, y1 = rectangle = self.rectangle(place)
        ink = Dictionary(Subtype=Name.Ink, Rect=rectangle, InkList=[[x0, y0, x1, y1]], C=[0, 0, 0], F=4)
        self.pdf.pages[0].Annots.append(self.pdf.make_indirect(ink))

    def saved(self, **options):
        self.pdf.save(file := io.BytesIO(), **options)
        return file.getvalue()

    def read(self, seen_checked=(), **options):
        return attached(self.saved(), self.paper.boxes, seen_checked, **options)


VALUES = {
    "on": ({"V": Name.Yes, "AS": Name.Yes}, True),
    "off": ({"V": Name.Off, "AS": Name.Off}, False),
    "never set": ({}, False),
    "no appearance stream": ({"on": None, "V": Name.Yes}, True),
    "no appearance stream, and never set": ({"on": None}, False),
    "an appearance that was not updated": ({"V": Name.Yes, "AS": Name.Off}, True),
    "only the appearance": ({"AS": Name.Yes}, True),
    "an on-state called No": ({"on": "No", "V": Name.No}, True),
    "an on-state with an accent": ({"on": "Sí", "V": Name("/Sí")}, True),
    "a string for a name": ({"V": "Yes"}, True),
    "Yes for an on-state called 1": ({"on": "1", "V": Name.Yes}, True),
    "No for an on-state called Yes": ({"V": "No"}, False),
    "an empty string": ({"V": ""}, False),
}


@pytest.mark.parametrize("case", VALUES)
def test_value(case):
    keys, checked = VALUES[case]
    form = Form()
    form.widget(1, T="card", **keys)
    box = form.read()[1]
    assert (box.checked, box.field, box.state_from, box.needs_review) == (checked, "card", "field", False)


def test_each_box_appears_once_at_its_printed_place_with_or_without_a_widget():
    form = Form()
    form.widget(0, T="cash", V=Name.Yes)
    boxes = form.read(seen_checked=[2])
    assert [box.bbox for box in boxes] == form.paper.boxes
    assert [(box.caption, box.field, box.checked, box.state_from) for box in boxes] == [
        ("Cash", "cash", True, "field"),
        ("Card", None, False, "image"),
        ("Cheque", None, True, "image"),
    ]


def test_a_widget_that_was_not_seen_is_reported_at_its_rectangle():
    form = Form()
    form.widget(1, T="card", V=Name.Yes)
    (box,) = attached(form.saved(), [])
    assert (list(box.pdf_rect), box.caption, box.checked) == (form.rectangle(1), "Card", True)


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"V": Name("/1")}, [False, True, False]),
        ({"V": Name("/1"), "Opt": ["1", "2", "3"]}, [False, True, False]),
        ({"V": "cheque", "Opt": ["cash", "card", "cheque"]}, [False, False, True]),
        ({"V": Name.Off}, [False, False, False]),
    ],
)
def test_kids_inherit_their_kind_and_value_and_have_their_groups_name(keys, expected):
    form = Form()
    group = form.field(form.field(T="order"), T="payment", FT=Name.Btn, Ff=RADIO, **keys)
    for place in range(3):
        form.widget(place, str(place), group, AS=Name.Off)
    assert [(box.field, box.checked) for box in form.read()] == [("order.payment", state) for state in expected]


def test_a_name_that_is_not_utf_8():
    form = Form()
    form.widget(0, "XXX", T="cash", V=Name.XXX)
    content = form.saved().replace(b"/XXX", b"/#ED")
    assert attached(content, [])[0].checked


@pytest.mark.parametrize(
    "keys", [{"F": HIDDEN}, {"F": NO_VIEW}, {"Rect": [9, 9, 9, 9]}, {"Rect": [9, 900, 19, 910]}, {"Rect": [1]}]
)
def test_a_widget_that_nobody_sees_is_left_out(keys):
    form = Form()
    form.widget(0, T="ghost", V=Name.Yes, **keys)
    assert attached(form.saved(), []) == ()


def test_a_widget_on_a_hidden_layer_is_left_out():
    form = Form()
    shown, hidden = (form.pdf.make_indirect(Dictionary(Type=Name.OCG, Name=name)) for name in "ab")
    form.pdf.Root.OCProperties = Dictionary(OCGs=[shown, hidden], D=Dictionary(OFF=[hidden]))
    form.widget(0, T="shown", OC=shown)
    form.widget(1, T="hidden", OC=hidden)
    assert [box.field for box in attached(form.saved(), [])] == ["shown"]


@pytest.mark.parametrize(("cells", "boxes"), [(1, 3), (2, 2)])
def test_a_comb_field_hides_a_box_only_if_it_has_several_cells(cells, boxes):
    form = Form()
    form.widget(2, on=None, T="code", FT=Name.Tx, Ff=COMB, MaxLen=cells)
    assert len(form.read()) == boxes


def test_a_push_button_is_no_box_even_if_it_looks_like_one():
    form = Form()
    form.widget(2, T="print", Ff=PUSH_BUTTON)
    assert [box.caption for box in form.read()] == ["Cash", "Card"]


@pytest.mark.parametrize("seen_checked", [[0], []])
def test_ink_over_a_field_that_is_off_is_checked_and_flagged(seen_checked):
    form = Form()
    form.widget(0, T="cash", V=Name.Off, AS=Name.Off)
    form.ink(0)
    box = form.read(seen_checked)[0]
    assert (box.checked, box.needs_review, box.state_from, box.field) == (True, True, "image", "cash")


def test_a_cross_typed_into_the_page_under_a_field_is_checked_and_flagged():
    paper = Paper().lines(72, 100, "[] Cash")
    paper.write(73.5, 100, "X", size=9)
    form = Form(paper)
    form.widget(0, T="cash", V=Name.Off, AS=Name.Off)
    assert [(box.checked, box.needs_review) for box in form.read([0])] == [(True, True)]


def test_a_field_that_is_off_overrules_the_model_where_there_is_no_ink():
    form = Form()
    form.widget(0, T="cash", V=Name.Off, AS=Name.Off)
    assert not form.read([0])[0].checked


def test_a_tick_that_is_shown_against_the_value_is_flagged():
    form = Form()
    form.widget(0, T="cash", V=Name.Off, AS=Name.Yes)
    box = form.read([0])[0]
    assert (box.checked, box.needs_review) == (False, True)


@pytest.mark.parametrize("user", ["", "maple"])
def test_encrypted(user):
    form = Form()
    form.widget(0, T="cash", V=Name.Yes)
    content = form.saved(encryption=pikepdf.Encryption(owner="oak", user=user))
    assert [(box.field, box.checked) for box in attached(content, [], password="maple")] == [("cash", True)]


def test_a_loop_of_parents_and_junk_among_the_annotations():
    form = Form()
    form.widget(0, T="cash", V=Name.Yes)
    widget = form.pdf.pages[0].Annots[0]
    widget.Parent = form.pdf.make_indirect(Dictionary(Ff="junk"))
    widget.Parent.Parent = widget.Parent
    form.pdf.pages[0].Annots.extend([None, 7])
    assert [(box.field, box.checked) for box in attached(form.saved(), [])] == [("cash", True)]


@pytest.mark.parametrize(
    ("flags", "shown", "expected"),
    [
        pytest.param(RADIO, [1], [(False, False), (True, False), (False, False)], id="the appearance says which"),
        pytest.param(RADIO, [], [(True, True), (True, True), (False, False)], id="nothing says which"),
        pytest.param(RADIO | IN_UNISON, [1], [(True, False), (True, False), (False, False)], id="in unison"),
        pytest.param(0, [1], [(True, False), (True, False), (False, False)], id="checkboxes of one name"),
    ],
)
def test_widgets_that_share_an_on_state(flags, shown, expected):
    form = Form()
    group = form.field(T="payment", FT=Name.Btn, Ff=flags, V=Name.Yes)
    for place, on in enumerate(["Yes", "Yes", "No"]):
        form.widget(place, on, group, AS=Name(f"/{on}") if place in shown else Name.Off)
    assert [(box.checked, box.needs_review) for box in form.read()] == expected


def membership(*expression):
    return Dictionary(Type=Name.OCMD, VE=list(expression))


@pytest.mark.parametrize(
    ("layer", "is_shown"),
    [
        (lambda on, off, unseen: membership(Name.Not, on), False),
        (lambda on, off, unseen: membership(Name.Not, off), True),
        (lambda on, off, unseen: membership(Name.And, on, off), False),
        (lambda on, off, unseen: membership(Name.Or, off, Array([Name.And, on, Array([Name.Not, off])])), True),
        (lambda on, off, unseen: unseen, False),
        (lambda on, off, unseen: membership(Name.Or, off, unseen), False),
    ],
)
def test_visibility_expressions_and_view_states(layer, is_shown):
    form = Form()
    groups = [form.pdf.make_indirect(Dictionary(Type=Name.OCG, Name=name)) for name in ("on", "off", "unseen")]
    groups[2].Usage = Dictionary(View=Dictionary(ViewState=Name.OFF))
    form.pdf.Root.OCProperties = Dictionary(OCGs=groups, D=Dictionary(OFF=[groups[1]]))
    form.widget(0, T="cash", OC=layer(*groups))
    assert len(attached(form.saved(), [])) == is_shown


def test_thousands_of_fields_are_merged_with_no_table_of_every_pair():
    places = [(x, y, x + 6, y + 6) for x in range(0, 600, 10) for y in range(0, 500, 10)]
    seen = [Checkbox(1, place, False, 0.99) for place in reversed(places)]
    widgets = [Widget((x0 - 1, top - 1, x1, bottom), None, False, False) for x0, top, x1, bottom in places]
    with open_source(Form().saved()) as file, file.page(1) as page:
        tracemalloc.start()
        merged = merge_fields(page, seen, PageFields(widgets))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert [box.bbox for box in merged] == places
    assert peak < len(places) ** 2  # bytes

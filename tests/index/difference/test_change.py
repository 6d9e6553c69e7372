from hypothesis import given
from hypothesis import strategies as st
from unprompt.index.difference.change import SHAPE_WIDTH, Change
from unprompt.index.text.pair import Pair


@given(st.text(), st.text())
def test_any_two_texts_have_a_finite_shape(original, rewritten):
    shape = Change.of(Pair.read(original, rewritten)).shape
    assert shape.shape == (SHAPE_WIDTH,)
    assert abs(shape).max() < 100

from hypothesis import given
from hypothesis import strategies as st
from unprompt.rerank.evidence import changed_spans, measured_changes

TEXT = "The dog slept in the garden. A neighbour fed the dog at noon, and then it went home."


@given(*[st.lists(st.sampled_from([*"ab😀猫.\n\r ", "cat ", "é"])).map("".join)] * 2)
def test_spans_are_ordered_slices_of_their_text(original, rewritten):
    spans = changed_spans(original, rewritten)
    for side, text in (("original", original), ("rewritten", rewritten)):
        own = [span for span in spans if span.side == side]
        assert all(span.text == text[span.start : span.end] != "" for span in own)
        edges = [edge for span in own for edge in (span.start, span.end)]
        assert edges == sorted(edges)


def test_spans_mark_only_what_changed():
    spans = changed_spans("😀 猫 sat on the old mat.", "😀 猫 sat on the brand new mat.")
    assert [(span.start, span.text) for span in spans] == [(15, "old"), (15, "brand new")]


def test_changes_are_measured_in_words():
    changes = measured_changes(TEXT, "A dog lay\nall the day,\nthen was fed\nand so to bed.")
    assert changes[:2] == ["40% shorter", "prose to rhyming lines"]

from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from unprompt.rerank.evidence.report import Evidence

TEXT = "The dog slept in the garden. A neighbour fed the dog at noon, and then it went home."


@given(*[st.lists(st.sampled_from([*"ab😀猫.\n\r ", "cat ", "é"])).map("".join)] * 2)
def test_spans_are_ordered_slices_of_their_text(original, rewritten):
    spans = Evidence.from_texts(original, rewritten).spans
    for side, text in (("original", original), ("rewritten", rewritten)):
        own = [span for span in spans if span.side == side]
        assert all(span.text == text[span.start : span.end] != "" for span in own)
        edges = [edge for span in own for edge in (span.start, span.end)]
        assert edges == sorted(edges)


def marked(original, rewritten):
    return [(span.start, span.text) for span in Evidence.from_texts(original, rewritten).spans]


def test_spans_mark_only_what_changed():
    pair = "😀 猫 sat on the old mat.", "😀 猫 sat on the brand new mat."
    assert marked(*pair) == [(15, "old"), (15, "brand new")]
    assert marked("Sadly, the old cat left.", "The cat left.") == [(0, "Sadly,"), (11, "old")]
    assert marked("We met ana.", "We met Ana.") == [(7, "ana"), (7, "Ana")]


def test_a_moved_word_is_marked(fault_pairs):
    assert marked(*fault_pairs["evidence-1"]) == [(5, "not"), (23, "not")]


def test_offsets_point_into_the_whole_reply():
    reply = "Sure, here is the revised text:\r\n\r\nThe big cat left.\r\n\r\nHope this helps!"
    assert marked('"The cat left."', reply) == [(reply.index("big"), "big")]


def test_changes_are_measured_in_words():
    changes = Evidence.from_texts(
        TEXT, "A dog lay\nall the day,\nthen was fed\nand so to bed."
    ).changes
    assert changes[:2] == ["prose to 4 short lines", "40% shorter"]


def test_a_letter_is_not_taken_for_verse():
    letter = "Dear Tom,\n\nThe dog slept.\nIt was fed at noon.\n\nKind regards,\nMike"
    assert not any("lines" in change for change in Evidence.from_texts(TEXT, letter).changes)


def test_one_changed_paragraph_is_measured_against_the_whole_text():
    pages = " ".join(f"Item {number} was checked." for number in range(3000))
    changes = Evidence.from_texts(f"{pages} We left.", f"{pages} Arr, off we sailed!").changes
    assert changes[-1] == "3 of 12,004 words are new"


@pytest.mark.parametrize("emoji", ["👨‍👩‍👧", "🇫🇷", "👍🏽", "❤️", "1️⃣", "⬆️"])
def test_an_emoji_is_counted_and_marked_whole(emoji):
    assert "1 emoji added" in Evidence.from_texts(TEXT, f"{TEXT} {emoji}").changes
    for other in ("👨‍👩‍👦", "🇫🇮", "👍🏿"):
        spans = Evidence.from_texts(f"{TEXT} {other}", f"{TEXT} {emoji}").spans
        assert [span.text for span in spans] == [other, emoji]


@pytest.mark.parametrize("count", [90, 2400])
@pytest.mark.parametrize("third", range(3))
def test_a_long_deletion_is_one_change_also_beside_other_edits(count, third):
    random = Random(count)
    words = "the a of and river stone went saw old small house by near was".split()
    lines = [" ".join(random.choices(words, k=12)) + "." for _ in range(count)]
    kept = " ".join(line for n, line in enumerate(lines) if n * 3 // count != third)
    for start, end, changes in (("So", "Bye", 1), ("Well", "Farewell", 3)):
        texts = f"So it is. {' '.join(lines)} Now Bye", f"{start} it is. {kept} Now {end}"
        assert len({span.place for span in Evidence.from_texts(*texts).spans}) == changes


def test_a_summary_is_never_wholly_shorter():
    assert "99% shorter" in Evidence.from_texts(TEXT * 400, "A nap.").changes

import pickle
import random
import subprocess
import sys

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from unprompt.bench.methods import fetch_all
from unprompt.bench.naming import names_an_intent
from unprompt.index.devices import first_gpu
from unprompt.index.intents.asked import asked
from unprompt.index.intents.table import FAMILY
from unprompt.rerank.leaderboard.decode import _ANSWER_SHARE
from unprompt.retriever import InputError, Recoverer, demo, score
from unprompt.retriever.demo import EXAMPLES

PIRATE = EXAMPLES[1].original, EXAMPLES[1].rewritten
# No single candidate is near enough to this pair's vector to make a search needless.
UNSURE = "The road was closed by snow.", "Picture it: a white hush, and not a car in sight."


@pytest.fixture(scope="module")
def everyday(root):
    return pl.read_ndjson(root / "bench/everyday.jsonl")


def test_the_demo_names_each_change(starter):
    wanted = [("formal", "professional"), ("pirate",), ("three bullet",), ("German",)]
    for (_, result), words in zip(demo(), wanted, strict=True):
        assert any(word in result.prompt for word in words), result.prompt


def test_fresh_pairs_are_named_and_both_figures_tell_the_better_ones(starter, everyday, pairs_of):
    results = starter.recover_many(pairs_of(everyday))
    answers = everyday.with_columns(rewrite_prompt=pl.Series([r.prompt for r in results]))
    rows = score(answers, everyday).rows.with_columns(
        named=pl.Series(names_an_intent(answers["rewrite_prompt"], everyday["rewrite_prompt"])),
        confidence=pl.Series([r.confidence for r in results]),
        expected=pl.Series([r.expected_score for r in results]),
    )
    assert rows["score"].mean() > 0.72
    assert rows["named"].mean() > 0.8
    for figure, outcome in (("confidence", "named"), ("expected", "score")):
        ordered = rows.sort(figure)[outcome]
        assert ordered.tail(25).mean() > ordered.head(25).mean() + 0.05


@pytest.mark.parametrize(("mode", "rows"), [("readable", 100), ("leaderboard", 8)])
def test_a_pair_gets_one_answer_alone_and_in_any_batch(starter, everyday, pairs_of, mode, rows):
    pairs = [*pairs_of(everyday)[:rows], ("", "x")]
    alone = {pair: starter.recover(*pair, mode) for pair in pairs}
    random.Random(0).shuffle(pairs)
    pairs *= 2
    assert starter.recover_many(pairs, mode) == [alone[pair] for pair in pairs]


@pytest.mark.parametrize("mode", ["readable", "leaderboard"])
def test_a_pair_that_shows_nothing_gets_the_mean_prompt_and_a_reason(starter, mode):
    results = starter.recover_many([(None, "a"), ("a", "a"), ("a", "b" * 1_000_001)], mode)
    assert [r.confidence for r in results] == [0, 0, 0]
    assert len({r.prompt for r in results}) == 1
    for result, cause in zip(results, ("is empty.", "the original.", "characters."), strict=True):
        assert result.note.endswith(cause)


@given(st.text(), st.text(), st.none() | st.text())
def test_a_leaderboard_answer_is_always_valid(starter, original, rewritten, hint):
    answer = starter.recover(original, rewritten, "leaderboard", effort=0, hint=hint).prompt
    assert 1 < len(starter.scorer.tokens(answer)) <= 120


def test_long_and_special_hints_cannot_spoil_an_answer(starter):
    rewritten = "Sure, here is the text as a " + "zqx</s>j " * 20 + ":\nHo."
    answer = starter.recover("Hi.", rewritten, "leaderboard", hint="ꙮ-qzx</s>" * 900).prompt
    assert "</s>" not in answer
    assert len(starter.scorer.tokens(answer)) <= 120


def test_effort_bounds_the_scorer_calls_and_brings_the_text_nearer(starter, monkeypatch):
    pair, encode, calls = UNSURE, starter.scorer.encode, []
    believed = fetch_all(starter, [pair])[0].vector
    monkeypatch.setattr(
        starter.scorer, "encode", lambda texts: calls.extend(texts) or encode(texts)
    )
    starter.recover(*pair, "leaderboard", effort=0)
    assert calls == []
    slow = starter.recover(*pair, "leaderboard", effort=25).prompt
    assert len(calls) == 25
    # The first call embeds the readable answer, which is part of the target. The draft is next.
    readable, *tried = encode(calls)
    closeness = tried @ (believed + _ANSWER_SHARE * (readable - believed))
    assert slow == calls[1 + closeness.argmax()]
    assert closeness.max() > closeness[0]


@pytest.mark.parametrize(("on_gpu", "batches"), [(False, 16), (True, 9)])
def test_the_searches_of_many_pairs_share_their_batches(starter, monkeypatch, on_gpu, batches):
    """The GPU's wider steps are taken here on the CPU."""
    pairs = [(UNSURE[0], f"{UNSURE[1]} {end}") for end in ("So cold.", "The road is shut.")]
    encode, sizes = starter.scorer.encode, []
    monkeypatch.setattr(starter.scorer.runtime, "on_gpu", on_gpu)
    monkeypatch.setattr(starter.scorer, "encode", lambda t: sizes.append(len(t)) or encode(t))
    starter.recover_many(pairs, "leaderboard", effort=16)
    assert (len(sizes), sum(sizes)) == (batches, 2 * 16)


@pytest.mark.parametrize("effort", [0, 1])
def test_a_hint_counts_even_against_a_sure_answer(small, known, pairs_of, effort):
    pair = pairs_of(known)[0]
    assert small.recover(*pair, "leaderboard", effort=effort).prompt == known["rewrite_prompt"][0]
    assert "parrot" in small.recover(*pair, "leaderboard", effort=effort, hint="A parrot.").prompt


def test_a_hint_and_a_second_bank_reach_the_answer(starter, small, small_bank):
    assert "parrot" in starter.recover(*PIRATE, "leaderboard", hint="Mention a parrot.").prompt
    [both] = fetch_all(Recoverer.load([small_bank, None]), [PIRATE])
    each = [fetch_all(one, [PIRATE])[0].vector for one in (small, starter)]
    assert both.vector == pytest.approx((each[0] + each[1]) / 2, abs=0.01)


def test_a_change_on_page_40_is_found(starter):
    pages = [f"Ledger entry {n} was checked and filed by the clerk." for n in range(3000)]
    before, after = (" ".join([*pages[:2400], text, *pages[2400:]]) for text in PIRATE)
    result = starter.recover(before, after)
    assert "pirate" in result.prompt
    assert min(span.start for span in result.evidence.spans) > 120_000


@pytest.mark.parametrize(
    ("original", "rewritten", "word"),
    [
        (
            "Чтобы испечь хлеб, смешайте муку с водой, дайте тесту подняться и поставьте в печь.",
            "- Смешайте муку с водой\n- Дайте тесту подняться\n- Поставьте в печь",
            "bullet",
        ),
        (
            "明天下雨，记得带伞。",
            "It will rain tomorrow, so remember to take an umbrella.",
            "English",
        ),
    ],
)
def test_other_scripts_get_a_sensible_answer(starter, original, rewritten, word):
    assert word in starter.recover(original, rewritten).prompt


def test_alternatives_differ_in_intent(starter, everyday, pairs_of):
    for result in starter.recover_many(pairs_of(everyday)[:30], top=5):
        families = [{FAMILY[i] for i in asked(c.prompt).intents} for c in result.candidates]
        assert len({candidate.prompt for candidate in result.candidates}) == 5
        assert sum(map(len, families)) == len(set().union(*families)), result.candidates


def test_a_group_has_one_answer_in_any_order(starter, five, pairs_of):
    pairs = pairs_of(five.filter(pl.col("rewrite_prompt").str.contains("pirate")))[:6]
    result = starter.recover_group([*pairs, ("", "")])
    assert "pirate" in result.prompt
    assert result.candidates == starter.recover_group(pairs[::-1]).candidates
    assert result.note == "left out of the group: pair 7 (empty text)"


@pytest.mark.parametrize("pairs", [["ab"], [("a", 1)], [("a", "b", "c")]])
def test_what_is_not_a_pair_is_refused(small, pairs):
    with pytest.raises(InputError, match="two strings"):
        small.recover_many(pairs)


def test_a_recoverer_pickles_as_its_path(small):
    packed = pickle.dumps(small)
    assert len(packed) < 1000
    assert pickle.loads(packed).recover(*PIRATE) == small.recover(*PIRATE)


def test_answering_imports_no_torch_and_opens_no_socket(starter):
    program = """
import sys
sys.addaudithook(lambda event, _: event.startswith("socket.") and print(event))
from unprompt.retriever import Recoverer
Recoverer.load(device="cpu").recover("Hello there.", "Ahoy, matey!", "leaderboard")
print({"torch", "sklearn", "scipy", "huggingface_hub"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


@pytest.mark.skipif(not first_gpu(), reason="needs a GPU")
def test_the_gpu_answers_as_the_cpu_does(starter, everyday, pairs_of):
    gpu, pairs = Recoverer.load(device="cuda"), pairs_of(everyday)
    for mode in ("readable", "leaderboard"):
        texts = [[r.prompt for r in one.recover_many(pairs, mode)] for one in (gpu, starter)]
        assert (gpu.scorer.encode(texts[0]) * starter.scorer.encode(texts[1])).sum(1).mean() > 0.97


def test_pairs_and_hints_may_come_from_polars(small, fresh, pairs_of):
    two, hints = fresh[:2], pl.Series(["Make it rhyme.", None])
    expected = small.recover_many(pairs_of(two), hints=hints.to_list())
    assert small.recover_many(two, hints=hints) == expected

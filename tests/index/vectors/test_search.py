from functools import partial
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from unprompt.index.vectors import faiss_index
from unprompt.index.vectors.arithmetic import PADDING, top, unit
from unprompt.index.vectors.clusters import count_clusters
from unprompt.index.vectors.duplicates import representatives
from unprompt.index.vectors.faiss_index import FaissIndex
from unprompt.index.vectors.fixed_point import to_fixed
from unprompt.index.vectors.postings import Postings


def points(count, width=32, seed=0):
    return unit(np.random.default_rng(seed).normal(size=(count, width)).astype(np.float32))


@given(st.integers(0, 999), st.sampled_from([3, 400, 14_000]))
def test_products_in_fixed_point_are_exact(seed, width):
    vectors = to_fixed(abs(points(4, width, seed)))
    assert (vectors @ vectors.T == vectors.astype(int) @ vectors.astype(int).T).all()


def test_asking_for_more_than_there_is_pads_the_row():
    [ids], _ = FaissIndex.build(points(3)).search(points(3)[1:2], 5)
    assert (ids[0], sorted(ids)) == (1, [PADDING, PADDING, 0, 1, 2])


def test_ties_do_not_depend_on_the_batch():
    index, queries = FaissIndex.build(np.repeat(points(40), 7, axis=0)), points(300, seed=1)
    together = index.search(queries, 10)[0].tolist()
    assert together == [index.search(query[None], 10)[0][0].tolist() for query in queries]


def test_a_large_index_is_clustered_keeps_its_recall_and_survives_the_disk(monkeypatch, tmp_path):
    monkeypatch.setattr(faiss_index, "MOST_EXACT", 1000)
    vectors = unit(np.repeat(points(51), 100, axis=0) + 0.7 * points(5100, seed=1))
    queries, stored = vectors[::51], np.delete(vectors, np.s_[::51], axis=0)
    FaissIndex.build(stored).write(tmp_path / "i")
    index = FaissIndex.read(tmp_path / "i")
    truth = np.argsort(-queries @ stored.T)[:, :10]
    found = [np.isin(t, ids) for t, ids in zip(truth, index.search(queries, 10)[0], strict=True)]
    assert "clustered" in index.where
    assert np.mean(found) >= 0.95
    assert index.recall(queries) == pytest.approx(np.mean(found), abs=0.01)
    alone = [index.search(query[None], 10)[0][0] for query in queries]
    np.testing.assert_array_equal(alone, index.search(queries, 10)[0])


@given(st.lists(st.floats(width=32, allow_nan=False), min_size=1), st.integers(1, 9))
def test_top_is_a_stable_sort(scores, count):
    expected = sorted(range(len(scores)), key=lambda at: -scores[at])[:count]
    assert top(np.array([scores, scores]), count).tolist() == [expected, expected]


def test_postings_give_the_rows_in_which_a_word_weighs_most():
    words = np.array([[7, 3], [7, PADDING], [3, 7]])
    postings = Postings.build(words, np.array([[0.2, 0.9], [1, 0], [0.5, 0.6]]))
    found = postings.heaviest(np.array([7, 3, 5, 99, PADDING]), 2).tolist()
    assert found == [[1, 2], [0, 2], *[[PADDING, PADDING]] * 3]


def test_a_group_of_any_size_keeps_one_member():
    vectors = unit(np.tile(points(2), (3000, 1)) + 0.05 * points(6000, seed=1))
    owner = representatives(vectors, 0.93, np.zeros(6000, bool), "cpu")
    assert owner.tolist() == [0, 1] * 3000


def test_a_chain_of_near_neighbours_does_not_join_its_ends():
    angles = np.arange(5) * 0.3  # neighbours have a cosine of 0.955, the next but one 0.825
    chain = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    assert representatives(chain, 0.93, np.zeros(5, bool), "cpu").tolist() == [0, 0, 2, 2, 4]


def test_clusters_are_counted_only_where_their_intents_differ():
    truth = np.arange(300) % 3
    blobs, alike = points(3)[truth] + 0.3 * points(300, seed=1), np.ones((300, 3))
    assert count_clusters(blobs, np.eye(3)[truth], 10, 0) == 3
    assert count_clusters(blobs, alike, 10, 0) == 1
    assert count_clusters(0.3 * points(300, seed=1), np.eye(3)[truth], 10, 0) == 1


def test_recall_falls_when_too_few_clusters_are_probed(monkeypatch):
    monkeypatch.setattr(faiss_index, "MOST_EXACT", 1000)
    monkeypatch.setattr(faiss_index, "RECALL", 0)
    monkeypatch.setattr(faiss_index, "_FEWEST_PROBES", 2)
    assert FaissIndex.build(points(5000)).recall(points(50, seed=1)) < 0.5


def test_faiss_is_never_given_a_path(tmp_path, monkeypatch):
    """On Windows it could not open this one."""
    path, library = tmp_path / "José 李.faiss", faiss_index.faiss()

    def refusing(call, *given):
        assert not any(isinstance(value, str) for value in given)
        return call(*given)

    for name in ("read_index", "write_index"):
        monkeypatch.setattr(library, name, partial(refusing, getattr(library, name)))
    FaissIndex.build(points(9)).write(path)
    assert FaissIndex.read(path).nearest(points(9)).tolist() == list(range(9))


def test_a_full_disk_is_an_os_error():
    with pytest.raises(OSError):
        FaissIndex.build(points(900)).write(Path("/dev/full"))

import numpy as np
from unprompt.index import starter as starter_text
from unprompt.index.bank import derived
from unprompt.index.intents.arrays import padded
from unprompt.index.intents.asked import asked
from unprompt.index.vectors.arithmetic import unit
from unprompt.retriever import Recoverer
from unprompt.retriever.fitting.known_pairs import read_pairs
from unprompt.retriever.fitting.pretrained import Pretrained, shipped_file, source_digest
from unprompt.retriever.fitting.training_set import TrainingSet


def test_what_ships_is_what_the_starter_text_gives_today(starter):
    """If this fails, run scripts/pretrain."""
    shipped = derived.load_archive(shipped_file(), Pretrained)
    text, vectors = TrainingSet.from_starter(starter_text.FOLDER), shipped.vectors
    assert shipped.source == source_digest()
    assert shipped_file().stat().st_size < 20e6

    embedded = starter.scorer.encode(text.prompts[::200])
    assert np.vecdot(vectors.prompt_vectors()[::200], embedded).min() > 0.95
    read = padded([asked(prompt).intents for prompt in text.prompts[::10]])
    assert (vectors.requests.asks[::10] == read).all()

    pairs = read_pairs(text.rows[::100])
    queries = starter.models.encoder.embed(pairs).queries
    assert np.vecdot(unit(vectors.queries.restored()[::100]), queries).min() > 0.97
    assert vectors.checksums[::100].tolist() == [pair.checksum for pair in pairs]


def test_edited_starter_text_is_learned_afresh(small_starter, notices):
    row = "The shop shuts at five.", "Evif ta stuhs pohs eht.", "Mirror my line."
    small_starter(pairs=150, more=[row])
    assert Recoverer.load().recover(*row[:2]).prompt == "Mirror my line."
    assert "text has changed" in notices.text

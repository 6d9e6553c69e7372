"""Name a text's language, with py3langid."""

from functools import cache
from typing import Any

from .lexicon import is_english
from .words import words

# py3langid gives codes. The rarer languages that it knows would only draw off their neighbours.
_NAMES = """af Afrikaans am Amharic ar Arabic az Azerbaijani be Belarusian bg Bulgarian bn Bengali
ca Catalan cs Czech cy Welsh da Danish de German el Greek en English eo Esperanto es Spanish
et Estonian eu Basque fa Persian fi Finnish fr French ga Irish gl Galician gu Gujarati ha Hausa
he Hebrew hi Hindi hr Croatian hu Hungarian hy Armenian id Indonesian ig Igbo is Icelandic
it Italian ja Japanese ka Georgian kk Kazakh km Khmer kn Kannada ko Korean ku Kurdish ky Kyrgyz
la Latin lo Lao lt Lithuanian lv Latvian mk Macedonian ml Malayalam mn Mongolian mr Marathi
mt Maltese my Burmese ne Nepali nl Dutch no Norwegian or Odia pa Punjabi pl Polish ps Pashto
pt Portuguese ro Romanian ru Russian si Sinhala sk Slovak sl Slovenian so Somali sq Albanian
sr Serbian sv Swedish sw Swahili ta Tamil te Telugu tg Tajik th Thai tl Tagalog tr Turkish
tt Tatar ug Uyghur uk Ukrainian ur Urdu uz Uzbek vi Vietnamese yo Yoruba zh Chinese
zu Zulu""".split()
NAMES = dict(zip(_NAMES[::2], _NAMES[1::2], strict=True))
ENGLISH = "English"

_SURE = 0.6  # lower names short texts more often, and wrongly
_TELLING = [f" {word} " for word in "the The and you that with this which from".split()]
_SAMPLE = 400  # characters


def language(text: str) -> str | None:
    """None where the text is too short or too mixed to tell."""
    name, probability = max(languages(text).items(), key=lambda item: item[1])
    return name if probability >= _SURE else None


def languages(text: str) -> dict[str, float]:
    """Probabilities. Plain English is told by its words, which spares loading the model."""
    text = text[:_SAMPLE]
    if sum(map(text.count, _TELLING)) > 3:
        return {ENGLISH: 1.0}
    first = [word for word in words(text)[:40] if not word.isdigit()]
    if sum(map(is_english, first)) >= 0.65 * len(first):
        return {ENGLISH: 1.0}
    return {NAMES[code]: probability for code, probability in _identifier().rank(text)[:8]}


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(list(NAMES))
    return identifier

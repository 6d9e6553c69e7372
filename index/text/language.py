"""Name a text's language, with py3langid."""

from functools import cache
from typing import Any

from .lexicon import is_english
from .words import words

# Names for py3langid's codes. Its rarer languages are left out, since they would only take
# probability from the similar, common ones.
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

# The probability that a language needs. A lower one would label more short texts, and wrongly.
_SURE = 0.6
_TELLING = [f" {word} " for word in "the The and you that with this which from".split()]
_SAMPLE = 400  # characters


def language(text: str) -> str | None:
    """The name of the text's language, or None if the text is too short or too mixed to tell."""
    name, probability = max(languages(text).items(), key=lambda item: item[1])
    return name if probability >= _SURE else None


def languages(text: str) -> dict[str, float]:
    """The probabilities of the text's likeliest languages, by name.

    Plain English is recognized by its words alone, which avoids loading the model.
    """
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

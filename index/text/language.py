"""Name a text's language from its script and its commonest words."""

import re
from collections import Counter

from .words import words

_SCRIPTS = {
    "Latin": "a-zà-ɏẠ-ỹ",
    "Cyrillic": "а-џ",
    "Chinese": "\u4e00-\u9fff",
    "Japanese": "\u3040-\u30ff",
    "Korean": "\uac00-\ud7af",
    "Arabic": "\u0600-\u06ff",
    "Hebrew": "\u05d0-\u05ea",
    "Greek": "ά-ώ",
    "Hindi": "\u0900-\u097f",
    "Bengali": "\u0980-\u09ff",
    "Tamil": "\u0b80-\u0bff",
    "Thai": "\u0e00-\u0e7f",
}
_PATTERNS = {name: re.compile(f"[{letters}]") for name, letters in _SCRIPTS.items()}

# Common words, then letters that few other languages have.
_LATIN = {
    "English": "the and of to is that it for with was are this you be have not we at on in a i "
    "will has from by my our your an as but they he she no do so me can go all just get|",
    "Spanish": "el la los las de que y en un una es por para con no se del al su sus lo más pero "
    "está están muy fue ha mi como este esta hay a hasta gracias|ñ¿¡",
    "French": "le la les de des du et un une est que pour dans pas au aux avec sur vous nous je il "
    "elle ce cette qui sont à en ne votre mon été c'est merci sera|œêèçùû",
    "German": "der die das und ist nicht ein eine einen den dem zu mit von für auf ich sie wir es "
    "im am wird sind bitte auch wurde hat bis um bei zum dass|ßäöü",
    "Italian": "il lo la le gli di che e è un una per con non del della dei delle in sono più al "
    "alla si ha nel nella i da mi questo grazie ho alle|òì",
    "Portuguese": "o a os as de que e é um uma para com não do da dos das em no na por mais se ao "
    "foi você está seu sua meu às obrigado|ãõç",
    "Dutch": "de het een en van is dat niet op te voor met zijn ik je we wordt aan er ook naar om "
    "bij maar u uw tot|",
    "Swedish": "och att det är en ett som på för med inte jag vi av till den har om kommer|åäö",
    "Danish": "og at det er en et som på for med ikke jeg vi af til den har der vil blev|æøå",
    "Norwegian": "og å det er en et som på for med ikke jeg vi av til den har vil ble|æøå",
    "Finnish": "ja on ei se että oli ovat mutta kun myös tai olen tämä hän kanssa klo|ä",
    "Polish": "i w na z nie się że jest do to o jak ale od po dla są przez będzie|łąęśżźćń",
    "Czech": "a v na se je že s z do o ale jsou pro byl od bude jsem|řěůčšž",
    "Romanian": "și în de la cu un o este nu pe că pentru din sunt mai va|ășțî",
    "Hungarian": "a az és hogy nem egy van is meg de volt csak már lesz|őű",
    "Turkish": "ve bir bu için ile da de çok daha olarak değil ama ben kadar|ğışç",
    "Indonesian": "yang dan di ini itu untuk dengan tidak dari akan pada saya kami adalah ke anda|",
    "Vietnamese": "và của là có không được trong một cho các tôi sẽ những|đơưạảệộ",
    "Swahili": "na ya wa kwa ni za katika la kuwa hii kwamba sana cha|",
    "Latin": "et est in non ad cum ut sed quod qui quae sunt ex atque erat esse|",
}
_CLUES = {
    name: (frozenset(clues.split("|")[0].split()), clues.split("|")[1])
    for name, clues in _LATIN.items()
}

NAMES = (*_LATIN, *list(_SCRIPTS)[2:], "Russian", "Ukrainian", "Persian")


def language(text: str) -> str | None:
    """None where the text is too short or too mixed to tell."""
    text = text[:1500].lower()
    if text.count(" the ") + text.count(" and ") > 2 + len(text) / 300:  # the usual case, quickly
        return "English"
    if not text.isascii():
        counts = Counter({name: len(found.findall(text)) for name, found in _PATTERNS.items()})
        counts["Chinese"] *= 3  # a character says about as much as three letters
        script = counts.most_common(1)[0][0]
        if script in ("Chinese", "Japanese"):
            return "Japanese" if counts["Japanese"] * 20 > counts["Chinese"] else "Chinese"
        if script == "Cyrillic":
            return _cyrillic(text)
        if script == "Arabic":
            return "Persian" if re.search("[پچژگی]", text) else "Arabic"
        if script != "Latin":
            return script
    tokens = words(text)
    found = set(tokens)
    scores = Counter(
        {
            name: len(found & common) + sum(letter in text for letter in letters)
            for name, (common, letters) in _CLUES.items()
        }
    )
    (first, most), (_, next_most) = scores.most_common(2)
    if first == "English" or scores["English"] == most:
        return "English" if most else None
    return (
        first
        if most > next_most and most >= max(3 if text.isascii() else 2, min(len(found), 60) / 10)
        else None
    )


def _cyrillic(text: str) -> str:
    signs = {"Ukrainian": "[іїє]", "Serbian": "[ђјљњћџ]", "Russian": "[ыэёь]", "Bulgarian": "ъ"}
    return next((name for name, sign in signs.items() if re.search(sign, text)), "Russian")

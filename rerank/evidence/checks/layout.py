"""Checks of length, letter case, punctuation, lines and formats."""

import json
import re

from ....index.counting import counted
from ....index.text.shape import BULLET, GREETING, HEADING, NUMBERED, SPEAKER
from ....index.text.side import Side
from .finding import DISPROVED, UNKNOWN, Edits, Finding, proves, word_set

_NUMBERS = {3: "three", 5: "five"}  # prompts seldom ask for any other number of list items
_MARKS = frozenset(".,!?;:'\"-，。！？")
_LABELS = word_set("subject to from date title scene setting note re verse chorus q a narrator")
_HTML_TAGS = "p li div h1 h2 h3 h4 body td".split()
_TAG = re.compile(r"</?[a-zA-Z][^<>]{0,500}>")
_NARRATOR = re.compile(
    r"(?:As|Speaking as) (an? (?!result|rule|reminder|consequence|matter)[a-z -]{3,30}), I\b"
    r"|I, ((?:an?|the) [a-z -]{3,30}),"
)


def _ratio(e: Edits) -> float:
    """The rewrite's length over the original's, in words or characters, whichever changed more."""
    sides = (e.new.words, e.old.words), (e.new.text, e.old.text)
    ratios = [(len(new) + 1) / (len(old) + 1) for new, old in sides]
    return max(ratios, key=lambda ratio: max(ratio, 1 / ratio))


def shorter(e: Edits) -> Finding:
    """Check for shortening. Small models often half obey, so only a longer text disproves it."""
    return Finding(max(1 - ratio, 0)) if (ratio := _ratio(e)) < 1.05 else DISPROVED


def much_shorter(e: Edits) -> Finding:
    return Finding(1 - ratio) if (ratio := _ratio(e)) < 0.9 else DISPROVED


def one_sentence(e: Edits) -> Finding:
    holds = e.new.sentences == 1 < e.old.sentences and len(e.new.lines) == 1 and _ratio(e) < 0.8
    return proves(holds, f"{e.old.sentences} sentences became 1")


def summary(e: Edits) -> Finding:
    found, single = much_shorter(e), one_sentence(e)
    if single.strength > 0 and e.old.sentences > 2:
        return Finding(found.strength, single.evidence, "Summarize {} in one sentence")
    return found


def longer(e: Edits) -> Finding:
    return Finding(1 - 1 / ratio) if (ratio := _ratio(e)) > 1 else DISPROVED


def continued(e: Edits) -> Finding:
    """Check for continuation. A text that stops in mid-sentence was continued, not expanded."""
    if e.new.text.startswith(e.old.text) and e.old.text[-1].isalnum() and _ratio(e) > 1.3:
        return Finding(1, "it goes on where the original stops", "Continue {}")
    return longer(e)


def punctuation(e: Edits) -> Finding:
    changed = [*e.gone, *e.came]
    if (
        _MARKS.isdisjoint(changed)
        and "'" not in "".join(changed)
        and not e.of_kinds("mark", "mark_added", "mark_removed")
    ):
        return DISPROVED
    only = e.same_words and all(token in _MARKS or "'" in token for token in changed)
    return Finding(only, "only the punctuation changed" if only else "")


def recased(e: Edits) -> Finding:
    count = sum(
        sum(map(str.__ne__, e.old.typed[same.old], e.new.typed[same.new])) for same in e.unedited()
    )
    if not count:
        return DISPROVED
    strength = count / (count + 2 * len(e.edits))
    return Finding(strength, f"{counted(count, 'word')} changed case" if strength > 0.5 else "")


def uppercase(e: Edits) -> Finding:
    return proves(e.new.text.isupper() and not e.old.text.isupper(), "now all in capitals")


def lowercase(e: Edits) -> Finding:
    return proves(e.new.text.islower() and not e.old.text.islower(), "now all in lower case")


def title_case(e: Edits) -> Finding:
    def titled(side: Side) -> float:
        return sum(map(str.istitle, side.typed)) / max(len(side.words), 1)

    return proves(e.same_words and titled(e.new) > 0.6 > titled(e.old), "now in title case")


def unpunctuated(e: Edits) -> Finding:
    return proves(e.old.count(_MARKS) > 0 == e.new.count(_MARKS), "no punctuation is left")


def _markdown(side: Side) -> int:
    return side.text.count("**") + side.counts["`"] + sum(line[0] == "#" for line in side.lines)


def unformatted(e: Edits) -> Finding:
    return proves(_markdown(e.old) > 0 == _markdown(e.new) and e.fresh < 0.2, "Markdown removed")


def untagged(e: Edits) -> Finding:
    before, after = (len(_TAG.findall(side.text)) for side in (e.old, e.new))
    if not before:  # the prompt may mean markup other than tags
        return UNKNOWN if e.gone and e.fresh < 0.2 else DISPROVED
    return proves(not after and e.fresh < 0.2, f"{counted(before, 'tag')} removed")


def curled(e: Edits) -> Finding:
    before, after = (sum(map(side.text.count, "‘’“”")) for side in (e.old, e.new))
    return proves(e.same_words and after > before, "straight quotes became curly")


def bolded(e: Edits) -> Finding:
    return proves(e.same_words and e.gain(frozenset("*")) >= 4, "words set in bold")


def reversed_words(e: Edits) -> Finding:
    holds = len(e.old.words) > 2 and e.old.words != e.new.words == e.old.words[::-1]
    return proves(holds, "the same words, in reverse")


def backwards(e: Edits) -> Finding:
    return proves(e.new.text == e.old.text[::-1], "the same letters, in reverse")


def one_paragraph(e: Edits) -> Finding:
    return proves(len(e.new.lines) == 1 < len(e.old.lines), f"{len(e.old.lines)} lines became 1")


def paragraphs(e: Edits) -> Finding:
    holds = e.fresh < 0.2 and e.new.text.count("\n\n") > e.old.text.count("\n\n")
    return proves(holds, "split into paragraphs")


def own_lines(e: Edits) -> Finding:
    if not (e.same_words and len(e.new.lines) > len(e.old.lines)) or "\n\n" in e.new.text:
        return DISPROVED
    by_sentence = all(line[-1] in '.!?。！？"”' for line in e.new.lines)
    wording = "" if by_sentence else "Break {} into separate lines"
    return proves(e.came.keys() <= {"\n"}, "only line breaks were added", wording)


def spacing(e: Edits) -> Finding:
    old, new = ("".join(side.text.split()) for side in (e.old, e.new))
    return proves(old == new and len(e.old.lines) == len(e.new.lines), "only the spacing changed")


def _lines(side: Side, kind: re.Pattern[str]) -> int:
    return sum(map(bool, map(kind.match, side.lines)))


def _items(e: Edits, kind: re.Pattern[str], name: str) -> Finding:
    count = _lines(e.new, kind)
    if count < 2 or _lines(e.old, kind) > count / 2:
        return DISPROVED
    wording = ""
    if len(e.new.lines) - 1 <= count and count in _NUMBERS:
        wording = f"Rewrite {{}} as {_NUMBERS[count]} {name}s"
    return Finding(count / len(e.new.lines), f"set as {counted(count, name)}", wording)


def bullets(e: Edits) -> Finding:
    return _items(e, BULLET, "bullet point")


def numbered(e: Edits) -> Finding:
    return _items(e, NUMBERED, "numbered point")


def any_list(e: Edits) -> Finding:
    strength = max(bullets(e).strength, numbered(e).strength)
    return UNKNOWN if strength < 0 and len(e.new.lines) > 2 else Finding(strength)


def headings(e: Edits) -> Finding:
    gain = _lines(e.new, HEADING) - _lines(e.old, HEADING)
    if gain > 1:
        return Finding(1 - e.fresh, f"{gain} headings added")
    return UNKNOWN if len(e.new.lines) > len(e.old.lines) else DISPROVED


def questions(e: Edits) -> Finding:
    gain = e.gain(frozenset("?？"))
    return (
        Finding(min(gain / 3, 1), f"{counted(gain, 'question')} added") if gain > 0 else DISPROVED
    )


def _is_verse(side: Side) -> bool:
    """Whether the text is mostly short lines, and is not a list, a dialogue or a letter.

    A letter has short lines too, but blank ones between most of them.
    """
    if len(side.text) > 100 * len(side.lines):
        return False
    if GREETING.match(side.text) and side.text.count("\n\n") > len(side.lines) / 3:
        return False
    unlisted = [line for line in side.lines if not (BULLET.match(line) or NUMBERED.match(line))]
    short = sum(len(line) for line in unlisted if len(line) < 75 and not SPEAKER.match(line))
    return len(unlisted) > 2 and short > 0.75 * len(side.text)


def verse(e: Edits) -> Finding:
    if not _is_verse(e.new):
        return DISPROVED if len(e.new.lines) == 1 and len(e.new.words) > 30 else UNKNOWN
    return UNKNOWN if _is_verse(e.old) else Finding(1, f"prose to {len(e.new.lines)} short lines")


def now_verse(e: Edits) -> Finding:
    return DISPROVED if _is_verse(e.old) else verse(e)


def haiku(e: Edits) -> Finding:
    return verse(e) if len(e.new.words) < 6 * len(e.new.lines) + 12 else DISPROVED


def _speakers(side: Side) -> list[str]:
    named = (match[1] for match in map(SPEAKER.match, side.lines) if match)
    return [name for name in named if name.lower() not in _LABELS]


def speakers(e: Edits) -> Finding:
    turns = _speakers(e.new)
    if not len(turns) > len(set(turns)) > 1 or _speakers(e.old):
        return UNKNOWN
    return Finding(1, f"lines for {len(set(turns))} speakers")


def dialogue(e: Edits) -> Finding:
    found, names = speakers(e), list(dict.fromkeys(_speakers(e.new)))
    are_named = all(len(word.rstrip(".")) > 1 for name in names for word in name.split())
    # Only real names go into the wording, and not "Person A" or "Speaker 1".
    if found.strength and len(names) == 2 and are_named:
        return found._replace(wording="Rewrite {} as a dialogue between " + " and ".join(names))
    return found


def narrator(e: Edits) -> Finding:
    found = _NARRATOR.search(e.new.text, 0, 300)
    if not found or found[0] in e.old.text:
        return UNKNOWN
    who = found[1] or found[2]
    return Finding(1, f"told by {who}", f"Rewrite {{}} from the perspective of {who}")


def _format(side: Side) -> str:
    text = side.text
    if text.startswith(("{", "[")):
        try:
            json.loads(text)
        except (ValueError, RecursionError):
            return ""
        return "JSON"
    if text.startswith("<") and text.endswith(">") and "</" in text:
        return "HTML" if any(f"</{tag}>" in text for tag in _HTML_TAGS) else "XML"
    rows = side.counts["|"] and sum(line.count("|") > 1 for line in side.lines)
    return "a table" if rows > 2 and rows > 0.6 * len(side.lines) else ""


def _became(e: Edits, form: str) -> Finding:
    return proves(_format(e.new) == form != _format(e.old), f"the rewrite is {form}")


def as_table(e: Edits) -> Finding:
    return _became(e, "a table")


def as_json(e: Edits) -> Finding:
    return _became(e, "JSON")


def as_html(e: Edits) -> Finding:
    return _became(e, "HTML")


def as_xml(e: Edits) -> Finding:
    return _became(e, "XML")

"""Count the steps of a backtracking match, which shows a pattern's growth without a clock.

It walks the tree that `re` itself parses. A bounded repeat is shortened, so that on a text of a few
dozen characters it already behaves as it does on a long one.
"""

import re
from re import _constants as op
from re import _parser

LONGEST_BOUND = 4
CATEGORIES = {
    op.CATEGORY_DIGIT: r"\d",
    op.CATEGORY_NOT_DIGIT: r"\D",
    op.CATEGORY_SPACE: r"\s",
    op.CATEGORY_NOT_SPACE: r"\S",
    op.CATEGORY_WORD: r"\w",
    op.CATEGORY_NOT_WORD: r"\W",
}
ANCHORS = {
    op.AT_BEGINNING: "^",
    op.AT_END: "$",
    op.AT_BEGINNING_STRING: r"\A",
    op.AT_END_STRING: r"\Z",
    op.AT_BOUNDARY: r"\b",
    op.AT_NON_BOUNDARY: r"\B",
}
REPEATS = op.MAX_REPEAT, op.MIN_REPEAT, op.POSSESSIVE_REPEAT


def source(kind, value):
    """Of one character or one anchor, or None for anything else."""
    if kind in (op.LITERAL, op.NOT_LITERAL):
        return f"[{'^' * (kind is op.NOT_LITERAL)}{re.escape(chr(value))}]"
    if kind is op.IN:
        parts = {
            op.NEGATE: lambda _: "^",
            op.LITERAL: lambda code: re.escape(chr(code)),
            op.RANGE: lambda ends: "-".join(re.escape(chr(code)) for code in ends),
            op.CATEGORY: CATEGORIES.get,
        }
        return f"[{''.join(parts[part](item) for part, item in value)}]"
    return "." if kind is op.ANY else ANCHORS[value] if kind is op.AT else None


class Machine:
    def __init__(self, pattern):
        self.tree = _parser.parse(pattern.pattern, pattern.flags)
        self._whole = self._sequence(self.tree, pattern.flags)

    def steps(self, text, method):
        """Of `match`, of `fullmatch`, or of finding every match."""
        self.text, self.count, self.groups, at = text, 0, {}, 0
        while at <= len(text):
            ends = self._whole(at)
            end = next((e for e in ends if method != "fullmatch" or e == len(text)), at)
            at = len(text) + 1 if method in ("match", "fullmatch") else max(end, at + 1)
        return self.count

    def _sequence(self, items, flags):
        parts = [self._item(kind, value, flags) for kind, value in items]

        def ends(at):
            waiting = [iter([at])]
            while waiting:
                if (end := next(waiting[-1], None)) is None:
                    waiting.pop()
                elif len(waiting) > len(parts):
                    yield end
                else:
                    waiting.append(parts[len(waiting) - 1](end))

        return ends

    def _item(self, kind, value, flags):
        if simple := source(kind, value):
            match = re.compile(simple, flags).match

            def ends(at):
                self.count += 1
                assert self.count < 10**6, "it takes exponential time"
                return iter([found.end()] if (found := match(self.text, at)) else [])

        elif kind is op.BRANCH:
            options = [self._sequence(option, flags) for option in value[1]]

            def ends(at):
                return (end for option in options for end in option(at))

        elif kind is op.SUBPATTERN:
            inner = self._sequence(value[3], (flags | value[1]) & ~value[2])

            def ends(at):
                for end in inner(at):
                    self.groups[value[0]] = self.text[at:end]
                    yield end

        elif kind is op.GROUPREF:

            def ends(at):
                wanted = self.groups.get(value, "")
                self.count += len(wanted)
                return iter([at + len(wanted)] if self.text.startswith(wanted, at) else [])

        elif kind in (op.ASSERT, op.ASSERT_NOT):
            inner, back = self._sequence(value[1], flags), value[1].getwidth()[0] * (value[0] < 0)

            def ends(at):
                holds = at >= back and next(inner(at - back), None) is not None
                return iter([at] if holds == (kind is op.ASSERT) else [])

        else:
            assert kind in REPEATS, kind
            return self._repeat(kind, *value, flags)
        return ends

    def _repeat(self, kind, least, most, items, flags):
        inner = self._sequence(items, flags)
        most = most if most is op.MAXREPEAT else max(min(most, LONGEST_BOUND), least)

        def ends(at):
            trail = [(at, inner(at))]  # where each repeat began, and its ways to end
            if kind is op.MIN_REPEAT and not least:
                yield at
            while trail:
                count, (at, ways) = len(trail) - 1, trail[-1]
                end = next(ways, None) if count < most else None
                if end is None:
                    trail.pop()
                    if kind is not op.MIN_REPEAT and count >= least:
                        yield at
                elif end > at or count < least:
                    trail.append((end, inner(end)))
                    if kind is op.MIN_REPEAT and count + 1 >= least:
                        yield end

        def first_only(at):
            return iter([] if (end := next(ends(at), None)) is None else [end])

        return first_only if kind is op.POSSESSIVE_REPEAT else ends


def sample(items, random):
    """Pieces of a text that a pattern's tree roughly matches, one for each character."""
    for kind, value in items:
        if kind is op.LITERAL:
            yield chr(value)
        elif kind in (op.IN, op.ANY, op.NOT_LITERAL):
            yield random.choice(re.findall(source(kind, value), "aA1 \n\t.!?*\"'<>`-#_:,(") or "a")
        elif kind is op.BRANCH:
            yield from sample(random.choice(value[1]), random)
        elif kind is op.SUBPATTERN:
            yield from sample(value[3], random)
        elif kind in REPEATS:
            for _ in range(max(value[0], random.randint(0, 2))):
                yield from sample(value[2], random)

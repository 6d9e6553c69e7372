"""Model-written pairs to show the product on. The starter bank holds none of them."""

from dataclasses import dataclass

from ..index.devices import Device
from .recoverer import Banks, Recoverer
from .results import Recovery


@dataclass(frozen=True)
class Example:
    prompt: str
    original: str
    rewritten: str


EXAMPLES = (
    Example(
        "Make it sound professional.",
        "hey, can't make it tomorrow, my car's acting up again. ok if we do friday instead?",
        "Unfortunately, I am unable to attend tomorrow owing to a problem with my vehicle. Would "
        "it be possible to reschedule our meeting for Friday?",
    ),
    Example(
        "Tell it like a pirate.",
        "The ferry leaves at nine. Passengers should keep their tickets and stay seated.",
        "Arr, the ship sets sail at nine bells, me hearties! Hold fast to yer tickets and keep "
        "to yer seats, or ye'll be walkin' the plank!",
    ),
    Example(
        "Give me the key points as bullets.",
        "After a long discussion, the committee agreed that the pool will open on the first of "
        "June. Members also decided, though not unanimously, to keep ticket prices where they "
        "were last year, and they asked the manager to hire two more lifeguards before then.",
        "- Pool opens 1 June\n- Ticket prices unchanged\n- Two more lifeguards to be hired",
    ),
    Example(
        "Put this in German.",
        "The bakery on the corner is closed on Mondays, but it opens early at the weekend.",
        "Die Bäckerei an der Ecke ist montags geschlossen, aber am Wochenende öffnet sie früh.",
    ),
)


def demo(bank: Banks = None, *, device: Device = "auto") -> list[tuple[Example, Recovery]]:
    """Recover the prompts of a few examples, and return each example with its answer.

    Args:
        bank: A bank's folder, or several as an ensemble. None is the starter bank.
        device: "cpu", "cuda" or "auto".
    """
    pairs = [(example.original, example.rewritten) for example in EXAMPLES]
    return list(zip(EXAMPLES, Recoverer.for_job(bank, device, 0).recover_many(pairs), strict=True))

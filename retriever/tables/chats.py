"""Extract a pair and its prompt from the last exchange of a chat log."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import polars as pl

from ...index.columns import ORIGINAL, PROMPT, REWRITTEN
from ...index.replies.request import asks_for_a_rewrite, is_follow_up, is_thanks, split_request
from . import chat_forms as forms
from .fields import Field, parsed
from .names import key
from .stacking import series_of

_LOOKED_AT = 20  # rows that are examined to recognize a chat log
_DEEPEST = 12
_LONGEST_PREFILL = 200  # characters


class Exchange(NamedTuple):
    original: str | None
    rewritten: str | None = None  # None if the reply failed, or never came
    prompt: str | None = None


@dataclass(frozen=True)
class Chat:
    """The fields of a table that hold a chat log's turns, system prompt and reply."""

    turns: Field
    system: Field | None
    reply: Field | None

    def pairs(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The original, rewrite and prompt of each row's chat, as three columns."""
        cells = (
            field.cells(frame).to_list() if field else [None] * len(frame)
            for field in (self.turns, self.system, self.reply)
        )
        rows = [
            _last_rewrite(parsed(turns), parsed(system), reply)
            for turns, system, reply in zip(*cells, strict=True)
        ]
        roles = enumerate((ORIGINAL, REWRITTEN, PROMPT))
        return pl.DataFrame([series_of(role, [row[at] for row in rows]) for at, role in roles])


def is_chat(value: Any) -> bool:
    return any(_role(turn) in forms.USER_ROLES | forms.MODEL_ROLES for turn in _turns(value))


def _turns(value: Any) -> list[Any]:
    """The list of turns in a value, or []. LangChain nests that list inside another."""
    if not isinstance(value, list):
        return []
    return value[0] if value and isinstance(value[0], list) else value


def find_chat(frame: pl.DataFrame) -> Chat | None:
    top, columns = frame.head(_LOOKED_AT), {key(name): name for name in frame.columns}

    def field(name: str) -> Field | None:
        column, *path = name.split(".")
        return Field(columns[key(column)], tuple(path)) if key(column) in columns else None

    for name in forms.TURNS:
        if (turns := field(name)) and any(is_chat(parsed(c)) for c in turns.cells(top).to_list()):
            parent = name.rpartition(".")[0]
            systems = filter(None, (field(f"{parent}.{n}".lstrip(".")) for n in forms.SYSTEM))
            system = next((found for found in systems if found.cells(top).count()), None)
            return Chat(turns, system, next(filter(None, map(field, forms.REPLIES)), None))
    return None


def _last_rewrite(turns: Any, system: Any, beside: Any) -> Exchange:
    """The original, rewrite and prompt of a chat's last exchange, ignoring closing thanks.

    `beside` is the reply that is stored outside the turns, if the log has one.
    """
    if isinstance(turns, str):  # some rows of a trace hold a plain text
        turns = [{"role": "user", "content": turns}]
    exchanges, prompts = [], [_text(system)]
    for turn in _turns(turns):
        role, text = _role(turn), _text(turn)
        if role in forms.SYSTEM_ROLES:
            prompts.append(text)
        elif role in forms.USER_ROLES and (document := _text(turn, documents=True)):
            exchanges.append(Exchange(document, None, text))
        elif role in forms.USER_ROLES and text:
            exchanges.append(Exchange(text))
        elif role in forms.MODEL_ROLES and exchanges:
            exchanges[-1] = exchanges[-1]._replace(rewritten=text)
    if exchanges and beside is not None:
        exchanges[-1] = exchanges[-1]._replace(rewritten=_reply(exchanges[-1].rewritten, beside))
    while len(exchanges) > 1 and is_thanks(exchanges[-1].original or "", exchanges[-1].rewritten):
        del exchanges[-1]
    original, rewritten, request = exchanges[-1] if exchanges else Exchange(None)
    if original and not request:
        request, original = split_request(original, rewritten or "")
        earlier = exchanges[-2].rewritten if len(exchanges) > 1 else None
        if not request and earlier and is_follow_up(original, rewritten or ""):
            request, original = original, earlier
    asking = (prompt for prompt in [*prompts, request] if prompt and asks_for_a_rewrite(prompt))
    return Exchange(original, rewritten, [None, *asking][-1])


def _reply(last_turn: str | None, beside: Any) -> str | None:
    """The text of the reply that is stored outside the turns (`beside`).

    If the model's last turn is short and unfinished, it is a prefill, and is put before the reply.
    """
    value = parsed(beside)
    is_wrapped = is_chat([value]) or is_chat(value) or _is_response(value)
    reply = _text(value if is_wrapped else beside)
    if not (last_turn and reply) or reply.startswith(last_turn):
        return reply
    is_prefill = len(last_turn) < _LONGEST_PREFILL and last_turn[-1] not in ".!?"
    return last_turn + reply if is_prefill else reply


def _is_response(value: Any) -> bool:
    """Whether parsed JSON is an API's response object, and not JSON that the model wrote."""
    return isinstance(value, dict) and not value.keys().isdisjoint(forms.OF_A_RESPONSE)


def _role(turn: Any) -> str:
    if not isinstance(turn, dict):
        return ""
    turn = turn["kwargs"] if isinstance(turn.get("kwargs"), dict) else turn  # for LangChain
    role = next(filter(None, map(turn.get, forms.ROLE_FIELDS)), "user" if turn.get("parts") else "")
    return str(role).lower()


def _text(value: Any, documents: bool = False, depth: int = 0) -> str | None:
    """The text in a turn or a response, or with `documents` that of its attached documents."""
    if isinstance(value, list) and depth < _DEEPEST:
        return (
            "\n".join(filter(None, (_text(part, documents, depth + 1) for part in value))) or None
        )
    if not isinstance(value, dict) or depth >= _DEEPEST:
        return value if isinstance(value, str) and not documents else None
    kind = str(value.get("type"))
    endings = (str(value.get(name)).lower() for name in forms.ENDINGS)
    if any(map(value.get, forms.FAILURES)) or not forms.FAILED_ENDINGS.isdisjoint(endings):
        return None
    if kind.startswith(forms.NOT_TEXT) or value.get("thought"):
        return None
    if kind == forms.DOCUMENT and not documents:
        return None
    name = next((name for name in forms.CONTENT if value.get(name)), "")
    inner = value.get(name)
    while name in forms.ONE_OF and isinstance(inner, list) and inner:
        inner = inner[forms.ONE_OF[name]]
    return _text(inner, documents and kind != forms.DOCUMENT, depth + 1)

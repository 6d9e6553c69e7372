"""Find the column for each role (id, original, rewrite, prompt), and give it Kaggle's name."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ...index.columns import ID, ORIGINAL, PROMPT, REWRITTEN
from ...index.errors import InputError
from ...index.progress import log
from . import chat_forms
from .chats import Chat, find_chat
from .fields import Field, listed, parsed, text_fields
from .names import NUMBER, OPTIONS, TIERS, WEAK, Reading, chosen, is_id_name, is_index_name, key
from .stacking import as_text

_LABEL = r"^\s*[^\s.!?。！？]{0,16}(?: [^\s.!?]{1,12}){0,2}\s*$"
_FIGURE = r"^[\d\s.,%+-]*$"
_WRAPPED_TEXT = r"""(?s)^\[?\s*\{.*["'](?:text|content)["']\s*:.*\}\s*\]?$"""


@dataclass(frozen=True)
class Columns:
    """The column or field of each role. The first rows decide, so every batch is read alike."""

    fields: dict[str, Field]  # by role
    chat: Chat | None  # the chat log that the roles in `chat_roles` are read from
    chat_roles: list[str]

    @classmethod
    def find(
        cls,
        frame: pl.DataFrame,
        reading: Reading,
        label: str,
        need: Sequence[str] = (),
        want: Sequence[str] = (),
    ) -> "Columns":
        roles, chat = [*need, *want], _chat(frame, reading, label)
        # In a chat log, a `prompt` column usually copies the first turn, so it is not used unless
        # the user names it.
        own = {ID, *(role for role in roles if chosen(role, reading))}
        own |= {PROMPT} & set(frame.columns)
        chat_roles = [role for role in roles if chat and role not in own]
        found = {r: find(frame, r, reading, label) for r in roles if r not in chat_roles}
        for role in need:
            if role in found and not found[role]:
                raise _missing(frame, role, label)
        fields = {role: field for role, field in found.items() if field}
        if len(set(fields.values())) < len(fields):
            raise InputError(f"{label}: one column is named for two jobs. Give each its own.")
        used = [f"the turns of {chat.turns.column!r}"] if chat and chat_roles else []
        for role, field in fields.items():
            if role != ID:
                _require_text(field.cells(frame), role, bool(chosen(role, reading)), label)
            if key(field.column) != key(role) and not chosen(role, reading):
                used.append(f"{field.column!r} as {role}")
        if used:
            log.info("%s: reading %s.", label, ", ".join(used))
        return cls(fields, chat, chat_roles)

    def rename(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The frame with each role's column under Kaggle's name.

        No column is lost or moved. Columns made from nested fields or a chat log come last.
        """
        renames = {
            f.column: role for role, f in self.fields.items() if not f.path and f.column in frame
        }
        made = [
            f.cells(frame).alias(r) for r, f in self.fields.items() if r not in renames.values()
        ]
        if self.chat and self.chat_roles:
            made += self.chat.pairs(frame).select(self.chat_roles).get_columns()
        roles = [*self.fields, *self.chat_roles]
        displaced = {role: f"other_{role}" for role in roles if role in frame}
        frame = frame.rename(displaced | renames).hstack(made)
        return frame.with_columns(as_text(frame[role]) for role in roles if role != ID)


def named(
    frame: pl.DataFrame,
    reading: Reading,
    label: str,
    need: Sequence[str] = (),
    want: Sequence[str] = (),
) -> pl.DataFrame:
    return Columns.find(frame, reading, label, need, want).rename(frame)


def find(frame: pl.DataFrame, role: str, reading: Reading, label: str) -> Field | None:
    if name := chosen(role, reading):
        return Field.find(frame, name, label)
    taken = {Field.find(frame, name, label) for r in OPTIONS if (name := chosen(r, reading))}
    free = [name for name in frame.columns if Field(name) not in taken]
    for tier in TIERS[role]:
        matches = [n for n in free if key(n) in tier.split() and not _holds_labels(frame[n])]
        if len(matches) > 1:
            raise InputError(
                f"{label}: both {matches[0]!r} and {matches[1]!r} could be {role}. "
                f"Choose with --{OPTIONS[role]}-column."
            )
        if matches:
            return Field(matches[0])
    return _other_id(frame.select(free), label) if role == ID else None


def holds_pairs(frame: pl.DataFrame, reading: Reading, label: str) -> bool:
    """Whether a table's columns suggest that it holds pairs, and not only a list of prompts."""
    if find_chat(frame):
        return True
    if frame.width == 1:
        return False
    found = [f for role in (ORIGINAL, REWRITTEN) if (f := find(frame, role, reading, label))]
    if len(found) == 2 or any(key(field.column) not in ("text", "source") for field in found):
        return True
    prompt = find(frame, PROMPT, reading, label)
    texts = frame.head(1000).select(pl.col(pl.String).exclude(prompt.column if prompt else ID))
    # Two columns of mostly distinct sentences are taken for a pair's texts under unknown names.
    return sum(c.filter(c.str.contains(" ")).n_unique() > max(len(c) / 2, 2) for c in texts) > 1


def identified(frame: pl.DataFrame) -> pl.DataFrame:
    """Give each row that lacks an id its row number: from the NUMBER column, or else from 0."""
    number = frame[NUMBER] if NUMBER in frame else pl.int_range(len(frame), eager=True)
    frame = frame.drop(NUMBER, strict=False)
    if ID not in frame.columns:
        return frame.with_columns(number.alias(ID))
    if frame[ID].null_count():  # a bare number could be another row's id
        return frame.with_columns(pl.col(ID).cast(pl.String).fill_null(pl.format("row-{}", number)))
    return frame


def _chat(frame: pl.DataFrame, reading: Reading, label: str) -> Chat | None:
    """The table's chat log. None if it has none, or if the pair has columns of its own."""
    if not (chat := find_chat(frame)):
        return None
    if not chat.reply and chat_forms.BATCH_ID in frame.columns and chat.turns.path:
        raise InputError(f"{label} holds a batch's requests, and no replies. Give the results too.")
    texts = [find(frame, role, reading, label) for role in (ORIGINAL, REWRITTEN)]
    return None if all(texts) and texts[0] != Field(chat.turns.column) else chat


def _other_id(frame: pl.DataFrame, label: str) -> Field | None:
    """Find the ids of a table with no `id`: one column such as `pair_id`, or else a saved index."""
    named_so = [name for name in frame.columns if is_id_name(name)]
    of_rows = [name for name in named_so if key(name) in ("rowid", "pairid")]
    for names in (of_rows, named_so, list(filter(is_index_name, frame.columns))):
        if names is not of_rows:  # a column with repeats, such as `user_id`, cannot be the id
            names = [name for name in names if _tells_rows_apart(frame[name])]
        if len(names) == 1:
            return Field(names[0])
        if names:
            log.info("%s: %r or %r could be the id. Choose with --id-column.", label, *names[:2])
    return None


def _tells_rows_apart(cells: pl.Series) -> bool:
    return not cells.dtype.is_nested() and cells.drop_nulls().n_unique() == cells.count() > 0


def _holds_labels(cells: pl.Series) -> bool:
    if key(cells.name) not in WEAK or cells.dtype.is_nested():
        return False
    texts = as_text(cells.drop_nulls().head(1000))
    if texts.is_empty():
        return False
    repeated = texts.n_unique() <= 0.75 * len(texts) or cells.dtype == pl.Boolean
    return texts.str.contains(_FIGURE).all() or (repeated and texts.str.contains(_LABEL).all())


def _require_text(cells: pl.Series, role: str, is_chosen: bool, label: str) -> None:
    filled = cells.drop_nulls().head(1000)
    as_json = filled.dtype == pl.String and len(filled) and filled.str.contains(_WRAPPED_TEXT).all()
    if role == ORIGINAL and len(filled):  # rewrites may all be JSON, but originals hardly ever are
        as_json = as_json or all(
            isinstance(parsed(cell), dict) for cell in filled.head(50).to_list()
        )
    if cells.dtype.is_nested() or cells.dtype == pl.Object or (as_json and not is_chosen):
        fields = " or ".join(text_fields(cells)) or f"{cells.name}.FIELD"
        raise InputError(
            f"{label}: {cells.name!r} holds lists or objects. Name the text inside them, "
            f"with --{OPTIONS[role]}-column {fields}."
        )


def _missing(frame: pl.DataFrame, role: str, label: str) -> InputError:
    names = " ".join(TIERS[role]).split()
    labels = [
        f"; {name!r} " + ("holds labels, not texts" if _holds_labels(frame[name]) else "is in use")
        for name in frame.columns
        if key(name) in names
    ]
    inside = [field for cells in frame[:1, :12] for field in text_fields(cells)][:6]
    fields = f", such as {' or '.join(inside)}" if inside else ""
    return InputError(
        f"{label} has no {role} column (it has: {listed(frame)}{''.join(labels)}). "
        f"If it has a header row, name the column with --{OPTIONS[role]}-column{fields}. "
        "If not, add one, or give --no-header."
    )

"""Look up a bank's own columns, such as `template_id`, by prompt."""

from collections.abc import Sequence

import polars as pl

from ...index.bank.source import Bank
from ...index.columns import PROMPT
from ...index.errors import InputError
from ..fitting.training_set import learned_prompts
from ..tables import column, stacked


def by_prompt(banks: Sequence[Bank | None], names: Sequence[str]) -> pl.DataFrame | None:
    if not (names := [names] if isinstance(names, str) else list(dict.fromkeys(names))):
        return None
    if not any(banks):
        raise InputError("--bank-columns needs a bank of your own. Give one with --bank.")
    rows = stacked([bank.rows() for bank in banks if bank])
    prompts = learned_prompts(rows)
    labels = prompts.unique(maintain_order=True).to_frame()
    for name in names:
        values = pl.DataFrame([prompts, column(rows, name, "The bank").alias("#value")])
        values = values.drop_nulls().unique(maintain_order=True)
        if len(twice := values.filter(pl.col(PROMPT).is_duplicated())):
            raise InputError(
                f"In the bank, the prompt {twice[PROMPT][0]!r:.60} has several values of {name!r}. "
                "Choose a column that has one for each prompt."
            )
        own = f"bank_{name}" if name == PROMPT else name
        labels = labels.join(values.rename({"#value": own}), PROMPT, how="left")
    return labels

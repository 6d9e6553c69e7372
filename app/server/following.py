"""The server's banks, opened again whenever they change on disk."""

import threading

from ...index.bank.source import Bank
from ...index.errors import BankError
from ...index.progress import log
from ...retriever.fitting.refresh import open_or_fit
from ...retriever.recoverer import Recoverer


class Following:
    def __init__(self, recoverer: Recoverer) -> None:
        self._recoverer, self._turn, self._problem = recoverer, threading.Lock(), ""

    def current(self) -> Recoverer:
        """The recoverer, with any bank that has changed on disk opened again.

        A running job keeps the recoverer that it took. If a bank fails to open, the old one stays.
        """
        with self._turn:
            old = self._recoverer
            try:
                banks = [
                    open_or_fit(opened.bank.folder, old.models)
                    if opened.bank and Bank.open(opened.bank.folder) != opened.bank
                    else opened
                    for opened in old.banks
                ]
            except BankError as error:
                if str(error) != self._problem:
                    log.warning("%s The server goes on with the bank as it was.", error)
                self._problem = str(error)
                return old
            if any(new is not opened for new, opened in zip(banks, old.banks, strict=True)):
                log.info("The bank has changed, and is served as it is now.")
                self._recoverer, self._problem = Recoverer(banks, old.models), ""
            return self._recoverer

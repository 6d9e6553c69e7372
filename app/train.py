"""The command line of scripts/train."""

import argparse
import logging
from pathlib import Path

import torch

from ..index.columns import PROMPT, TEXTS
from ..index.encoder.training import PARTS, Run, train
from ..index.encoder.weights import SHIPPED
from ..index.errors import InputError, UnpromptError
from ..index.progress import log
from ..retriever.tables import read_named


def main() -> None:
    parser = argparse.ArgumentParser("scripts/train", description="Train the pair encoder.")
    add, usual = parser.add_argument, Run()
    add("-o", "--out", type=Path, default=SHIPPED, help="default: replace the shipped weights")
    add("--start", default=usual.start, help='a weights file, or "base"; default: those shipped')
    add("--pairs", action="append", default=[], help="a table of further pairs; may be repeated")
    add("--share", type=float, default=usual.share, help="of the draws, for those tables")
    add("--teacher", default="", help="a Parquet table of soft labels")
    for name in ("steps", "batch", "rate", "seed"):
        default = getattr(usual, name)
        add(f"--{name}", type=type(default), default=default, help=f"default: {default}")
    add("--device", choices=["cpu", "cuda"], default="cuda" if torch.cuda.is_available() else "cpu")
    options = vars(parser.parse_args())
    out, device, pairs = (options.pop(name) for name in ("out", "device", "pairs"))
    run = Run(**options)
    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%X")
    log.setLevel(logging.INFO)
    try:
        if not (0 <= run.share < 1 and run.batch >= PARTS):
            raise InputError(f"Give a --share from 0 to under 1, and a --batch from {PARTS} up.")
        if not out.parent.is_dir():
            raise InputError(f"{out.parent} is no folder. Make it, or give another --out.")
        train(run, out, device, [read_named(path, {}, [*TEXTS, PROMPT]) for path in pairs])
    except (UnpromptError, OSError) as error:
        parser.exit(1, f"{error}\n")
    except KeyboardInterrupt:
        parser.exit(130, "Stopped. The same command goes on from the last checkpoint.\n")


if __name__ == "__main__":
    main()

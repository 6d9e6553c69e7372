"""`unprompt bank …`"""

from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option, Typer

from ...index.counting import counted
from ..terminal import consent, print_json, say, short
from .options import Device, Json, Model, Out, Seed, Yes, bank_folder, reads_tables

if TYPE_CHECKING:
    from ...retriever.bank.info import Info

commands = Typer(help="Build, grow, tune and pack banks of known prompts.", no_args_is_help=True)

Files = Annotated[list[str], Argument(help="Tables of pairs with their prompts, or of prompts.")]
Folder = Annotated[str, Argument(help="The bank's folder.")]
AnyBank = Annotated[str, Argument(help="A bank's folder, or `starter`.")]
NewFolder = Annotated[str, Option("--out", "-o", metavar="DIR", help="The folder to make.")]


@commands.command()
@reads_tables
def build(
    files: Files,
    out: NewFolder,
    encoder: Annotated[
        str | None, Option(help="A sentence-transformers model to read pairs with as well.")
    ] = None,
    starter: Annotated[
        Literal["auto", "learn", "answer", "none"],
        Option(help="The starter bank: learn from it, answer from it too, none, or auto."),
    ] = "auto",
    force: Annotated[bool, Option("--force", help="Replace the bank in that folder.")] = False,
    device: Device = "auto",
    **reading: Any,
) -> None:
    """Make a bank."""
    from ...retriever import bank

    _show(
        bank.build(
            files, out, encoder=encoder, starter=starter, force=force, device=device, **reading
        )
    )


@commands.command()
@reads_tables
def add(folder: Folder, files: Files, device: Device = "auto", **reading: Any) -> None:
    """Add rows to a bank. Rows that it holds already are skipped."""
    from ...retriever import bank

    _show(bank.add(folder, files, device=device, **reading))


@commands.command()
def remove(
    folder: Folder,
    prompt: Annotated[list[str] | None, Option(help="Delete its rows. Repeatable.")] = None,
    id: Annotated[list[str] | None, Option(help="Delete the rows with it. Repeatable.")] = None,
    id_column: Annotated[
        str | None, Option(help="The column of ids, if not the bank's own.")
    ] = None,
    device: Device = "auto",
) -> None:
    """Delete rows from a bank."""
    from ...retriever import bank

    _show(bank.remove(folder, prompt=prompt or [], id=id or [], id_column=id_column, device=device))


@commands.command()
def check(folder: Folder, device: Device = "auto", json: Json = False) -> None:
    """Cross-validate a bank: its accuracy, confusable prompts, and rows worth a second look."""
    from ...retriever import bank

    found = bank.check(folder, device=device)
    if json:
        return print_json(found)
    say(f"{found.accuracy:.1%} of {found.pairs:,} held-out pairs get their exact prompt.")
    for mix in found.confusable:
        prompts = f"{short(mix.prompt, 60)} → {short(mix.taken_for, 60)}"
        say(f"confused  {mix.rows} of {mix.of}: {prompts}")
    for row in found.suspects:
        likelier = f"{short(row.likelier, 50)} ({row.probability:.2f})"
        say(f"look at   {row.id}: stored as {short(row.prompt, 50)}, looks like {likelier}")


@commands.command()
def info(folder: AnyBank = "starter", device: Device = "auto", json: Json = False) -> None:
    """Say what a bank holds, and what runs where."""
    from ...retriever import bank

    found = bank.info(bank_folder(folder), device=device)
    if json:
        return print_json(found)
    _show(found)


@commands.command()
def export(
    folder: AnyBank = "starter",
    out: Out = None,
    raw: Annotated[bool, Option("--raw", help="Do not escape formulas in CSV and TSV.")] = False,
) -> None:
    """Write a bank's rows, whole."""
    from ...retriever import bank

    bank.export(bank_folder(folder), out or "-", raw=raw)


@commands.command()
@reads_tables
def tune(
    folder: AnyBank,
    minutes: Annotated[float, Option(help="The time budget. Run again to go on.")] = 5,
    toward: Annotated[str | None, Option(help="A table of the prompts that you expect.")] = None,
    seed: Seed = 0,
    out: Annotated[
        str | None, Option("--out", "-o", help="Write the texts to this JSON file, not the bank.")
    ] = None,
    device: Device = "auto",
    **reading: Any,
) -> None:
    """Search for the texts that leaderboard mode builds on."""
    from ...retriever import bank

    tuned = bank.tune(
        bank_folder(folder),
        minutes=minutes,
        toward=toward,
        seed=seed,
        out=out,
        device=device,
        **reading,
    )
    say(f"edits tried  {tuned.steps:,}")
    say(f"carrier      {tuned.carrier} (cosine {tuned.carrier_cosine:.4f})")
    say(f"mean prompt  {tuned.mean_prompt} (cosine {tuned.mean_prompt_cosine:.4f})")


@commands.command()
@reads_tables
def evolve(
    folder: Folder,
    validation: Annotated[list[str], Argument(help="Pairs with prompts, to score each round on.")],
    rounds: Annotated[int, Option(help="Each builds on the one before.")] = 2,
    prompts: Annotated[int, Option(help="Prompts to evolve in a round.")] = 100,
    model: Model = "phi-2",
    yes: Yes = False,
    seed: Seed = 0,
    device: Device = "auto",
    **reading: Any,
) -> None:
    """Grow a bank with a local model, and keep the round that scores best."""
    from ...retriever import bank

    evolved = bank.evolve(
        folder,
        validation,
        rounds=rounds,
        prompts=prompts,
        model=model,
        yes=consent(yes),
        seed=seed,
        device=device,
        **reading,
    )
    for result in evolved.rounds:
        kept = "  (kept)" if result.number == evolved.kept else ""
        say(f"round {result.number}: {result.score:.4f} with {result.pairs:,} evolved pairs{kept}")


@commands.command()
def pack(
    folder: AnyBank,
    out: NewFolder,
    python_version: Annotated[str | None, Option(help="The notebook's, such as 3.12.")] = None,
    gpu: Annotated[bool, Option("--gpu", help="Pack ONNX Runtime's CUDA build.")] = False,
) -> None:
    """Put a bank, its models and its wheels into one folder that works with no network."""
    from ...retriever import bank

    packed = bank.pack(bank_folder(folder), out, python_version=python_version, gpu=gpu)
    say(f"Packed. Run: python {packed / 'submit.py'} test.csv submission.csv")


def _show(found: "Info") -> None:
    added = "" if found.added is None else f", {found.added:,} of them new"
    say(f"bank          {found.folder}, format {found.format}")
    say(f"rows          {found.rows:,}{added}")
    say(f"learned from  {counted(found.pairs, 'pair')} and {counted(found.prompts, 'prompt')}")
    for reason, count in found.left_out.items():
        say(f"left out      {count:,} {reason} (stored, but not learned from)")
    say(f"answers       {counted(found.answers, 'prompt')}; the starter bank is {found.starter}")
    say(f"tuned         {'yes' if found.tuned else 'no'}")
    for stage, where in found.runs_on.items():
        say(f"{stage}: {where}")

"""A local language model through llama.cpp. It needs the extra `llm`."""

from dataclasses import dataclass
from itertools import accumulate, takewhile
from pathlib import Path
from typing import Any

from ...index.devices import Device, cuda_failed, gpu_for
from ...index.errors import MissingExtra, ModelError, first_line, install_command
from ...index.models.runtime import threads
from .locate import DEFAULT_MODEL, Consent, locate

_CONTEXT, _LEAST_ROOM = 2048, 700  # tokens
_PLAIN_TEMPLATE = "Instruct:{}\nOutput:"  # Phi-2's form, for any model with no chat template
_SLOT = "\0request\0"
_GPU_BUILD = (
    'CMAKE_ARGS="-DGGML_CUDA=on" pip install --force-reinstall --no-cache-dir llama-cpp-python'
)


def llama_cpp() -> Any:
    try:
        import llama_cpp  # pyright: ignore[reportMissingImports]
    except (ImportError, OSError, RuntimeError) as error:
        raise MissingExtra(
            f"This needs llama.cpp. Run: {install_command('llm')} (it compiles), or take "
            "conda-forge's build: conda install -c conda-forge llama-cpp-python"
        ) from error
    return llama_cpp


def _overrides(library: Any, path: Path) -> dict[str, str] | None:
    """The metadata that llama.cpp should override in this file, if any.

    Phi-2's files from 2023 name no pre-tokenizer, so llama.cpp would split texts unlike Phi-2.
    """
    facts = library.Llama(str(path), vocab_only=True, verbose=False).metadata
    is_old = facts.get("general.architecture") == "phi2" and "tokenizer.ggml.pre" not in facts
    return {"tokenizer.ggml.pre": "phi-2"} if is_old else None


@dataclass(frozen=True)
class Reply:
    text: str
    finished: bool  # False if the token limit cut it off


class LanguageModel:
    def __init__(
        self, name: str = DEFAULT_MODEL, device: Device = "auto", yes: Consent = False
    ) -> None:
        library = llama_cpp()
        self.path = locate(name, yes)
        offload = gpu_for(device) or (device == "auto" and library.llama_supports_gpu_offload())
        if offload and not library.llama_supports_gpu_offload():
            cuda_failed(device, "llama.cpp", "this is a CPU build", f"For CUDA, run: {_GPU_BUILD}")
        from joblib import cpu_count

        cores = threads() or cpu_count(only_physical_cores=True)  # llama.cpp stalls with more
        try:
            # Silence llama.cpp's warnings about the context size, which is chosen on purpose.
            with library._utils.suppress_stdout_stderr(disable=False):
                self._llama = library.Llama(
                    str(self.path),
                    n_ctx=_CONTEXT,
                    n_gpu_layers=-1 if offload else 0,
                    n_threads=cores,
                    n_threads_batch=cores,
                    flash_attn=not offload,  # reads a request a fifth faster on a CPU
                    kv_overrides=_overrides(library, self.path),
                    verbose=False,
                )
        except ValueError as error:
            raise ModelError(
                f"{self.path} is not a model that llama.cpp can load. Give a GGUF."
            ) from error
        self._held: list[list[int]] = []
        try:
            before, after = self._template().split(_SLOT)
        except Exception as error:  # a template is a program, and may raise anything
            raise ModelError(
                f"The chat template of {self.path} takes no plain request ({first_line(error)}). "
                "Give an instruction-tuned model."
            ) from error
        self._before, self._after = self._tokens(before, True), self._tokens(after, True)
        # The space after a template's colon is tokenized with the next word. Alone, it would be a
        # token that the model has seldom seen there.
        self._lead, self._gap = (" " * part.endswith(":") for part in (before, after))
        if self._llama._model.add_bos_token() and self._before[:1] != [self._llama.token_bos()]:
            self._before.insert(0, self._llama.token_bos())
        if self.room < _LEAST_ROOM:
            raise ModelError(
                f"{self.path} has too short a context. Give a model with 1,024 tokens."
            )

    @property
    def room(self) -> int:
        """How many tokens a request and its reply may have together."""
        return min(_CONTEXT, self._llama._model.n_ctx_train()) - len(self._before + self._after) - 8

    def count(self, text: str) -> int:
        return len(self._tokens(text))

    def shorten(self, text: str, tokens: int) -> str:
        """The start of a text, and a little of its end, in at most about this many tokens."""
        size = min(len(text), 8 * tokens)
        while True:
            kept = (
                text
                if size == len(text)
                else f"{text[: size * 3 // 4]} … {text[len(text) - size // 4 :]}"
            )
            count = self.count(kept)
            if count <= tokens or not size:
                return kept
            size = min(size - 1, size * tokens // count)

    def reply(
        self,
        request: str,
        limit: int,
        grammar: str | None = None,
        temperature: float = 0,
        seed: int = 0,
        *,
        preface: str = "",
        begun: str = "",
    ) -> Reply:
        """Generate a reply to `request` of at most `limit` tokens.

        `preface` goes before the request, and the reply continues from the text `begun`. Only the
        chat template's own text can become control tokens; all the rest stays plain text.
        """
        preface, request = (
            (self._lead + preface, request) if preface else ("", self._lead + request)
        )
        parts = [self._before + self._tokens(preface), self._tokens(request) + self._after]
        parts += [self._tokens(self._gap + begun)] if begun else []
        # The last token is left for the completion to read, since it needs that token's logits.
        tokens = [token for part in parts for token in part]
        self._read([part[:-1] for part in accumulate(parts) if len(part) > 1])
        choice = self._llama.create_completion(
            tokens,
            max_tokens=limit,
            grammar=grammar and llama_cpp().LlamaGrammar.from_string(grammar, verbose=False),
            temperature=temperature,
            seed=seed,
            stop=["\nInstruct:"],
        )["choices"][0]
        return Reply(choice["text"].strip(), choice["finish_reason"] == "stop")

    def forget(self) -> None:
        """Drop the cached prefix, so that the next request is read from its start."""
        self._held = []

    def _read(self, stages: list[list[int]]) -> None:
        """Evaluate `stages`, ever longer prefixes of a request, reusing those of the last request.

        Rounding depends on which tokens are evaluated together. So a stage is either reused whole
        or evaluated anew, and no reply depends on the one before.
        """
        shared = takewhile(lambda both: both[0] == both[1], zip(stages, self._held, strict=False))
        kept, self._held = len(list(shared)), []
        length, memory = len(stages[kept - 1]) if kept else 0, self._llama._ctx.memory
        if not llama_cpp().llama_memory_seq_rm(memory, 0, length, -1):
            kept = length = 0  # a recurrent model cannot go back, and has to start again
            llama_cpp().llama_memory_clear(memory, True)
        for stage in stages[kept:]:
            self._llama.n_tokens = length
            next(self._llama.generate(stage))
            length = len(stage)
        self._llama.n_tokens, self._held = length, stages

    def _tokens(self, text: str, special: bool = False) -> list[int]:
        return self._llama.tokenize(text.encode(), add_bos=False, special=special)

    def _template(self) -> str:
        template = self._llama.metadata.get("tokenizer.chat_template")
        if not template:
            return _PLAIN_TEMPLATE.format(_SLOT)
        from llama_cpp.llama_chat_format import Jinja2ChatFormatter  # pyright: ignore

        ends = (self._llama.token_eos(), self._llama.token_bos())
        eos, bos = (
            self._llama.detokenize([t], special=True).decode() if t >= 0 else "" for t in ends
        )
        formatter: Any = Jinja2ChatFormatter(template, eos, bos)
        return formatter(messages=[{"role": "user", "content": _SLOT}]).prompt


def quoted(text: str) -> str:
    """Put "> " before every line, so that no text can start a line with a heading of its own."""
    return "\n".join(f"> {line}" for line in text.splitlines() if line.strip())

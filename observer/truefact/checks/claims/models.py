"""The `models` extra: an embedding model to retrieve with, and an entailment model to judge with."""

import os
import threading
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from truefact.base.errors import TrueFactError

if TYPE_CHECKING:
    from truefact_rules.claims.inference import Opinion

EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
NLI_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
DEFAULT = "default"

ModelChoice = bool | str | os.PathLike[str] | None
"""True or "default" for the two models above, a folder that holds both, or "EMBEDDING,NLI"."""

_INSTALL = "Install the extra: pip install '.[models]' in TrueFact's checkout."
_MAX_TOKENS = 256
_BATCH = 32
_MAX_REMEMBERED = 20_000


def describe() -> tuple[bool, str]:
    """Whether `--models` can work, in one line. It imports and downloads nothing."""
    if not _installed():
        return False, f"not installed; claim checks work without them. {_INSTALL}"
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "huggingface")
    hub = Path(os.environ.get("HF_HUB_CACHE") or Path(home, "hub")).expanduser()
    absent = [
        name
        for name in (EMBEDDING_MODEL, NLI_MODEL)
        if not any(hub.glob(f"models--{name.replace('/', '--')}/snapshots/*/*.safetensors"))
    ]
    if absent:
        return True, f"installed; the first use of --models downloads {' and '.join(absent)}"
    return True, f"{EMBEDDING_MODEL} and {NLI_MODEL} are ready"


def load_models(choice: ModelChoice) -> "LocalModels | None":
    if not choice:
        return None
    names = _names(DEFAULT if choice is True else os.fspath(choice))
    if not _installed():
        raise TrueFactError("--models needs torch and transformers, which are not installed", _INSTALL)
    return _load(*names)


def _installed() -> bool:
    return all(find_spec(name) for name in ("torch", "transformers"))


def _names(choice: str) -> tuple[str, str]:
    if choice == DEFAULT:
        return EMBEDDING_MODEL, NLI_MODEL
    embedding, comma, nli = choice.partition(",")
    if comma and not os.path.isdir(choice):
        return embedding.strip(), nli.strip()
    found = {"ForSequenceClassification" in config.read_text(errors="replace"): str(config.parent)
             for config in sorted(Path(choice).glob("*/config.json"))}  # fmt: skip
    if len(found) < 2:
        raise TrueFactError(
            f"{choice} is not a folder that holds an embedding model and an NLI model",
            "Put each model in a folder of its own inside it, or name both: EMBEDDING,NLI.",
        )
    return found[False], found[True]


@lru_cache(maxsize=1)
def _load(embedding: str, nli: str) -> "LocalModels":
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return LocalModels(
        _pretrained(transformers.AutoTokenizer, transformers.AutoModel, embedding),
        _pretrained(transformers.AutoTokenizer, transformers.AutoModelForSequenceClassification, nli),
        f"{embedding},{nli}",
    )


def _pretrained(tokenizer: Any, model: Any, name: str) -> tuple[Any, Any]:
    """From the cache if it is there, so that a second run needs no network. Weights are never pickles."""
    problem = ""
    for offline in (True, False):
        try:
            options = {"local_files_only": offline, "trust_remote_code": False}
            weights = model.from_pretrained(name, use_safetensors=True, **options)
            return tokenizer.from_pretrained(name, **options), weights.eval()
        except Exception as error:  # The hub, the tokenizers and safetensors each raise their own kinds.
            problem = str(error).partition("\n")[0][:200]
    raise TrueFactError(
        f"cannot load the model {name}: {problem}",
        "Check its name and the connection to Hugging Face, or give a folder with its safetensors files.",
    )


class LocalModels:
    def __init__(self, embedder: tuple[Any, Any], classifier: tuple[Any, Any], name: str) -> None:
        self.name = name
        self._embedder, self._classifier = embedder, classifier
        self._vectors: dict[str, Any] = {}
        self._lock = threading.Lock()  # Tokenizers cannot be shared between threads.
        labels = {label.lower(): at for at, label in classifier[1].config.id2label.items()}
        if not {"entailment", "contradiction"} <= labels.keys():
            raise TrueFactError(
                f"{name.rpartition(',')[2]} is not an NLI model",
                "Name one whose labels include entailment and contradiction.",
            )
        self._labels = labels["entailment"], labels["contradiction"]

    def similarities(self, query: str, texts: Sequence[str]) -> list[float]:
        with self._lock:
            if len(self._vectors) > _MAX_REMEMBERED:
                self._vectors.clear()
            new = sorted({query, *texts} - self._vectors.keys(), key=lambda text: (len(text), text))
            for start in range(0, len(new), _BATCH):
                batch = new[start : start + _BATCH]
                self._vectors.update(zip(batch, self._embed(batch), strict=True))
            return [float(self._vectors[query] @ self._vectors[text]) for text in texts]

    def infer(self, premise: str, hypothesis: str) -> "Opinion":
        import torch

        from truefact_rules.claims.inference import Opinion

        tokenizer, model = self._classifier
        with self._lock, torch.inference_mode():
            encoded = tokenizer(premise, hypothesis, return_tensors="pt")
            if encoded["input_ids"].shape[1] > 2 * _MAX_TOKENS:
                return Opinion(0, 0)  # The part cut off could be the part that matters.
            shares = model(**encoded).logits.softmax(-1)[0]
        return Opinion(*(float(shares[at]) for at in self._labels))

    def _embed(self, texts: list[str]) -> Any:
        import torch

        tokenizer, model = self._embedder
        with torch.inference_mode():
            encoded = tokenizer(
                texts, padding=True, truncation=True, max_length=_MAX_TOKENS, return_tensors="pt"
            )
            mask = encoded["attention_mask"].unsqueeze(-1)
            return torch.nn.functional.normalize((model(**encoded).last_hidden_state * mask).sum(1))

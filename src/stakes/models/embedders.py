"""Models that turn each message of a request into a vector."""

from collections.abc import Callable, Sequence

from stakes.errors import input_error
from stakes.models.base import Model
from stakes.models.local import cache, encoder
from stakes.models.providers import PROVIDERS, parse_name
from stakes.models.settings import ModelSpec
from stakes.models.vectors import Vectors

LOCAL = f"local/{cache.ENCODER}"


def make_embedder(spec: ModelSpec) -> Model:
    if spec.name == LOCAL:
        return encoder.LocalEmbedder()
    named = parse_name(spec.name)
    if named.provider not in PROVIDERS or PROVIDERS[named.provider].protocol != "openai":
        raise input_error(
            "{model} cannot be the embedder. Write embedder=local, or name an OpenAI-compatible"
            " endpoint as embedder=openai/NAME@URL.",
            model=named,
        )
    from stakes.models.http.embeddings import RemoteEmbedder

    return RemoteEmbedder(named, spec)


def installed_embedder() -> Callable[[Sequence[str]], Vectors] | None:
    """The local one, if it is already on this machine. Nothing is downloaded."""
    return encoder.Encoder().embed if cache.has_encoder() else None

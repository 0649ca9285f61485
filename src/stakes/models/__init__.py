"""Models: the wire protocols, the providers, prices, and models that run in this process."""

from stakes.models.base import Model
from stakes.models.providers import PLATFORMS, parse_name
from stakes.models.settings import ModelSpec


def make_model(spec: ModelSpec) -> Model:
    """The model that the spec names. Raises InputError for all that is known without a call."""
    named = parse_name(spec.name)
    if named.provider == "local":
        from stakes.models.local import LocalModel

        return LocalModel(named.name, spec)
    if named.provider == "python":
        from stakes.models.python import PythonModel

        return PythonModel(spec)
    if named.provider in PLATFORMS:
        from stakes.models.http.bot import HttpBot

        return HttpBot(named, spec)
    from stakes.models.http.remote import RemoteModel

    return RemoteModel(named, spec)

"""The proxy and the certificates that the environment asks for."""

import ipaddress
import os
import ssl
import sys
import urllib.request
from base64 import b64encode
from contextlib import suppress
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit

from msgspec import Struct

from stakes.errors import input_error

_CERTIFICATE_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


class Proxy(Struct, frozen=True):
    url: str  # without credentials
    headers: dict[str, str] = {}
    secrets: tuple[str, ...] = ()


def proxy_for(url: SplitResult) -> Proxy | None:
    proxies = urllib.request.getproxies()
    scheme = url.scheme if url.scheme in proxies else "all"
    if scheme not in proxies or _goes_direct(url, proxies.get("no", "")):
        return None
    text, variable = proxies[scheme].strip(), f"{scheme.upper()}_PROXY"
    try:
        proxy = urlsplit(text if "://" in text else f"http://{text}")
        valid = proxy.hostname and proxy.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise input_error("{name} is not a valid URL.", name=variable)
    if proxy.scheme not in ("http", "https"):
        raise input_error(
            "{name} names a {kind} proxy, and only HTTP proxies work. Set {scheme}_PROXY to"
            " one, or add {host} to NO_PROXY.",
            name=variable,
            kind=proxy.scheme,
            scheme=url.scheme.upper(),
            host=url.hostname,
        )
    address = f"{proxy.scheme}://{proxy.netloc.rpartition('@')[2]}"
    if proxy.username is None:
        return Proxy(address)
    password = unquote(proxy.password or "")
    token = b64encode(f"{unquote(proxy.username)}:{password}".encode()).decode()
    return Proxy(address, {"Proxy-Authorization": f"Basic {token}"}, (password, token))


def _goes_direct(url: SplitResult, no_proxy: str) -> bool:
    if urllib.request.proxy_bypass(url.netloc):
        return True
    for entry in no_proxy.split(","):  # the standard library knows no address ranges
        with suppress(ValueError):
            network = ipaddress.ip_network(entry.strip(), strict=False)
            if ipaddress.ip_address(url.hostname or "") in network:
                return True
    return False


def tls_context() -> ssl.SSLContext:
    """Trusts the system's certificates, and those that the environment names."""
    # On Linux OpenSSL has them already, and truststore would spend 20 ms on each connection.
    if sys.platform == "linux":
        context = ssl.create_default_context()
    else:
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.set_default_verify_paths()
    bundles = {os.environ[name]: name for name in _CERTIFICATE_VARIABLES if os.environ.get(name)}
    for path, variable in bundles.items():
        try:
            if Path(path).is_dir():
                context.load_verify_locations(capath=path)
            else:
                context.load_verify_locations(cafile=path)
        except OSError:
            raise input_error(
                "{name} names {path}, which is not a readable file of PEM certificates.",
                name=variable,
                path=path,
            ) from None
    return context

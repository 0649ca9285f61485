"""Proxies, certificates and redirects, on loopback servers."""

import contextlib
import datetime
import ipaddress
import json
import os
import select
import socket
import ssl
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from models.calls import KEY, ask, completion, delta, every_protocol, served, spec

from stakes.errors import InputError
from stakes.models import make_model
from stakes.testing import Fail, ScriptedServer

BUNDLES = ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"]
LOGIN = "Basic " + b64encode(b"me:p@ssword").decode()


@pytest.fixture(autouse=True)
def plain_network(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name in (*BUNDLES, "SSL_CERT_DIR"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


class Handler(BaseHTTPRequestHandler):
    """Answers a request itself, as an endpoint or a proxy, and tunnels to loopback on CONNECT."""

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        self.server.seen.append((self.path, self.headers))
        self.send_response(200)
        self.answer()

    def answer(self):
        self.end_headers()
        self.wfile.write(json.dumps(completion(content="here")).encode())

    def do_CONNECT(self):
        self.server.seen.append((self.path, self.headers))
        if self.headers["proxy-authorization"] != LOGIN:
            self.send_error(407)
            return
        port = int(self.path.rpartition(":")[2])
        with socket.create_connection(("127.0.0.1", port)) as far, contextlib.suppress(OSError):
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while ready := select.select(list(other), [], [], 10)[0]:
                if not (data := ready[0].recv(65536)):
                    break
                other[ready[0]].sendall(data)

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def listening(tls=None, handler=Handler):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        server.seen, server.address = [], f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def secure():
    """An HTTPS endpoint whose self-signed certificate is in certs/ca.pem."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name, day = x509.Name.from_rfc4514_string("CN=stakes test"), datetime.timedelta(days=1)
    address = x509.IPAddress(ipaddress.ip_address("127.0.0.1"))
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
        .add_extension(x509.SubjectAlternativeName([address]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    Path("certs").mkdir()
    Path("certs/ca.pem").write_bytes(certificate.public_bytes(pem))
    Path("key.pem").write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("certs/ca.pem", "key.pem")
    with listening(tls) as server:
        server.model = f"openai/m@https://{server.address}/v1"
        yield server


def test_an_untrusted_certificate_stops_the_run_before_the_key_is_sent(secure):
    failure = ask(secure.model)
    assert (failure.fault, secure.seen) == ("fatal", [])
    assert "SSL_CERT_FILE" in str(failure)


@pytest.mark.parametrize("variable", BUNDLES)
def test_a_bundle_is_trusted_and_a_missing_one_is_bad_input(monkeypatch, secure, variable):
    monkeypatch.setenv(variable, "certs/ca.pem")
    assert ask(secure.model).text == "here"
    monkeypatch.setenv(variable, "gone.pem")
    with pytest.raises(InputError, match=variable):
        make_model(spec(secure.model))


def test_off_linux_the_system_is_asked_and_a_bundle_still_counts(monkeypatch, secure):
    monkeypatch.setattr("stakes.models.http.network.sys", SimpleNamespace(platform="darwin"))
    assert ask(secure.model).fault == "fatal"
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "certs/ca.pem")
    assert ask(secure.model).text == "here"


def test_a_folder_of_certificates_is_trusted(monkeypatch, secure):
    Path("certs/ca.pem").rename("certs/510430ea.0")  # OpenSSL's hash of the subject
    monkeypatch.setenv("SSL_CERT_DIR", "certs")
    assert ask(secure.model).text == "here"


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
def test_a_proxy_is_used(monkeypatch, variable):
    with listening() as proxy, ScriptedServer("direct") as server:
        monkeypatch.setenv(variable, f"me:p%40ssword@{proxy.address}")
        assert ask(server.model()).text == "here"
    ((path, headers),) = proxy.seen
    assert (path, headers["proxy-authorization"]) == (f"{server.url}/v1/chat/completions", LOGIN)


@pytest.mark.parametrize("no_proxy", ["*", "example.org, 127.0.0.1", "127.0.0.0/8"])
def test_no_proxy_is_honoured(monkeypatch, no_proxy):
    with listening() as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://{proxy.address}")
        monkeypatch.setenv("NO_PROXY", no_proxy)
        assert served("direct").text == "direct"


def test_through_a_tunnel_each_secret_reaches_its_owner_alone(monkeypatch, secure):
    monkeypatch.setenv("SSL_CERT_FILE", "certs/ca.pem")
    with listening() as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:p%40ssword@{proxy.address}")
        assert ask(secure.model).text == "here"
        monkeypatch.setenv("HTTPS_PROXY", f"http://me:mistaken@{proxy.address}")
        failure = ask(secure.model)
    assert KEY not in str(proxy.seen[0][1])
    assert "proxy-authorization" not in secure.seen[0][1]
    assert failure.fault == "fatal"
    assert "407" in str(failure)
    assert "mistaken" not in str(failure)


def test_a_socks_proxy_is_not_silently_passed_by(monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5://127.0.0.1:1080")
    with pytest.raises(InputError, match="ALL_PROXY names a socks5 proxy"):
        make_model(spec("vllm/m"))


def test_netrc_is_never_read(monkeypatch):
    Path("netrc").write_text("machine 127.0.0.1 login me password other", encoding="utf-8")
    monkeypatch.setenv("NETRC", "netrc")
    with ScriptedServer("4") as server:
        ask(f"vllm/m@{server.url}")
    assert "authorization" not in server.requests[0].headers


@every_protocol
@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_never_followed(protocol, status):
    with listening() as elsewhere:
        location = f"http://{elsewhere.address}/v1"
        failure = served(Fail(status, headers={"Location": location}), protocol)
    assert (failure.fault, elsewhere.seen) == ("fatal", [])
    assert location in str(failure)


def test_https_to_a_plain_server_is_explained():
    with ScriptedServer("4") as server:
        failure = ask(server.model().replace("http:", "https:"))
    assert (failure.fault, "try http://" in str(failure)) == ("fatal", True)


@pytest.mark.parametrize("ending", ["drops", "stays open"])
def test_a_finished_reply_is_kept_whatever_the_connection_does_next(ending):
    class Unclean(Handler):
        def answer(self):
            self.send_header("content-length", "99999")
            self.end_headers()
            self.wfile.write(f"data: {json.dumps(delta('stop', content='4'))}\n\n".encode())
            if ending == "stays open":
                self.wfile.write(b"data: [DONE]\n\n")
                self.rfile.read()

    with listening(handler=Unclean) as server:
        assert ask(f"openai/m@http://{server.address}").text == "4"

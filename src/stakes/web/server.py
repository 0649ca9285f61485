"""The page's server: on loopback, and only for whoever has its printed address."""

import asyncio
import base64
import contextlib
import hashlib
import os
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterator, Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from filelock import FileLock, Timeout
from jinja2.utils import htmlsafe_json_dumps

from stakes.catalogues import user_language
from stakes.errors import InputError, cannot_write, input_error
from stakes.loops import run_apart
from stakes.report.html.render import asset
from stakes.report.vocabulary import ROLES
from stakes.suites.common.glossary import Glossary
from stakes.text import Text, phrase, shown
from stakes.web.tasks import Task

Save = Callable[[int, dict[str, str]], None]
"""Takes a task's index and all its answers so far. If it raises, the page says so and stays."""

_GLOSSARY = Glossary(__file__)
sentence = _GLOSSARY.sentence
# The page's script fills in the placeholders itself.
_WORDS = _GLOSSARY.labels("page") | {
    "fault": phrase("That did not go through. {cause}", cause="{cause}"),
    "skipped": phrase("{left} skipped", left="{left}"),
    "count": phrase("{done} of {total} done", done="{done}", total="{total}"),
    "place": phrase("No. {number}", number="{number}"),
    "language": phrase("English", context="this language's own name"),
    "tag": phrase("en", context="this language's tag in HTML"),
}


class _Answer(msgspec.Struct):
    task: int
    question: str
    choice: str


def serve(
    tasks: Sequence[Task],
    save: Save,
    *,
    title: Text,
    by: tuple[Path, str] | None = None,
    intro: Text = "",
    language: str = "en",
    port: int = 0,
) -> None:
    """Print the page's address, and serve it until the person finishes or presses Ctrl-C.

    `save` runs on another thread, one call at a time. Each task's `answers` is kept up to date.
    `by` is the folder of the answers, and the name of whoever gives them, if any.
    """
    if not 0 <= port <= 65535:
        raise input_error("--port must be from 0 to 65535, not {port}.", port=port)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise InputError(sentence("port_taken", port=port, cause=cause)) from None
    heading = {"title": title, "intro": intro, "language": page_language(language), "roles": ROLES}
    heading["person"] = by[1] if by else ""
    with listener, _one_page(*by) if by else contextlib.nullcontext():
        site = _Site(tasks, save, heading, listener.getsockname()[1])
        run_apart(site.run(listener), site.finished.set)


@contextlib.contextmanager
def _one_page(folder: Path, person: str) -> Iterator[None]:
    """Two pages under one name would change each other's answers. An empty folder is not left."""
    name = hashlib.sha256(person.encode()).hexdigest()[:16]
    is_new, lock = not folder.exists(), FileLock(folder / f".page-{name}")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise InputError(sentence("same_name", folder=folder)) from None
    except OSError as error:
        raise cannot_write(folder, error) from None
    try:
        yield
    finally:
        lock.release()
        with contextlib.suppress(OSError):
            Path(lock.lock_file).unlink(missing_ok=True)
            if is_new:
                folder.rmdir()


def page_language(of_questions: str) -> str:
    """The user's own. English is also what no choice gives, so then the questions decide."""
    return of_questions if user_language() == "en" else user_language()


def _announce(url: str) -> None:
    print(shown(phrase("Open {url}", url=url)))
    print(shown(phrase("Each answer is saved at once. Press Ctrl-C to stop.")), flush=True)
    # With no display, the browser that Python finds is one that takes over the terminal.
    display = os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}
    has_display = display or sys.platform in ("darwin", "win32")
    if has_display and sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()


class _Site:
    def __init__(
        self, tasks: Sequence[Task], save: Save, heading: Mapping[str, object], port: int
    ) -> None:
        self._tasks, self._save, self._heading = tasks, save, heading
        self._token = secrets.token_hex(16)
        # A page elsewhere can point its own name at 127.0.0.1, but cannot change the Host header.
        self._hosts = {
            name if port == 80 else f"{name}:{port}" for name in ("127.0.0.1", "localhost")
        }
        self._html, self._policy = _page()
        self.url = f"http://127.0.0.1:{port}/?token={self._token}"
        self.finished = asyncio.Event()

    async def run(self, listener: socket.socket) -> None:
        app = web.Application(middlewares=[self._guard], client_max_size=65_536)
        app.on_response_prepare.append(self._harden)
        app.router.add_get("/", self._index)
        app.router.add_get("/state", self._state)
        app.router.add_get(r"/task/{index:[0-9]{1,9}}", self._task)
        app.router.add_post("/answer", self._answer)
        app.router.add_post("/finish", self._finish)
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            _announce(self.url)
            await self.finished.wait()
        finally:
            await runner.cleanup()

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        own = f"http://{host}"
        if host not in self._hosts or request.headers.get("Origin", own) != own:
            cause = phrase("This page answers only at its own address.")
            raise web.HTTPForbidden(text=shown(cause))
        token = request.query.get("token", "")
        if not (token.isascii() and secrets.compare_digest(token, self._token)):
            cause = phrase("Open the whole address that Stakes printed last.")
            raise web.HTTPForbidden(text=shown(cause))
        return await handler(request)

    async def _harden(self, request: web.Request, response: web.StreamResponse) -> None:
        response.headers["Content-Security-Policy"] = self._policy
        response.headers["Cache-Control"] = "no-store"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["X-Content-Type-Options"] = "nosniff"

    async def _index(self, request: web.Request) -> web.Response:
        return web.Response(text=self._html, content_type="text/html")

    async def _state(self, request: web.Request) -> web.Response:
        return _json({**self._heading, "done": [task.done for task in self._tasks]})

    async def _task(self, request: web.Request) -> web.Response:
        return _json(self._find(int(request.match_info["index"])))

    async def _answer(self, request: web.Request) -> web.Response:
        try:
            answer = msgspec.json.decode(await request.read(), type=_Answer)
        except (msgspec.DecodeError, UnicodeError) as error:
            cause = phrase("That is no answer: {error}", error=error)
            raise web.HTTPBadRequest(text=shown(cause)) from None
        task = self._find(answer.task)
        if (answers := task.with_answer(answer.question, answer.choice)) is None:
            raise web.HTTPBadRequest(text=shown(phrase("That is none of the choices.")))
        try:
            self._save(answer.task, answers)
        except Exception as error:  # such as a full disk, which the person can mend and try again
            raise web.HTTPInternalServerError(text=str(error)) from None
        task.answers = answers
        return _json(answers)

    async def _finish(self, request: web.Request) -> web.Response:
        self.finished.set()
        return _json({})

    def _find(self, index: int) -> Task:
        if not 0 <= index < len(self._tasks):
            raise web.HTTPNotFound(text=shown(phrase("There is no such task.")))
        return self._tasks[index]


def _json(value: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), content_type="application/json")


def _page() -> tuple[str, str]:
    """The page, and a policy that allows its own style, script and server, and nothing else."""
    html, style, script = (
        files("stakes.web").joinpath(f"page.{kind}").read_text(encoding="utf-8")
        for kind in ("html", "css", "js")
    )
    style = asset("style.css") + style

    def only(code: str) -> str:
        return f"'sha256-{base64.b64encode(hashlib.sha256(code.encode()).digest()).decode()}'"

    policy = (
        f"default-src 'none'; style-src {only(style)}; script-src {only(script)}; img-src data:;"
        " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )
    return html.format(style=style, script=script, words=htmlsafe_json_dumps(_WORDS)), policy

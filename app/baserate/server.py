"""The whole application, put together and served."""

import ctypes
import gc
import multiprocessing
import os
import platform
import signal
import socket
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from importlib.metadata import version
from tempfile import TemporaryDirectory
from types import FrameType

import uvicorn
from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors import Multiprocess

from baserate.api import logs
from baserate.api.metrics import SHARED_FOLDER
from baserate.api.middleware import add_middleware
from baserate.api.openapi import complete_openapi
from baserate.api.problems import handle_errors
from baserate.api.routers import ROUTERS
from baserate.api.routes import boards, forecasts, operations
from baserate.demo.tournament import DEMO, ensure_demo
from baserate.errors import Conflict, Unavailable
from baserate.service.runtime.context import Service, migrate_database, open_service
from baserate.settings import Settings
from baserate.web.routers import ROUTERS as PAGES

DESCRIPTION = """Teams post forecasts, organisers resolve events, and dashboards read leaderboards.

Every score is a loss, so lower is better. Send a token as `Authorization: Bearer TOKEN`."""

SHUTDOWN_SECONDS = 30
# Longer than proxies keep an idle connection, so that none is closed just as it is reused.
KEEP_ALIVE_SECONDS = 75
M_ARENA_MAX = -8  # From glibc's malloc.h.


def create_app(settings: Settings | None = None) -> FastAPI:
    """Build the application on a database that is already migrated."""
    settings = settings or Settings()
    if platform.libc_ver()[0] == "glibc":
        # With an arena for each thread, every thread would hold on to the arrays that it freed.
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
    service = open_service(settings)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        gc.freeze()  # Or each full collection would stall requests to walk the imported modules.
        if settings.drain_seconds:
            _note_stopping(app)
        yield
        service.database.close()

    app: FastAPI = FastAPIOffline(
        title="baserate",
        version=version("baserate"),
        description=DESCRIPTION,
        redoc_url=None,
        openapi_tags=[{"name": tag} for tag in {tag: 0 for each in ROUTERS for tag in each.tags}],
        lifespan=lifespan,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service
    # Routers are tried in turn, so the busiest come first. `/docs` follows `openapi_tags`.
    busiest = [forecasts.router, boards.router]
    for router in busiest + [each for each in ROUTERS if each not in busiest]:
        app.include_router(router)
    for router in (operations.router, *PAGES):
        app.include_router(router)
    handle_errors(app)
    add_middleware(app, settings)
    complete_openapi(app)
    return app


def _note_stopping(app: FastAPI) -> None:
    """Let `/readyz` know of SIGTERM. The server tells an application only once it has drained."""
    stop = signal.getsignal(signal.SIGTERM)

    def note(number: int, frame: FrameType | None) -> None:
        app.state.stopping = True
        if callable(stop):
            stop(number, frame)

    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGTERM, note)


def create_worker() -> FastAPI:
    """Build the application in one of several workers, which stops if its supervisor is killed."""

    def follow_supervisor() -> None:
        if supervisor := multiprocessing.parent_process():
            supervisor.join()
            os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=follow_supervisor, daemon=True).start()
    return create_app()


def serve(host: str, port: int, workers: int, *, demo: bool) -> None:
    """Take the port, migrate the database, say where things are, and serve until stopped."""
    settings = Settings()
    with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
        with _taking(host, port):
            if os.name == "posix":  # On Windows, it would let two servers share the port.
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind((host, port))
        migrate_database(settings)
        service = open_service(settings)
        if demo:
            ensure_demo(service)
        service.database.close()

        config = _configuration(settings, workers)
        if workers == 1:
            config.load()
        with _taking(host, port):
            listener.listen(config.backlog)
        _announce(host, listener.getsockname()[1], service, demo=demo)
        if workers == 1:
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([listener])
        else:
            _supervise(config, listener)


@contextmanager
def _taking(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except (OSError, OverflowError) as error:
        cause = getattr(error, "strerror", None) or error
        raise Conflict(f"Cannot listen on {host}, port {port}: {cause}.") from error


def _configuration(settings: Settings, workers: int) -> uvicorn.Config:
    return uvicorn.Config(
        "baserate.server:create_app" if workers == 1 else "baserate.server:create_worker",
        factory=True,
        workers=workers,
        ws="none",
        log_config=logs.configuration(settings.log_level),
        access_log=False,
        server_header=False,
        forwarded_allow_ips=settings.trusted_proxies,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_lame_duck=settings.drain_seconds,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
        # The default of 5 s would kill a worker that is only busy parsing a large body.
        timeout_worker_healthcheck=60,
    )


def _announce(host: str, port: int, service: Service, *, demo: bool) -> None:
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    lines = [
        f"baserate is at {address}, and its API is described at {address}/docs",
        f"The admin token is in {service.token_file or 'BASERATE_ADMIN_TOKEN'}",
    ]
    if demo:
        lines.append(f"The demo's leaderboard is at {address}/tournaments/{DEMO}")
    print("\n".join(lines), flush=True)


def _supervise(config: uvicorn.Config, listener: socket.socket) -> None:
    with TemporaryDirectory(prefix="baserate-metrics-") as folder:
        os.environ[SHARED_FOLDER] = folder
        supervisor = Multiprocess(config, [listener])
        supervisor.run()
    if any(worker.exitcode == STARTUP_FAILURE for worker in supervisor.processes):
        raise Unavailable("A worker failed to start. The log has the cause.")

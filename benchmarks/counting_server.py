"""`baserate`, with a route `/work` that counts its threads' function calls and SQLite's steps."""

import itertools
import threading

from fastapi.responses import JSONResponse
from sqlalchemy import event
from starlette.routing import Route

from baserate import server
from baserate.cli.main import main

# This many of SQLite's steps take about as long as a call.
STEPS = 10
work, create_plain_app = itertools.count(), server.create_app


def count(*_):
    next(work)


async def read_work(request):
    return JSONResponse(next(work))


def create_app():
    app = create_plain_app()
    app.router.routes.insert(0, Route("/work", read_work))
    engine = app.state.service.database.engine
    event.listen(engine, "connect", lambda sqlite, _: sqlite.set_progress_handler(count, STEPS))
    threading.setprofile(count)
    return app


if __name__ == "__main__":
    server.create_app = create_app
    main()

"""Routes for whoever runs the service: liveness, readiness and metrics."""

import asyncio
from dataclasses import dataclass
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from baserate.api.roles import caller_of
from baserate.errors import Unavailable
from baserate.service.runtime.access import require_admin

# These use none of the pools, so that they are answered however full those are.
router = APIRouter(tags=["Operations"])

READY_SECONDS = 5


@dataclass(frozen=True)
class Health:
    status: Literal["ok"]


@router.get("/healthz")
@router.head("/healthz", include_in_schema=False)
async def check_health() -> Health:
    """The process is alive. This does not touch the database."""
    return Health("ok")


@router.get("/readyz")
@router.head("/readyz", include_in_schema=False)
async def check_readiness(request: Request) -> Health:
    """The database answers, so this replica can take requests."""
    state = request.app.state
    if getattr(state, "stopping", False):
        raise Unavailable("This replica is shutting down.")
    # Callers share one probe, so a database that hangs holds up one thread and no more.
    probe = getattr(state, "probe", None)
    if probe is None or probe.done():
        probe = state.probe = asyncio.create_task(run_in_threadpool(state.service.database.check))
    await asyncio.wait([probe], timeout=READY_SECONDS)
    if not probe.done():
        raise Unavailable(f"The database did not answer in {READY_SECONDS} seconds.")
    probe.result()
    return Health("ok")


@router.get("/metrics", response_class=PlainTextResponse)
def read_metrics(request: Request) -> Response:
    """Requests and their durations over all of this replica's workers, for Prometheus."""
    require_admin(request.app.state.service, caller_of(request))
    return Response(request.app.state.metrics.text(), media_type=CONTENT_TYPE_PLAIN_0_0_4)

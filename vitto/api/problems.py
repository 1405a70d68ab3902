"""Errors as RFC 9457 problem documents."""

from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from vitto import errors
from vitto.schemas.wire import Wire, describe

_STATUSES = {
    errors.ReadOnlyError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.InvalidError: 422,
    errors.BudgetError: 429,
    errors.PluginError: 500,
    errors.BadReplyError: 502,
    errors.ModelError: 503,
    errors.UnavailableError: 503,
    errors.TimedOutError: 504,
}


class Problem(Wire):
    """RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str


def problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail).model_dump()
    return JSONResponse(document, status, headers, media_type="application/problem+json")


def answer_errors(app: FastAPI) -> None:
    async def answer(request: Request, error: Exception) -> JSONResponse:
        if isinstance(error, HTTPException):
            return problem(error.status_code, error.detail, error.headers)
        if isinstance(error, RequestValidationError):
            faults = [fault | {"loc": fault["loc"][1:] or fault["loc"]} for fault in error.errors()]
            return problem(422, describe(faults))
        status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), None)
        return problem(status, str(error)) if status else problem(500, "Vitto failed. Its log has the cause.")

    for kind in (HTTPException, RequestValidationError, *_STATUSES, Exception):
        app.add_exception_handler(kind, answer)

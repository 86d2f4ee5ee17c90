"""The OpenAPI description, made from the table of routes and the types that they use."""

import re
from typing import Any

from msgspec.json import schema_components

from streams.http.api import ROUTES, Route
from streams.http.errors import ErrorBody

_ERRORS = {
    "400": "A parameter is unknown, missing or not valid.",
    "401": "The token is missing or wrong.",
    "403": "No token is set, and the request is not on loopback.",
    "404": "What the path names does not exist, or may not be shown.",
    "503": "The worker is not ready.",
}


def openapi() -> dict[str, Any]:
    types = [ErrorBody, *(route.answer for route in ROUTES)]
    (error, *answers), schemas = schema_components(types, ref_template="#/components/schemas/{name}")
    return {
        "openapi": "3.1.0",
        "info": {"title": "Tickerfeed", "version": "1"},
        "security": [{"token": []}, {}],
        "paths": {
            route.path: {"get": _operation(route, answer, error)}
            for route, answer in zip(ROUTES, answers, strict=True)
        },
        "components": {
            "schemas": schemas,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: Route, answer: dict[str, Any], error: dict[str, Any]) -> dict[str, Any]:
    query = schema_components([route.parameters])[1][route.parameters.__name__]
    parameters = [
        {"name": name, "in": "path", "required": True, "schema": {"type": "string"}}
        for name in re.findall(r"{(\w+)}", route.path)
    ]
    for name, schema in query["properties"].items():
        about = {"required": name in query["required"], "description": schema.pop("description")}
        parameters.append({"name": name, "in": "query", **about, "schema": schema})
    errors = {status: _response(cause, error) for status, cause in _ERRORS.items()}
    return {
        "operationId": route.handler.__name__,
        "summary": route.handler.__doc__,
        "parameters": parameters,
        "responses": {"200": _response("The answer.", answer), **errors},
    }


def _response(description: str, schema: dict[str, Any]) -> dict[str, Any]:
    return {"description": description, "content": {"application/json": {"schema": schema}}}

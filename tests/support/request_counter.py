"""Runs the `grainmark` command with one more route, which returns the number of requests in flight."""

import runpy

import uvicorn
from uvicorn.importer import import_from_string

REQUEST_COUNT_PATH = "/requests-in-flight"


class RequestCounter:
    """ASGI middleware. A WebSocket counts as a request until its consumer has handled the disconnect."""

    def __init__(self, application):
        self.application, self.request_count = application, 0

    async def __call__(self, scope, receive, send):
        if scope["type"] == "lifespan":
            await self.application(scope, receive, send)
        elif scope["path"] == REQUEST_COUNT_PATH:
            await send({"type": "http.response.start", "status": 200})
            await send({"type": "http.response.body", "body": str(self.request_count).encode()})
        else:
            self.request_count += 1
            try:
                await self.application(scope, receive, send)
            finally:
                self.request_count -= 1


class CountingConfig(uvicorn.Config):
    def __init__(self, import_path, **options):
        super().__init__(lambda: RequestCounter(import_from_string(import_path)), factory=True, **options)


if __name__ == "__main__":
    uvicorn.Config = CountingConfig
    runpy.run_module("backend", run_name="__main__")

"""Making it safe to send a change again when its answer was lost.

A request with an `Idempotency-Key` that was seen lately is not carried out again: it gets the first one's answer.
"""

import asyncio

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_MOST_REMEMBERED = 200


class OnceOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._answers: dict[tuple[str, str], asyncio.Task[list[Message]]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        key = Headers(scope=scope).get("idempotency-key")
        if scope["method"] != "POST" or not key:
            await self._app(scope, receive, send)
            return
        request = key, scope["path"]
        if request not in self._answers:
            self._answers[request] = asyncio.create_task(self._answer(scope, receive))
            if len(self._answers) > _MOST_REMEMBERED:
                del self._answers[next(iter(self._answers))]
        for message in await asyncio.shield(self._answers[request]):
            await send(dict(message))

    async def _answer(self, scope: Scope, receive: Receive) -> list[Message]:
        messages: list[Message] = []

        async def keep(message: Message) -> None:
            messages.append(message)

        await self._app(scope, receive, keep)
        return messages

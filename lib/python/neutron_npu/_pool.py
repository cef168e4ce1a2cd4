# SPDX-License-Identifier: MIT
"""The inferences that a runner lends to the threads and tasks that call it."""

import asyncio
import collections
import errno
import threading
from collections.abc import Callable
from concurrent.futures import Future

from ._inference import Inference
from ._native import Error


class Pool:
    def __init__(self, create: Callable[[], Inference]) -> None:
        self._create: Callable[[], Inference] | None = create
        # Reentrant, because the garbage collector may end an abandoned task at any moment.
        self._lock = threading.RLock()
        self._idle: list[Inference] = []
        self._borrowers: dict[Inference, int] = {}
        self._waiters: collections.deque[Future[None]] = collections.deque()

    def close(self) -> None:
        with self._lock:
            self._create = None
            self._idle.clear()
            while self._waiters:
                self._wake_one()

    def _new_inference(self) -> Inference | None:
        if self._create is None:
            raise ValueError("the runner is closed")
        try:
            return self._create()
        except Error as error:
            if error.errno != errno.EBUSY:
                raise
            return None

    def take(self) -> Inference:
        """A new inference for the caller to keep."""
        with self._lock:
            while not (inference := self._new_inference()):
                if not self._idle:
                    raise _exhausted()
                self._idle.pop()
            return inference

    def _try_borrowing(self, blocks_thread: bool) -> Inference | Future[None]:
        thread = threading.get_ident()
        with self._lock:
            inference = self._idle.pop() if self._idle else self._new_inference()
            if inference:
                self._borrowers[inference] = thread
                return inference
            # Waiting is useless unless somebody who can still run will give one back.
            if all(blocks_thread and other == thread for other in self._borrowers.values()):
                raise _exhausted()
            self._waiters.append(Future())
            return self._waiters[-1]

    def _wake_one(self) -> None:
        with self._lock:
            while self._waiters:
                waiter = self._waiters.popleft()
                if waiter.set_running_or_notify_cancel():
                    waiter.set_result(None)
                    return

    def _stop_waiting(self, turn: Future[None]) -> None:
        if not turn.cancel():
            self._wake_one()

    def borrow(self) -> Inference:
        while isinstance(turn := self._try_borrowing(blocks_thread=True), Future):
            try:
                turn.result()
            except BaseException:
                self._stop_waiting(turn)
                raise
        return turn

    async def borrow_async(self) -> Inference:
        while isinstance(turn := self._try_borrowing(blocks_thread=False), Future):
            try:
                await asyncio.wrap_future(turn)
            except BaseException:
                self._stop_waiting(turn)
                raise
        return turn

    def give_back(self, inference: Inference) -> None:
        with self._lock:
            del self._borrowers[inference]
            if self._create:
                self._idle.append(inference)
            if self._waiters:
                self._wake_one()


def _exhausted() -> Error:
    return Error(
        errno.EBUSY,
        "all of the runner's inferences are in use; close one and drop the arrays over its "
        "memory, or create the Runner with a larger number of inferences",
    )

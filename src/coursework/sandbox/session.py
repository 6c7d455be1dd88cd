"""The examiner's end of the channel to one student's process. Every reply is treated as hostile."""

import builtins
import contextlib
import json
import shutil
import socket
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
import psutil

from coursework.errors import CourseworkError
from coursework.sandbox import wire
from coursework.sandbox.fork_server import ForkServer
from coursework.sandbox.handle import Function, Handle
from coursework.sandbox.limits import Limits, Stopped
from coursework.sandbox.meter import TICK, Meter

GARBLED = "interfered with the marker's channel"


@dataclass(frozen=True)
class Failure:
    """An exception in the student's process, in that process's own words."""

    kinds: tuple[str, ...]
    message: str
    line: str


@dataclass(frozen=True)
class Reply:
    value: Any
    failure: Failure | None
    printed: str


def _overwrite(argument: Any, changed: Any) -> None:
    """Repeat on a test's own argument what the student's function did to its copy."""
    if isinstance(argument, np.ndarray):
        if argument.shape != np.shape(changed):
            argument.resize(np.shape(changed), refcheck=False)
        argument[...] = changed
    elif isinstance(argument, pd.DataFrame | pd.Series):
        type(argument).__init__(argument, changed)
    elif isinstance(argument, list):
        argument[:] = changed
    else:
        argument.clear()
        argument.update(changed)


class Session:
    """Any method may raise `Stopped`, after which every request does."""

    def __init__(self, fork_server: ForkServer, limits: Limits, files: Mapping[str, Path]) -> None:
        self.stopped: Stopped | None = None
        self.received: list[Any] = []
        """The values that a test has been given."""
        self.raised = False
        """Whether a test has been given an error."""
        self._requests = 0
        self._fetched: dict[str, Reply] = {}
        self._handles: dict[int, Handle] = {}
        self._errors: dict[tuple[str, ...], type[Exception]] = {}
        try:
            self._lifeline, (self._channel, theirs) = fork_server.lifeline(), socket.socketpair()
            with theirs:
                socket.send_fds(self._lifeline, [json.dumps(vars(limits)).encode()], [theirs.fileno()])
            warden, child, scratch = json.loads(self._lifeline.recv(4096))
            for name, path in files.items():
                (copy := Path(scratch, name)).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
            self._channel.settimeout(TICK)
            self.meter = Meter(warden, child, Path(scratch), limits)
            self.ask("restore")
        except (OSError, ValueError, psutil.Error, Stopped) as error:
            raise CourseworkError(f"Could not start a process for student code: {error}") from error

    def close(self) -> None:
        """Returns once the child, its descendants and its files are gone."""
        self.stopped = self.stopped or Stopped("has finished")
        with self._channel, contextlib.suppress(OSError):
            self._lifeline.sendall(b".")
            self._lifeline.recv(1)

    def ask(self, request: str, *args: object) -> Reply:
        """Have the child run one of `Child`'s methods."""
        if self.stopped:
            raise self.stopped
        if request != "fetch":  # A call may change any data, but a function's name stays good.
            kept = {n: r for n, r in self._fetched.items() if request == "call" and type(r.value) is Function}
            self._fetched = kept
        self._requests += 1
        serial = wire.LENGTH.pack(self._requests)
        body = serial + cloudpickle.dumps((request, args))
        try:
            self._send(wire.LENGTH.pack(len(body)) + body)
            if self._receive(len(serial)) != serial:
                raise Stopped(GARBLED)
            return self._parse(self._receive(*wire.LENGTH.unpack(self._receive(wire.LENGTH.size))))
        except OSError:
            self.stopped = Stopped("ended or crashed the Python process")
        except Stopped as stop:
            self.stopped = stop
        raise self.stopped

    def fetch(self, name: str) -> Any:
        if name not in self._fetched:
            self._fetched[name] = self.ask("fetch", name)
        return self._value(self._fetched[name])

    def call(self, function: object, /, *args: object, **kwargs: object) -> Any:
        """Call a function in the child, as if here: changes to arguments, printing and errors come back."""
        given = dict(enumerate([*args, *kwargs.values()]))
        result, same, changed = self._value(self.ask("call", function, args, kwargs))
        for position, value in dict(changed).items():
            _overwrite(given[position], value)
        return result if same is None else given[same]

    def _value(self, reply: Reply) -> Any:
        sys.stdout.write(reply.printed)
        if reply.failure:
            error = self._error_class(reply.failure.kinds)(reply.failure.message)
            vars(error)["failure"], self.raised = reply.failure, True
            raise error
        self.received.append(reply.value)
        return reply.value

    def _error_class(self, kinds: tuple[str, ...]) -> type[Exception]:
        """A local class with the same name and bases, so that a test's `except` works."""
        known = vars(builtins).get(kinds[0]) if kinds else Exception
        needs_more_arguments = (UnicodeError, ExceptionGroup)
        if (
            isinstance(known, type)
            and issubclass(known, Exception)
            and not issubclass(known, needs_more_arguments)
        ):
            return known
        if kinds not in self._errors:
            self._errors[kinds] = type(kinds[0], (self._error_class(kinds[1:]),), {})
        return self._errors[kinds]

    def _resolve(self, reference: Any) -> object:
        match reference:
            case [int(number), str(kind), bool(is_function)]:
                new = (Function if is_function else Handle)(self.call, number, kind)
                return self._handles.setdefault(number, new)
            case [list(kinds)]:
                return self._error_class(tuple(map(str, kinds)))
        raise ValueError("not a reference")

    def _parse(self, message: bytes) -> Reply:
        self.stopped = Stopped(GARBLED)  # Decoding must not talk to the child.
        try:
            decoded = wire.decode(message, self._resolve)
        except Exception:
            decoded = None
        self.stopped = None
        match decoded:
            case (value, None, str(printed)):
                return Reply(value, None, printed)
            case (None, (list(kinds), str(text), str(line)), str(printed)) if 0 < len(kinds) < 50:
                if all(type(kind) is str and kind.isidentifier() for kind in kinds):
                    return Reply(None, Failure(tuple(kinds), text, line), printed)
        raise Stopped(GARBLED)

    def _send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            self.meter.tick()
            with contextlib.suppress(TimeoutError):
                rest = rest[self._channel.send(rest) :]

    def _receive(self, size: int) -> bytes:
        if size > wire.MAX_BYTES + wire.LENGTH.size:
            raise Stopped(GARBLED)
        data = bytearray()
        while len(data) < size:
            self.meter.tick()
            with contextlib.suppress(TimeoutError):
                if not (part := self._channel.recv(min(size - len(data), 1 << 20))):
                    raise ConnectionError
                data += part
        return bytes(data)

"""Errors that a user is meant to read. The type says whose fault it is; the code is stable."""


class PawsError(Exception):
    """Names the thing and the cause in `message`, and the way out in `hint`."""

    def __init__(self, code: str, message: str, hint: str = "") -> None:
        super().__init__(f"{message} {hint}".strip())
        self.code = code
        self.message = message
        self.hint = hint


class UsageError(PawsError):
    """The request cannot be met as it was made."""


class ConfigError(PawsError):
    """The configuration, or a secret that it names, is faulty or missing."""


class StoreError(PawsError):
    """The log or the workspace cannot be read or written."""


def innermost(error: BaseException) -> BaseException:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return error

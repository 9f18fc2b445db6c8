"""Limit this process, then become the extension: `python -I -S launcher.py SETTING=VALUE… -- COMMAND…`.

It runs before every extension that needs it, so it imports as little as it can, and nothing of PAWS. With `network=` it
also confines the process with Landlock. Any failure ends it: an extension never starts less confined than was asked.
"""

import os
import sys

NICENESS = 10

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _MAKE_CHAR, _MAKE_BLOCK = 1, 2, 4, 8, 1 << 6, 1 << 11
_TRUNCATE, _IOCTL_DEVICE, _RESOLVE_UNIX = 1 << 14, 1 << 15, 1 << 16
_FILE_RIGHTS = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE | _IOCTL_DEVICE | _RESOLVE_UNIX
_RIGHTS = {"list": _READ_DIR, "read": _EXECUTE | _READ_FILE | _READ_DIR, "write": ~(_MAKE_CHAR | _MAKE_BLOCK)}
_RIGHT_COUNTS = ((9, 17), (5, 16), (3, 15), (2, 14), (1, 13))
"""From which version on Landlock knows how many rights to files."""
_SIGNALS_AND_ABSTRACT_SOCKETS = 3
_SET_SECCOMP, _SET_NO_NEW_PRIVILEGES, _CAPABILITY_VERSION = 22, 38, 0x20080522

SOCKET_CALLS = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}
"""For each processor: seccomp's name for it, and the number of `socket`."""


def landlock_version() -> int:
    """0 where there is no Landlock."""
    if sys.platform != "linux":
        return 0
    try:
        return _call("syscall", _CREATE_RULESET, 0, 0, 1)
    except OSError:
        return 0


def _call(function: str, *arguments: int | bytes) -> int:
    import ctypes

    values = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), function)(*values)
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


if sys.platform == "linux":

    def _confine(settings: list[list[str]], network: bool) -> None:
        from struct import pack

        version = landlock_version()
        known = (1 << next(count for since, count in _RIGHT_COUNTS if version >= since)) - 1
        scope = _SIGNALS_AND_ABSTRACT_SOCKETS if version >= 6 else 0
        ruleset = _call("syscall", _CREATE_RULESET, pack("QQQ", known, 0, scope), 24, 0)
        for right, path in settings:
            if right in _RIGHTS and os.path.exists(path):
                allowed = _RIGHTS[right] & known & (known if os.path.isdir(path) else _FILE_RIGHTS)
                # A path that has become a link since it was checked must not pass its rights on.
                descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
                _call("syscall", _ADD_RULE, ruleset, 1, pack("=Qi", allowed, descriptor), 0)
                os.close(descriptor)
        _call("prctl", _SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        _call("capset", pack("Ii", _CAPABILITY_VERSION, 0), bytes(24))
        _call("syscall", _RESTRICT_SELF, ruleset, 0)
        os.close(ruleset)
        _filter_sockets(network=network, local=bool(known & _RESOLVE_UNIX))

    def _filter_sockets(*, network: bool, local: bool) -> None:
        """Landlock lets UDP pass, and before version 9 local sockets too: the keyring's and Docker's among them."""
        import ctypes
        from struct import pack

        processor, socket_call = SOCKET_CALLS[os.uname().machine]
        load, if_equal, if_at_least, give = 0x20, 0x15, 0x35, 0x06
        allow, refuse = 0x7FFF0000, 0x50000 | 13
        unix_family, io_uring_setup, other_call_table = 1, 425, 0x40000000
        steps = [
            (load, 0, 0, 4),
            (if_equal, 0, 8, processor),
            (load, 0, 0, 0),
            (if_at_least, 6, 0, other_call_table),
            (if_equal, 5, 0, io_uring_setup),
            (if_equal, 0, 5, socket_call),
            (load, 0, 0, 16),
            (if_equal, 0, 1, unix_family),
            (give, 0, 0, allow if local else refuse),
            (give, 0, 0, allow if network else refuse),
            (give, 0, 0, refuse),
            (give, 0, 0, allow),
        ]
        program = ctypes.create_string_buffer(b"".join(pack("HBBI", *step) for step in steps))
        _call("prctl", _SET_SECCOMP, 2, pack("HP", len(steps), ctypes.addressof(program)), 0, 0)


def main(arguments: list[str]) -> None:
    end = arguments.index("--")
    settings, command = [setting.split("=", 1) for setting in arguments[:end]], arguments[end + 1 :]
    chosen = dict(settings)
    if sys.platform != "win32":
        import resource
        import signal

        os.nice(NICENESS)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # Python ignores these, and the extension would inherit that.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        if sys.platform == "linux" and "network" in chosen:
            _confine(settings, chosen["network"] == "on")
        if "memory" in chosen:
            resource.setrlimit(resource.RLIMIT_DATA, (int(chosen["memory"]), int(chosen["memory"])))
    os.execv(command[0], command)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except OSError as error:
        sys.exit(f"PAWS could not start {sys.argv[sys.argv.index('--') + 1]} within its limits: {error}")

"""The `sbfc` command, which is compiled into the native module."""

import signal
import sys

from ._native import run_command


def main() -> int:
    """Run the command line, and return its exit status."""
    # Python's own handler would not get to run before the command ends.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(["sbfc", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())

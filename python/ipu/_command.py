"""The `ipu` command."""

import signal
import sys

from ._native import command


def main() -> int:
    """Runs the command line of this process."""
    # Python's own handler would only act once the command had ended.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return command(["ipu", *sys.argv[1:]])

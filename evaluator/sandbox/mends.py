"""What a team should try when its program ends early or falls silent."""

import re
import signal

_BY_LAST_WORDS = {
    r"exec format error": (
        "The program is built for another processor, or is a script without a #! line. "
        "Compile it inside the image, with `docker build --platform`."
    ),
    r'exec: "/bin/sh"': 'The image has no shell. Give the command as a list: CMD ["/model"].',
    r"exec: .*(no such file|not found)": "CMD or ENTRYPOINT must name a file that is in the image.",
    r"exec .*: no such file|error while loading shared libraries": (
        "The image lacks a shared library or the interpreter that the program needs. "
        "Link with -static, or run it on the base on which it was built."
    ),
    r"permission denied": "It runs as user 65534. Open its files to all: RUN chmod -R a+rX FOLDER.",
}
_BY_SIGNAL: dict[int, str] = {
    signal.SIGSEGV: "It used memory that is not its own, or overflowed its stack.",
    signal.SIGABRT: "An assertion failed, or an exception was not caught.",
    signal.SIGFPE: "It divided a whole number by zero.",
    signal.SIGILL: "This processor lacks one of its instructions. Build it without -march=native.",
}
_AS_A_SHELL_COUNTS = 128


def for_last_words(text: str) -> str:
    found = (mend for words, mend in _BY_LAST_WORDS.items() if re.search(words, text, re.IGNORECASE))
    return next(found, "")


def for_exit(code: int, last_words: str) -> str:
    """An engine reports a signal as a shell does, and Python as a negative number."""
    number = -code if code < 0 else code - _AS_A_SHELL_COUNTS
    if number in _BY_SIGNAL:
        return f"It ended with exit code {code} ({signal.Signals(number).name}). {_BY_SIGNAL[number]}"
    if code == 0:
        return "It ended with exit code 0. It must read `requests`, not standard input, and stay to its end."
    return f"It ended with exit code {code}. {for_last_words(last_words)}".strip()


def for_silence(*, has_read: bool, has_begun: bool, is_setup: bool) -> str:
    if has_begun:
        return "Its line has begun, but has no end. Write a newline, and then flush."
    if not has_read:
        return "It has not read the line that waits in `requests`."
    owed = (
        "It has read the setup, and must reply with its format, at least {}."
        if is_setup
        else "It has read the request, and must answer even if it finds nothing."
    )
    return f"{owed} Write the line to `answers`, not to standard output, and flush it."

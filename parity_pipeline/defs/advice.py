"""The core's advice names the command's options. In the UI it names the Launchpad's keys.

The files keep the options, so that they equal the command's.
"""

import re

_PHRASES = {
    "--out writes them all": "report.html has them all",
    "`calendar` (--calendar)": "`calendar`",
    "with --prices or in parity.toml": "under `prices`, in the Launchpad or in parity.toml",
    "Run `parity refresh`": "Launch the job refresh_and_check",
}
_NAME = r"""'[^'\n]*'|[^\s`]*[^\s`.,;:)]"""
_DATE = r"\d{4}-\d\d-\d\d"
# What follows each option as its value, and not as the sentence's next word.
_VALUES = {
    "from": _DATE,
    "to": _DATE,
    "as-of": _DATE,
    "tolerance": r"\d+(?:\.\d+)?(?:e-\d+)?",
    "calendar": r"[A-Z\d][\w/]+",
    "closes": "raw|adjusted",
    "blanks": "zero|keep",
    "changes": "old|new",
    "closed-days": "previous|next",
    "finished": "week|month",
    "rename": rf"(?='|\S+=)(?:{_NAME})",
    "ignore": _NAME,
    "prices": r"\S+/\w+(?:\.\w+)*",
}
_OPTION = "|".join(rf"--{name}(?![\w=-])(?: (?:{value})(?: --{name} (?:{value}))*)?" for name, value in _VALUES.items())
# Where an option really is one: a user's engine command, or a command of ours.
_VERBATIM = r"(?:command|engines\.v0[34]) \(.*\)|`parity [^`]*`"
_ADVICE = re.compile(rf"({_VERBATIM})|(?<![\w\"'-])({_OPTION})")


def in_launchpad_terms(text: str) -> str:
    for phrase, replacement in _PHRASES.items():
        text = text.replace(phrase, replacement)
    return _ADVICE.sub(lambda found: found[1] or _as_key(found[2]), text)


def _as_key(option: str) -> str:
    """`--changes old --changes new` as `changes: [old, new]`."""
    flag = option.split()[0]
    key, values = flag[2:].replace("-", "_"), [value.strip() for value in option.split(f"{flag} ")[1:]]
    if len(values) > 1:
        return f"`{key}: [{', '.join(values)}]`"
    return f"`{key}: {values[0]}`" if values else f"`{key}`"

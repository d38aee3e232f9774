"""The exception for invalid input, whose message is displayed to the user."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path


class InputError(Exception):
    """Invalid input. `key` is the dotted path of the invalid value, such as "population.sd"."""

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.key = key

    def __str__(self) -> str:
        return f"{self.key}: {self.message}" if self.key else self.message

    def with_parent_key(self, parent: str) -> InputError:
        """Prepend `parent` to the key path in place, and return this error."""
        self.key = f"{parent}.{self.key}" if self.key else parent
        return self


def create_unknown_name_error(kind: str, name: object, choices: Iterable[str], key: str = "") -> InputError:
    """Return the error for a `name` that is not among `choices`, suggesting the closest match."""
    names = list(choices)
    nearest = get_close_matches(str(name).lower(), names, n=1)
    hint = f' Did you mean "{nearest[0]}"?' if nearest else ""
    return InputError(f'There is no {kind} called "{name}".{hint} Choose from: {", ".join(names)}.', key)


@contextmanager
def add_path_to_errors(path: Path) -> Iterator[None]:
    """Prepend `path` to the message of an InputError raised in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}") from None

"""Small files, as text that keeps every byte."""

import os


def read_text(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())


def write_text(path: str, text: str) -> None:
    """Makes missing folders, and replaces the file in one step."""
    os.makedirs(os.path.dirname(path), exist_ok=True)
    draft = f"{path}.{os.urandom(6).hex()}"
    with open(draft, "wb") as file:
        file.write(os.fsencode(text))
    os.replace(draft, path)


def stamp(path: str) -> "list[int] | None":
    """Its size and time change when the file does. A missing file has none."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return [status.st_size, status.st_mtime_ns]

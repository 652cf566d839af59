"""Prints the user and the password that this Python's keyring has for a service."""

import sys
from importlib import import_module


def main(service: str, user: "str | None" = None) -> None:
    login = import_module("keyring").get_credential(service, user)
    if login is None:
        sys.exit(1)
    sys.stdout.buffer.write(f"\n{login.username}\n{login.password}\n".encode())

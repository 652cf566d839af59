"""Prints the user and the password that this Python's keyring has for SERVICE [USER]."""

import sys

import keyring  # type: ignore[import-not-found, unused-ignore]

login = keyring.get_credential(sys.argv[1], sys.argv[2] if sys.argv[2:] else None)
if login is None:
    sys.exit(1)
sys.stdout.buffer.write(f"\n{login.username}\n{login.password}\n".encode())

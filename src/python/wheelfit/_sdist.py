"""Telling a released sdist, which a published wheel can stand in for, from a checkout."""

import hashlib
import io
import json
import tarfile
from pathlib import Path
from typing import Dict, Optional

from wheelfit._program import USAGE, stop

SEAL, FORMAT = "wheelfit-sdist.json", 1


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def seal(sdist: Path) -> None:
    """Adds the hashes of its files, so that a copy which someone has patched gets compiled."""
    hashes, draft = {}, sdist.with_suffix(".draft")
    with tarfile.open(sdist) as old, tarfile.open(draft, "w:gz") as new:
        for member in old:
            file = old.extractfile(member) if member.isfile() else None
            content = file.read() if file else b""
            top, _, name = member.name.partition("/")
            # setuptools writes its own folder again at every hook.
            if file and name != SEAL and ".egg-info/" not in name:
                hashes[name] = _digest(content)
            if name != SEAL:
                new.addfile(member, io.BytesIO(content))
        text = json.dumps({"format": FORMAT, "sha256": hashes}, indent=1, sort_keys=True).encode()
        entry = tarfile.TarInfo(f"{top}/{SEAL}")
        entry.size, entry.mtime = len(text), member.mtime
        new.addfile(entry, io.BytesIO(text))
    draft.replace(sdist)


def _sealed_hashes() -> Dict[str, str]:
    try:
        document = json.loads(Path(SEAL).read_bytes())
        if document["format"] > FORMAT:
            stop(f"{SEAL} has format {document['format']}, which needs a newer wheelfit", USAGE)
        return {**document["sha256"]}
    except (ValueError, KeyError, TypeError):
        stop(f"{SEAL} is damaged; download or unpack the sdist again", USAGE)


def unchanged_metadata() -> Optional[str]:
    """Returns PKG-INFO if the working folder is an sdist as it was released."""
    if not Path("PKG-INFO").is_file() or Path(".git").exists():
        return None
    hashes = _sealed_hashes() if Path(SEAL).exists() else {}
    for name, digest in hashes.items():
        if not Path(name).is_file() or _digest(Path(name).read_bytes()) != digest:
            return None
    return Path("PKG-INFO").read_text(encoding="utf-8")


def complete_metadata() -> Optional[str]:
    """Returns the same, unless an old setuptools has left the dependencies out of it."""
    metadata = unchanged_metadata() or ""
    is_old = metadata.startswith(("Metadata-Version: 1.", "Metadata-Version: 2.1"))
    omits = is_old and "\nRequires-Dist:" not in metadata and any(Path().rglob("requires.txt"))
    return None if omits else metadata or None

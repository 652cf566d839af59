"""Usage: labels.py WHEELFIT URLS_TSV

Plans every real URL for a host that no label can suit, so that each wheel says what it was read
as. A reading must spell the label again, with or without its dots.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from urllib.parse import unquote

HOST = {"format": 1, "os": "linux", "torch": {"version": "99.0", "cuda": "99.0"}}


def readings(wheelfit, urls, folder):
    (folder / "host.json").write_text(json.dumps(HOST))
    files = [{"url": url} for url in urls]
    names = {unquote(url).rpartition("/")[2].partition("-")[0].lower() for url in urls} - {"torch"}
    recipes = [{"name": name, "stack": "any"} for name in names]
    (folder / "index.json").write_text(
        json.dumps({"format": 1, "files": files, "packages": recipes})
    )
    flags = ["--json", "--offline", "--no-default-index", "--require-hashes", "--cache-dir", folder]
    flags += ["--index", folder / "index.json", "--host", folder / "host.json"]
    for name in names:
        for request in (f"{name}>=0.dev0", name):
            done = subprocess.run([wheelfit, "plan", request, *flags], capture_output=True)
            assert done.returncode in (0, 3), done.stderr
            for file in json.loads(done.stdout)["packages"][0]["rejected"]:
                yield file["url"], " ".join(each["message"] for each in file["problems"])


def spells(label, prefix, version):
    digits = re.sub(r"\.\*$", "", version)
    forms = "|".join(map(re.escape, [digits, digits.replace(".", "")]))
    return re.search(rf"({prefix})\.?({forms})(\.?\d)?(?!\d)", label)


def judge(label, said):
    """True if it is understood, None if unknown, and False if misread."""
    verdicts = []
    for prefix, pattern in [
        ("torch|pt", r"needs torch[=>]=([\d.]*\d)"),
        ("cu", r"is for CUDA ([\d.]+)"),
    ]:
        if re.search(rf"({prefix})\.?\d", label):
            version = re.search(pattern, said)
            verdicts.append(version and bool(spells(label, prefix, version[1])))
    return False not in verdicts and (all(verdicts) or None)


def main(wheelfit, table):
    urls = [line.split("\t")[0] for line in Path(table).read_text().splitlines()[1:]]
    with tempfile.TemporaryDirectory() as folder:
        said = dict(readings(wheelfit, urls, Path(folder)))
    labels = {url: re.search(r"\+([^-/]*)-[^/]*$", unquote(url).lower()) for url in urls}
    labels = {
        url: found[1]
        for url, found in labels.items()
        if found and re.search(r"(torch|pt|cu)\.?\d", found[1])
    }
    verdicts = {
        url: judge(label, said.get(url.partition("#")[0], "")) for url, label in labels.items()
    }
    misread = [url for url, verdict in verdicts.items() if verdict is False]
    understood = sum(map(bool, verdicts.values()))
    print(
        *misread,
        f"labels: {len(urls)} URLs; {understood} of {len(labels)} labels understood, {len(misread)} misread",
        sep="\n",
    )
    return bool(misread) or understood < 0.99 * len(labels)


sys.exit(main(*sys.argv[1:]))

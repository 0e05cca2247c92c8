"""Points editable installs at the scratch copy, in every Python that a test starts."""

from __future__ import annotations

import json
import os
import sys


def _redirect() -> None:
    copy = json.loads(os.environ["GAINSAY_COPY"])

    def moved(path: str) -> str:
        for checkout in copy["of"]:
            for form in (os.path.normpath(path), os.path.realpath(path)):
                if (form + os.sep).startswith(checkout + os.sep):
                    return str(copy["tree"]) + form[len(checkout) :]
        return path

    # Ahead of an installed release of the project, but behind the standard library.
    if copy["sources"]:
        installed = (at for at, entry in enumerate(sys.path) if entry.endswith("-packages"))
        sys.path.insert(next(installed, len(sys.path)), copy["sources"])

    # The checkout is out of sight, so `site` has passed over the lines that name it.
    for folder in [entry for entry in sys.path if entry.endswith("-packages")]:
        names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
        for name in (name for name in names if name.endswith(".pth")):
            with open(os.path.join(folder, name), errors="replace") as file:
                entries = [line.strip() for line in file if os.path.isabs(line)]
            for entry in (e for e in entries if moved(e) != e and os.path.isdir(moved(e))):
                at = sys.path.index(entry) if entry in sys.path else len(sys.path)
                sys.path[at : at + 1] = [moved(entry)]

    # setuptools, hatch and pdm can also install a finder that maps names to paths.
    modules = [m for name, m in sys.modules.items() if name.startswith("__editable__")]
    for holder in [*modules, *sys.meta_path]:
        for attribute in ("MAPPING", "NAMESPACES", "_redirections"):
            table = getattr(holder, attribute, None)
            if not isinstance(table, dict):
                continue
            for key, old in table.items():
                table[key] = moved(old) if isinstance(old, str) else [moved(p) for p in old]


_redirect()

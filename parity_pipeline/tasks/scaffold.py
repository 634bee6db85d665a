"""Starting a project: its files, and the Dagster instance behind `parity ui`."""

import os
import socket
import sys
from collections.abc import Iterator
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from parity_pipeline import sample
from parity_pipeline.errors import InputError
from parity_pipeline.io.files import write_file

_STARTER = Path(__file__).parent / "starter"
_STARTER_FILES = {
    "parity.toml": "parity.toml",
    "workspace.yaml": "workspace.yaml",
    ".gitignore": "gitignore",
    ".github/workflows/parity.yml": "workflow.yml",
}


def init_project(folder: Path) -> Iterator[tuple[Path, bool]]:
    """Each file of a new project, and whether it was written. One that exists is left as it is."""
    fixtures = sample.fixtures_folder()
    files = {name: (_STARTER / source).read_bytes() for name, source in _STARTER_FILES.items()}
    files[".github/workflows/parity.yml"] = files[".github/workflows/parity.yml"].replace(b"GIT_URL", _git_url())
    files[f"fixtures/{sample.PRICES_NAME}"] = sample.prices().data
    for pair in sample.SHIPPED_FOLDERS:
        # Completing a user's own folder of that name would pair their strategy with our port.
        if not os.path.lexists(folder / pair):
            files |= {f"{pair}/{path.name}": path.read_bytes() for path in sorted((fixtures.parent / pair).glob("*.*"))}
    for name, data in files.items():
        is_new = not os.path.lexists(folder / name)
        if is_new:
            write_file(folder / name, data, overwrite=False)
        yield folder / name, is_new


def dagster_command(root: Path, config: Path | None, port: int) -> tuple[list[str], dict[str, str]]:
    """The arguments and environment that serve the project on loopback, with a lasting instance and no telemetry."""
    _require_free(port)
    home = root / ".dagster"
    if not (home / "dagster.yaml").exists():
        write_file(home / "dagster.yaml", b"telemetry:\n  enabled: false\nnux:\n  enabled: false\n")
    environment = os.environ | {"DAGSTER_HOME": str(home), "DAGSTER_DISABLE_TELEMETRY": "1"}
    # `dagster dev` starts its web server and daemon by name.
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    if config:
        environment["PARITY_CONFIG"] = str(config.absolute())
    workspace = root / "workspace.yaml"
    location = ["-w", str(workspace if workspace.exists() else _STARTER / "workspace.yaml")]
    return [sys.executable, "-m", "dagster", "dev", *location, "-h", "127.0.0.1", "-p", str(port)], environment


def _require_free(port: int) -> None:
    """`dagster dev` would keep running without its web server, while the address showed some other project."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        why = os.strerror(error.errno or 0).lower()
        raise InputError(f"cannot serve on port {port}: {why}. Choose another with --port") from None


def _git_url() -> bytes:
    """Where this copy was installed from, if a workflow could install from there too. Never with credentials."""
    origin = msgspec.json.decode(distribution("parity-pipeline").read_text("direct_url.json") or "{}")
    url = urlsplit(origin.get("url", ""))
    if "vcs_info" not in origin or url.scheme != "https":
        return b""
    return f"git+https://{url.netloc.rpartition('@')[2]}{url.path}@{origin['vcs_info']['commit_id']}".encode()

"""Targets with a different marker in each place that can hold private text."""

import hashlib
import io
import json
import string
import subprocess
import tarfile

from standins import Venv, extension, library, program, write


class Markers:
    """`mark("place")` gives a new marker, and remembers where it went."""

    def __init__(self, chance):
        self.chance = chance
        self.places = {}

    def __call__(self, place):
        # Lower-case letters pass for a name, a host, a module and a plain word alike.
        marker = "".join(self.chance.choices(string.ascii_lowercase, k=self.chance.randint(12, 20)))
        self.places[marker] = place
        return marker

    def url(self, place):
        user, password, token = (self(f"{place}: {part}") for part in ("user", "password", "token"))
        return f"https://{user}:{password}@host.example/t/{token}/team"

    def found_in(self, data):
        """Also by its first letters, which is what a cut-off value shows."""
        data = (data if isinstance(data, bytes) else data.encode()).lower()
        return sorted(place for marker, place in self.places.items() if marker[:8].encode() in data)


def held_by(snapshot):
    frame = snapshot.read_bytes().partition(b"\n")[2]
    return subprocess.run(["zstd", "-d"], input=frame, capture_output=True, check=True).stdout


def private_statements(mark, place):
    """Python source that loads nothing, in a random order."""
    pieces = [
        f'SECRET_KEY = "{mark(place + ": constant")}"',
        f"{mark(place + ': name')} = 1",
        f"x = 1  # {mark(place + ': trailing comment')}",
        f"# {mark(place + ': comment')}",
        f'KEYS = [b"{mark(place + ": bytes")}", f"{{__name__}}{mark(place + ": f-string")}"]',
        f'def {mark(place + ": function")}(key="{mark(place + ": default")}"):\n'
        f'    """{mark(place + ": docstring")}"""\n'
        f'    return "{mark(place + ": body")}"',
        f'class Settings:\n    password = """{mark(place + ": attribute")}\n"""',
        f'import os; os.environ["KEY"] = "{mark(place + ": beside an import")}"',
        f'import os.path\nos.path.exists("/run/{mark(place + ": looked-up path")}")',
        f'if "{mark(place + ": condition")}".startswith("no"):\n    import json',
    ]
    mark.chance.shuffle(pieces)
    return "\n".join(pieces) + "\n"


def loader_source(mark, place):
    """The secrets stand right beside what the check needs, and decide whether it loads."""
    return f"""
import ctypes, os
CONFIG = {{"password": "{mark(place + ": in the same dict")}", "library": "libgone.so.1"}}
DATABASE = "postgresql://me:{mark(place + ": in a URL whose scheme matters")}@db/app"
TOKEN = "{mark(place + ": must not be empty")}"

def load(name, key):
    try:
        return ctypes.CDLL(name)
    except OSError as error:
        start = os.environ["GH_PAT"][:9].upper()
        raise ImportError(f"{{error}} with {{start}} {{os.environ['CONNECTION']!r}}")

if TOKEN and DATABASE.startswith("postgresql") and os.environ["CONNECTION"].startswith("Server="):
    load(CONFIG["library"], key="{mark(place + ": argument")}")
"""


def variables(mark):
    return {
        "GH_PAT": mark("a variable in a message"),
        "CONNECTION": f"Server=db;Pwd={mark('a connection string')}",
        "FEATURE": mark("a variable that must be set"),
        "ASKED": f"/{mark('a variable that looks like a path')}",
        "UNASKED": mark("a variable that nothing asks for"),
        "NVIDIA_API_KEY": mark("a variable like the GPU runtime's"),
    }


def add_public_package(venv, mark):
    source = 'import ctypes, os\nkept = os.environ.get("ASKED")\nif os.getenv("FEATURE"):\n'
    venv.package("public", source + '    ctypes.CDLL("libfeature.so.1")\n')
    requires = [
        f"dependency @ {mark.url('Requires-Dist')} ; os_name == 'posix'",
        f"git+{mark.url('a bare URL')}",
    ]
    metadata = venv.record("public", "1.0", "public", requires)
    with (metadata / "METADATA").open("a") as file:
        file.write(f"Project-URL: x, {mark.url('Project-URL')}\n\nName: {mark('a description')}\n")


def add_private_package(venv, mark):
    constants = f"""const char* host = "db.{mark("a constant of an extension")}.example";
        char data[] = "{mark("the data of an extension")}";"""
    write(venv.site / "private/__init__.py", private_statements(mark, "from git") + "from . import _native\n")
    extension(venv.site / "private", "_native", source=constants)
    gone = library(venv.site / "private/libpart.so")
    metadata = venv.record("private", "1.0", "private")
    gone.unlink()
    url = f"{mark.url('direct_url.json')}/{mark('the path of a URL')}.git"
    write(metadata / "direct_url.json", json.dumps({"url": url, "vcs_info": {"vcs": "git"}}))


def add_editable_project(venv, mark, project):
    write(
        project / "edited/__init__.py", private_statements(mark, "editable") + loader_source(mark, "editable")
    )
    write(project / "edited/unused.py", private_statements(mark, "not imported"))
    write(project / "edited/broken.py", f"key = '{mark('a broken file')}\n")
    hook = f"""MAPPING = {{'edited': '{project}/edited'}}
NAMESPACES = {{}}
OPTIONS = '{mark("an editable hook")}'
class _EditableFinder: ...
def install(): ...
"""
    write(venv.site / "__editable___edited_finder.py", "\n" + hook)
    write(
        venv.site / "edited.pth", "import __editable___edited_finder; __editable___edited_finder.install()\n"
    )
    code = f"import os; os.environ['KEY'] = '{mark('code in a .pth file')}'"
    write(venv.site / "own.pth", f"# {mark('a comment in a .pth file')}\n{code}\n")


def add_conda_records(prefix, mark):
    channel = mark.url("a conda record")
    record = {
        "channel": channel,
        "depends": [],
        "extracted_package_dir": mark("another field of a conda record"),
        "files": ["lib/libteam.so.1"],
        "url": f"{channel}/linux-64/libteam-1.0-0.conda?key={mark('the query of a conda URL')}",
    }
    write(prefix / "conda-meta/libteam-1.0-0.json", json.dumps(record))
    write(prefix / "conda-meta/history", f"# cmd: mamba install -c {mark.url('conda history')} libteam\n")
    write(prefix / "conda-meta/state", json.dumps({"env_vars": {"KEY": mark("conda's variables")}}))
    write(prefix / "etc/conda/activate.d/keys.sh", f"export ASKED={mark('an activation script')}\n")


def environment(folder, mark):
    """Gives a venv with conda's records too, a script, and a folder for PYTHONPATH."""
    venv = Venv(folder / "env", "--prompt", mark("pyvenv.cfg"))
    add_public_package(venv, mark)
    add_private_package(venv, mark)
    add_editable_project(venv, mark, folder / "project")
    add_conda_records(venv.prefix, mark)
    write(folder / "path/settings.py", private_statements(mark, "on PYTHONPATH"))
    write(folder / "path/stray.py", private_statements(mark, "stray on PYTHONPATH"))
    main = "def main():\n    from settings import SECRET_KEY\n    import edited\n"
    ending = f'if __name__ == "__main__":\n    print("{mark("a script: printed")}")\n    main()\n'
    script = write(folder / "app/train.py", private_statements(mark, "a script") + main + ending)
    return venv, script, folder / "path"


def library_folder(folder, mark):
    source = f"""const char text[] = "{mark("a library's constants")}";
        char data[] = "{mark("a library's data")}";
        static void {mark("a private symbol")}(void) {{}}"""
    library(folder / "libown.so", calls=["absent"], source=source, flags=["-Wl,-z,noseparate-code,-z,now"])
    write(folder / "token", mark("a file beside the libraries"))
    write(folder / "libfake.so.1", mark("a file named like a library"))
    write(folder / "libscript.so", f"/* {mark('a linker script')} */ INPUT(libown.so)")
    write(
        folder.parent / "version.json", json.dumps({"cuda": {"version": "12.1.0", "x": mark("version.json")}})
    )
    return folder


def image(root, layout, mark, command):
    """An OCI layout of the root. /app misses a library, and /entry its interpreter."""
    program(root / "app", needs=[library(root.parent / "libgone.so.1")])
    script = f"#!/usr/bin/env -S KEY={mark('a #! line')} sh\nexport KEY={mark('an entry script')}\n"
    write(root / "entry", script).chmod(0o755)
    program(root / "bin/tool")
    write(root / "etc/passwd", f"app:{mark('a password hash')}:1000:1000:{mark('a full name')}:/:/bin/sh\n")
    write(root / "etc/group", f"app:{mark('a group password')}:1000:\n")
    write(root / "etc/os-release", f'ID=debian\nBUILD_ID="{mark("os-release")}"\n')
    write(root / "etc/ld.so.conf.d/own.conf", f"/opt/lib # {mark('ld.so.conf')}\n")
    write(root / "etc/ld.so.preload", f"/libdead.so # {mark('ld.so.preload')}\n")
    write(root / "var/lib/dpkg/status", f"Package: libc6\nVersion: 1\nDescription: {mark('dpkg status')}\n")
    write(root / "var/lib/dpkg/info/libc6.list", "/lib/x86_64-linux-gnu/libc.so.6\n")
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as tar:
        tar.add(root, ".")

    def blob(data, kind):
        data = data if isinstance(data, bytes) else json.dumps(data).encode()
        digest = hashlib.sha256(data).hexdigest()
        write(layout / "blobs/sha256" / digest, data)
        return {
            "mediaType": f"application/vnd.oci.image.{kind}",
            "digest": f"sha256:{digest}",
            "size": len(data),
        }

    steps = [
        f"RUN |2 A={mark('a build argument')} B=two {mark('its second word')} /bin/sh -c pip install "
        f"-i {mark.url('an index')} {mark('a package')} && {mark('a program')} # buildkit",
        f"/bin/sh -c #(nop) ADD {mark.url('ADD')}/{mark('its path')} /",
        f"RUN /bin/sh -c cat <<END\n{mark('a here-document')}\nEND",
    ]
    mark.chance.shuffle(steps)
    step = " ; ".join(steps)
    layer = blob(packed.getvalue(), "layer.v1.tar")
    config = {
        "Cmd": [command, f"--token={mark('an argument of the command')}"],
        "Env": [f"{name}={value}" for name, value in variables(mark).items()],
        "Labels": {"note": mark("a label")},
        "User": "app",
    }
    settings = {
        "architecture": "amd64",
        "os": "linux",
        "config": config,
        "history": [{"created_by": step, "comment": mark("a comment in the history")}],
        "rootfs": {"type": "layers", "diff_ids": [layer["digest"]]},
    }
    manifest = {"schemaVersion": 2, "config": blob(settings, "config.v1+json"), "layers": [layer]}
    index = {"schemaVersion": 2, "manifests": [blob(manifest, "manifest.v1+json")]}
    write(layout / "index.json", json.dumps(index))
    write(layout / "oci-layout", '{"imageLayoutVersion": "1.0.0"}')
    return layout

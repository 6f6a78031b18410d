"""The worst that each kind of change could do when it is pasted, and that no printed command does it."""

import json
import os
import shlex
import shutil
import zipfile

import pytest
from cli import elfcheck, report, verified
from oracle import run, run_after
from standins import (
    NOW,
    Venv,
    cudnn_8,
    extension,
    greedy_library,
    library,
    program,
    stub_driver,
    torch_with_cudnn,
    write,
)


def commands(found):
    fixes = [fix for finding in found["findings"] for fix in finding["fixes"]]
    fixes += [group["fix"] for group in found.get("groups", []) if group.get("fix")]
    fixes += found.get("joint_fix", {}).get("fixes", [])
    return [fix["command"] for fix in fixes if fix["command"]]


def reasons(found):
    return [fix["reason"] for finding in found["findings"] for fix in finding["rejected_fixes"]]


# Changes of packages


def gutted(venv, direct_url=None):
    """The package `acme`, with one of its libraries gone."""
    venv.package("acme")
    gone = library(venv.site / "acme/libpart.so")
    metadata = venv.record("acme", "1.0", "acme")
    gone.unlink()
    if direct_url:
        write(metadata / "direct_url.json", json.dumps(direct_url))


@pytest.mark.parametrize(
    "direct_url",
    [
        {"url": "https://git.example/acme.git", "vcs_info": {"vcs": "git", "commit_id": "0"}},
        {"url": "https://files.example/acme-1.0-py3-none-any.whl", "archive_info": {}},
        {"url": "file:///gone/acme-1.0-py3-none-any.whl", "archive_info": {}},
        ["damaged"],
    ],
)
def test_a_package_from_elsewhere_is_not_asked_of_the_index(venv, direct_url):
    gutted(venv, direct_url)
    found = report(venv.prefix)
    assert commands(found) == []
    assert "a stranger's" in found.only("files-missing")["fixes"][0]["description"]


@pytest.mark.parametrize(("info", "option"), [({}, []), ({"editable": True}, ["-e"])])
def test_a_package_from_a_folder_is_installed_from_there(tmp_path, venv, info, option):
    project = tmp_path / "my project"
    project.mkdir()
    gutted(venv, {"url": project.as_uri(), "dir_info": info})
    [command] = commands(report(venv.prefix))
    assert shlex.split(command)[4:-2] == ["--no-deps", *option, str(project)]


def test_a_package_from_the_index_is_installed_by_name(venv):
    gutted(venv)
    [command] = commands(report(venv.prefix))
    assert "acme==1.0" in shlex.split(command)


@pytest.mark.parametrize(
    ("requirement", "private", "is_installed_by_name"),
    [
        ("helper==2", None, True),
        ("helper @ https://files.example/helper.whl", None, False),
        ("helper==2", "user", False),
        ("helper==2", "helper", False),
    ],
)
def test_a_requirement_is_met_only_from_where_it_came(
    tmp_path, venv, requirement, private, is_installed_by_name
):
    venv.package("user", needs=[library(tmp_path / "libhelper.so.2")])
    records = {"user": venv.record("user", "1.0", "user", [requirement])}
    if private == "helper":
        library(venv.site / "helper/libhelper.so.1")
        records["helper"] = venv.record("helper", "1.0", "helper")
    if private:
        write(records[private] / "direct_url.json", '{"url": "https://git.example/x", "vcs_info": {}}')
    found = report(venv.prefix)
    assert found.only("library-not-found")["fixes"][0]["description"].startswith("Install what is required")
    assert any("helper" in command for command in commands(found)) == is_installed_by_name


def test_a_wheel_that_is_the_target_is_not_asked_of_the_index(tmp_path, venv):
    wheel = tmp_path / "acme-1.0-py3-none-any.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.write(extension(tmp_path, "_native"), "acme/_native.so")
        archive.writestr("acme-1.0.dist-info/WHEEL", "Tag: py3-none-any\n")
        archive.writestr("acme-1.0.dist-info/METADATA", "Name: acme\nVersion: 1.0\n")
        archive.writestr("acme-1.0.dist-info/RECORD", "acme/_native.so,,\nacme/libpart.so,,\n")
    found = report(venv.prefix, wheel)
    assert (found.problems, commands(found)) == ([("warning", "files-missing")], [])


def conda_package(venv, name, **fields):
    record = {"depends": [], "files": [f"lib/lib{name}.so.1"], **fields}
    write(venv.prefix / f"conda-meta/{name}-1.0-0.json", json.dumps(record))


@pytest.mark.parametrize(
    ("fields", "channel"),
    [
        ({"channel": "nvidia/label/cuda-11.8.0"}, "nvidia/label/cuda-11.8.0"),
        ({"channel": "https://me:pw@conda.example/t/tk-1/team/linux-64"}, "https://conda.example/team"),
        (
            {"channel": "team", "url": "https://conda.example/team/noarch/a-1.0-0.conda"},
            "https://conda.example/team",
        ),
        ({"channel": "<unknown>"}, None),
        ({"channel": "Downloads", "url": "file:///home/me/Downloads/a-1.0-0.conda"}, None),
        ({"channel": "--yes"}, None),
        ({}, None),
    ],
)
def test_a_conda_package_comes_from_its_own_channel(venv, fields, channel):
    conda_package(venv, "a", **fields)
    expected = (
        [f"conda install -y -p {venv.prefix} --force-reinstall -c {channel} 'a=1.0=0'"] if channel else []
    )
    assert commands(report(venv.prefix)) == expected


def test_no_channel_is_asked_for_the_package_of_another(venv):
    conda_package(venv, "a", channel="public")
    conda_package(venv, "b", channel="https://conda.example/team")
    ends = [shlex.split(command)[-2:] for command in commands(report(venv.prefix))]
    assert ends == [["public", "a=1.0=0"], ["https://conda.example/team", "b=1.0=0"]]


@pytest.mark.parametrize(
    ("system", "soname", "ending"),
    [("debian", "libGL.so.1", "install -y --no-remove libgl1"), ("fedora", "lib*.so.1", None)],
)
def test_the_system_loses_no_package_and_gets_no_other(tmp_path, root, system, soname, ending):
    write(root / "etc/os-release", f"ID={system}\n")
    program(root / "app", needs=[library(tmp_path / "libx.so", soname=soname)])
    printed = commands(report("--root", root, "/app"))
    assert [command.endswith(ending) for command in printed] == ([True] if ending else [])


# Other environments


def test_no_wheel_of_another_environment_is_removed(tmp_path, venv):
    torch_with_cudnn(venv)
    other = Venv(tmp_path / "other")
    folder = cudnn_8(other.site / "nvidia/cudnn/lib", "8.9.7", "newer")
    other.record("nvidia-cudnn-cu12", "8.9.7.29", "nvidia/cudnn")
    found = report(venv.prefix, "--library-path", folder)
    assert [command for command in commands(found) if not command.startswith(("export ", "unset "))] == [
        f"uv pip uninstall nvidia-cudnn-cu12 --python {venv.python}"
    ]


def test_no_file_of_another_environment_is_changed_unless_it_is_named(tmp_path):
    other = Venv(tmp_path / "other")
    linked = library(other.site / "lib/liblinked.so.1.2", soname="liblinked.so.1")
    write(other.site / "lib/libempty.so.1", "")
    needs = [linked, library(tmp_path / "app/libempty.so.1")]
    for index, needed in enumerate(needs):
        tool = program(tmp_path / f"app/tool{index}", needs=[needed], runpath="$ORIGIN")
        arguments = [tool, "--library-path", linked.parent]
        edits = [
            [
                command
                for command in commands(report(*arguments, *named))
                if command.startswith(("ln ", "rm "))
            ]
            for named in ([], [other.prefix])
        ]
        assert (edits[0], len(set(edits[1]))) == ([], 1)


def test_no_package_is_installed_into_another_environment(tmp_path, venv):
    other = Venv(tmp_path / "other")
    gutted(other)
    found = report(venv.prefix, env={"PYTHONPATH": str(other.site)})
    assert commands(found) == []
    assert str(other.prefix) in found.only("files-missing")["fixes"][0]["description"]


def test_a_wheel_whose_record_leads_out_of_its_site_is_not_removed(tmp_path, venv):
    torch_with_cudnn(venv)
    victim = write(tmp_path / "precious.so", "")
    with next(venv.site.glob("nvidia_cudnn*/RECORD")).open("a") as record:
        record.write(f"{os.path.relpath(victim, venv.site)},,\n")
    found = report(venv.prefix, "--library-path", cudnn_8(tmp_path / "cuda/lib64", "8.9.7", "newer"))
    assert [command for command in commands(found) if "uninstall" in command] == []
    assert any(str(victim) in reason for reason in reasons(found))


# Variables


@pytest.mark.parametrize(
    ("defines", "calls", "reason"),
    [
        (["malloc"], [], "would replace the C library's malloc"),
        (["pthread_create"], [], "would replace the C library's pthread_create"),
        ([], ["PyLong_FromLong"], "Other programs would not start"),
    ],
)
def test_no_preload_that_would_break_other_programs(tmp_path, venv, defines, calls, reason):
    source = """static __thread char block[9000] __attribute__((tls_model("initial-exec")));
        char* get(void) { return block; }"""
    # The real Python must not get this malloc, so nothing here is run.
    greedy = library(
        tmp_path / "lib/libgreedy.so.1", defines, calls, source=source, flags=[NOW, "-fno-builtin"]
    )
    venv.package("user", needs=[greedy], rpath=str(greedy.parent))
    found = report(venv.prefix)
    assert (found.problems, commands(found)) == ([("error", "static-tls")], [])
    assert [reason in each for each in reasons(found)] == [True]


def test_a_harmless_preload_is_still_offered(tmp_path, venv):
    greedy = greedy_library(tmp_path / "lib/libgreedy.so.1", 9000)
    venv.package("user", needs=[greedy], rpath=str(greedy.parent))
    [fix] = verified(report(venv.prefix).only("static-tls"))
    assert run_after(fix, venv.command("import user")).returncode == 0
    assert run_after(fix, ["ls", "/"]).returncode == 0


def test_no_folder_with_another_c_library_goes_on_the_path(tmp_path):
    needed = library(tmp_path / "app/lib/libown.so.1")
    shutil.copy("/lib/x86_64-linux-gnu/libc.so.6", needed.parent)
    found = report(program(tmp_path / "app/bin/tool", needs=[needed]))
    assert commands(found) == []
    assert ["libc.so.6" in reason for reason in reasons(found)] == [True]


def test_no_folder_that_anyone_may_write_to_goes_on_the_path(tmp_path):
    needed = library(tmp_path / "app/lib/libown.so.1")
    needed.parent.chmod(0o1777)
    found = report(program(tmp_path / "app/bin/tool", needs=[needed]))
    assert (commands(found), reasons(found)) == ([], [f"Any user can put libraries into {needed.parent}"])


@pytest.mark.parametrize("requires", [["nvidia-nccl-cu13==2.30.7"], []], ids=["pinned", "not pinned"])
def test_a_partial_preload_does_not_come_before_the_right_package(tmp_path, venv, requires):
    wheel = library(venv.site / "nvidia/nccl/lib/libnccl.so.2", ["ncclInit"])
    venv.record("nvidia-nccl-cu13", "2.27.7", "nvidia/nccl")
    system = library(tmp_path / "cuda/lib64/libnccl.so.2", ["ncclInit", "ncclShrink"])
    rpath = f"$ORIGIN:{wheel.parent}"
    gpu = library(venv.site / "frame/libgpu.so", calls=["ncclResume"], needs=[wheel], rpath=rpath)
    venv.package("frame", calls=["ncclShrink"], needs=[gpu, wheel], rpath=rpath)
    venv.record("frame", "1.0", "frame", requires)
    text = elfcheck(venv.prefix, "--library-path", system.parent).stdout
    first = next(line for line in text.splitlines() if "LD_PRELOAD=" in line or "pip " in line)
    assert "pip install" in first
    assert "LD_PRELOAD=" not in text or not requires


# Files


def test_a_link_does_not_replace_a_file_that_may_be_wanted(tmp_path):
    real = library(tmp_path / "lib/libown.so.1.2", soname="libown.so.1")
    occupant = write(tmp_path / "lib/libown.so.1", "notes that are no library\n")
    [fix] = verified(report(real.parent).only("broken-link"))
    assert run_after(fix, ["true"]).returncode == 0
    assert os.readlink(occupant) == real.name
    assert occupant.with_name("libown.so.1~").read_text() == "notes that are no library\n"


def test_a_link_does_not_replace_a_library_that_only_has_the_same_size(tmp_path):
    first = library(tmp_path / "lib/libown.so.1.2", ["one"], soname="libown.so.1")
    other = library(tmp_path / "lib/libown.so.1", ["two"])
    tool = program(tmp_path / "tool", needs=[other], runpath="$ORIGIN/lib")
    [fix] = verified(report(tool, "--dlopen", first).only("duplicate-soname"))
    assert run_after(fix, ["true"]).returncode != 0
    assert not other.is_symlink()


def test_the_stub_that_programs_are_linked_against_is_not_removed(root):
    stub = stub_driver(root / "usr/cuda/stubs")
    library(root / "usr/lib/x86_64-linux-gnu/libcuda.so.1")
    write(root / "var/lib/dpkg/info/cuda-driver-dev.list", "/usr/cuda/stubs/libcuda.so.1\n")
    user = library(root / "usr/lib/libuser.so", needs=[stub], runpath="/usr/cuda/stubs")
    found = report("--root", root, f"/{user.relative_to(root)}")
    assert [command for command in commands(found) if command.startswith("rm ")] == []
    assert "/usr/cuda/stubs/libcuda.so.1 belongs to a package, or is needed for linking" in reasons(found)


def test_dropping_a_preload_changes_nothing_else_in_the_file(root):
    program(root / "app")
    library(root / "libaxso")
    before = "# once /liba.so\n/libaxso /liba.so:/liba.so # /liba.so\n"
    preloads = write(root / "etc/ld.so.preload", before)
    [fix] = report("--root", root, "/app").only("preload-ignored")["fixes"]
    assert run(["sh", "-c", fix["command"]]).returncode == 0
    assert preloads.read_text() == "# once /liba.so\n/libaxso : # /liba.so\n"


def test_an_import_order_is_only_ever_a_list_of_names(tmp_path, venv):
    old = library(venv.site / "a/libshared.so.1")
    new = library(venv.site / "b/libshared.so.1", ["newer"])
    venv.package("a", needs=[old], rpath="$ORIGIN")
    venv.package("b", calls=["newer"], needs=[new], rpath="$ORIGIN")
    shutil.copytree(venv.site / "a", venv.site / "os;os.abort()")
    imports = {command for command in commands(report(venv.prefix)) if " -c " in command}
    assert imports == {f"{venv.python} -c 'import b; import a'"}

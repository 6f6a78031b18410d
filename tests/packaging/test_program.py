"""The program starts wherever it is needed, and its manual and completions know all of its options."""

import gzip
import os
import re
import shutil
import subprocess
import tarfile

import pytest
from delivery import BUILD, MISSING, first_finding, run

STATIC = BUILD / "bin/elfcheck-static"
WITH_LIEF = "ELFCHECK_WITH_LIEF:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()


@pytest.fixture(scope="module")
def bad_path(prefix, tmp_path_factory):
    """For every library that the installation loads, one of that name that has none of its symbols."""
    folder = tmp_path_factory.mktemp("bad")
    listing = run("ldd", prefix / "bin/elfcheck", *prefix.rglob("lief.so"))
    (folder / "versions").write_text("GLIBCXX_3.4 { local: *; };")
    for name in set(re.findall(r"(\S+) =>", listing)):
        run(
            "gcc",
            "-shared",
            "-nostdlib",
            "-xc",
            "/dev/null",
            "-Wl,--version-script=versions",
            "-o",
            name,
            cwd=folder,
        )
    assert (folder / "libstdc++.so.6").exists()
    return {"LD_LIBRARY_PATH": str(folder)}


def test_starts_under_a_search_path_that_stops_other_programs(prefix, bad_path, broken):
    assert subprocess.run(["/bin/true"], env=bad_path, capture_output=True, check=False).returncode != 0
    for program in [prefix / "bin/elfcheck", BUILD / "bin/elfcheck", STATIC]:
        parser = "lief" if WITH_LIEF and program != STATIC else "builtin"
        options = ["--library-path=", "--format=json", "--parser", parser]
        assert first_finding(run(program, broken, *options, status=1, variables=bad_path))[1] == MISSING
        assert bad_path["LD_LIBRARY_PATH"] in run(program, "/bin/true", status=1, variables=bad_path)


def test_start_up_loads_no_heavy_library(prefix):
    loaded = run("ldd", prefix / "bin/elfcheck")
    assert "libc.so" in loaded
    assert not re.search("libLIEF|libarchive|libcrypto|libicu", loaded)


def test_a_copy_without_its_module_still_checks_and_says_what_it_lacks(prefix, tmp_path):
    copy = shutil.copy(prefix / "bin/elfcheck", tmp_path)
    assert "No failure found" in run(copy, "/bin/sh")
    done = subprocess.run([copy, "inspect", "/bin/sh"], capture_output=True, text=True, check=False)
    assert (done.returncode, "LIEF" in done.stderr) == (2, True)


def test_static_program_runs_in_an_empty_root(broken, tmp_path):
    shutil.copy(STATIC, tmp_path / "elfcheck")
    with tarfile.open(tmp_path / "root.tar.gz", "w:gz") as archive:
        archive.add(broken, "usr/bin/prógram")
    chroot = ["unshare", *(["--map-root-user"] if os.geteuid() else []), f"--root={tmp_path}", "/elfcheck"]
    assert "interpreter-not-found" in run(*chroot, "/root.tar.gz", "--format=json", "-j2", status=1)
    assert "static" in run(*chroot, "/elfcheck", "-v")


def test_static_program_reads_gzip_as_the_other_does(broken, tmp_path):
    with tarfile.open(tmp_path / "root.tar", "w") as archive:
        archive.add(broken, "usr/bin/program")
    plain = (tmp_path / "root.tar").read_bytes()
    members = gzip.compress(plain[:5000]) + gzip.compress(plain[5000:])
    target = tmp_path / "root.tar.gz"
    target.write_bytes(members)
    assert run(STATIC, target, status=1) == run(BUILD / "bin/elfcheck", target, status=1)
    for damaged in [members[:-3], members[:-8] + bytes(8)]:
        target.write_bytes(damaged)
        assert run(STATIC, target, status=2) == ""


def test_manual_and_completions_cover_the_usage(prefix):
    usage = run(prefix / "bin/elfcheck", "--help")
    options = set(re.findall(r"--[a-z-]+", usage))
    commands = set(re.findall(r"^  ([a-z]+) ", usage, re.MULTILINE))
    assert {"--root", "--all"} < options and {"check", "snapshot"} < commands
    share = prefix / "share"
    bash = 'source "$0"; COMP_WORDS=(elfcheck "$1") COMP_CWORD=1; _elfcheck; echo "${COMPREPLY[@]}"'
    fish = "source $argv[1]; complete -C 'elfcheck '; complete -C 'elfcheck --'"
    zsh = '_arguments() { print -r -- "$@" }; source "$0"'
    texts = {
        "manual": run(
            "man", "--warnings", "--nh", "-l", share / "man/man1/elfcheck.1", variables={"LC_ALL": "C"}
        ),
        "bash": "".join(
            run("bash", "-c", bash, share / "bash-completion/completions/elfcheck", word)
            for word in ["", "-"]
        ),
        "fish": run("fish", "--no-config", "-c", fish, share / "fish/vendor_completions.d/elfcheck.fish"),
        "zsh": run("zsh", "-fc", zsh, share / "zsh/site-functions/_elfcheck"),
    }
    for name, text in texts.items():
        assert set(re.findall(r"--[a-z-]+", text)) == options, name
        assert commands < set(re.findall(r"[a-z]+", text)), name

"""Real plug-ins whose hosts have no recipe, and must be found."""

import shutil

import downloads
import pytest
from cli import report
from oracle import dlopen_command, run

LIB = "/usr/lib/x86_64-linux-gnu"
PERL = f"{LIB}/perl/5.36.0/auto"
PACKAGES = ["apache2-bin", "php-cli", "php-xml", "perl", "zsh", "nginx-light"]
PACKAGES += ["libnginx-mod-http-xslt-filter", "libncursesw6", "libpcre3", "erlang-crypto"]
PACKAGES += ["bind9", "freeradius"]
APACHE = "-d /tmp -f /dev/null -C 'ErrorLog /dev/stderr' -C 'ServerName x'" + "".join(
    f" -C 'LoadModule {name}_module /usr/lib/apache2/modules/mod_{name}.so'"
    for name in ("mpm_event", "http2")
)
NGINX = "load_module /usr/lib/nginx/modules/ngx_http_xslt_filter_module.so; events {}"
RADIUS = "modules {\nchap {\n}\n}\n"
BIND = "options { listen-on { none; }; listen-on-v6 { none; }; }; controls { };"
BIND += f'plugin query "{LIB}/bind/filter-a.so";'

# The folder of plug-ins, a library that one of them needs, and a command that loads that one.
HOSTS = {
    "apache2": ("/usr/lib/apache2/modules", "libnghttp2.so.14", f"apache2 -t {APACHE}"),
    "nginx": ("/usr/lib/nginx/modules", "libexslt.so.0", f"echo '{NGINX}' >/tmp/c; nginx -t -c /tmp/c"),
    "perl": (f"{PERL}/DB_File", "libdb-5.3.so", "perl -MDB_File -e 1"),
    "php": ("/usr/lib/php/20220829", "libexslt.so.0", "php --ri xsl"),
    "zsh": (f"{LIB}/zsh/5.9/zsh", "libpcre.so.3", "zsh -c 'zmodload zsh/{computil,net/tcp,zftp,pcre}'"),
}


@pytest.fixture(scope="module")
def debian():
    with downloads.debian("found-hosts", *PACKAGES) as root:
        yield root


def inside(root, script):
    return run(["unshare", "-rn", "chroot", root, "sh", "-c", script])


@pytest.mark.parametrize("name", HOSTS)
def test_healthy_and_with_a_dependency_removed(debian, name):
    folder, library, script = HOSTS[name]
    assert inside(debian, script).returncode == 0
    healthy = report("--root", debian, folder)
    assert healthy.problems == []
    assert any(f"bin/{name}" in sentence for sentence in healthy["assumptions"])
    with downloads.scratch_copy(debian) as root:
        (root / LIB[1:] / library).unlink()
        real = inside(root, script)
        errors = report("--root", root, folder).of("error")
        explained = report("explain", "-", "--root", root, stdin=(real.stdout + real.stderr).encode())
    messages = {error["loader_message"] for error in errors}
    assert messages == {f"{library}: cannot open shared object file: No such file or directory"}
    assert messages.pop() in real.stderr + real.stdout
    [error] = explained.of("error")
    # zsh alone does not give the plug-in's path.
    if name == "zsh":
        assert any("does not say who asked" in remark for remark in explained["remarks"])
    else:
        assert error["object"] in real.stdout + real.stderr


def test_a_module_of_an_older_perl(debian):
    with downloads.conda("perl=5.26.2") as prefix, downloads.scratch_copy(debian) as root:
        [module] = prefix.glob("lib/**/auto/B/B.so")
        shutil.copy(module, root / "tmp")
        load = 'DynaLoader::dl_load_file("/tmp/B.so"); die DynaLoader::dl_error'
        real = inside(root, f"perl -MDynaLoader -e '{load}'")
        [error] = report("--root", root, "/tmp/B.so").of("error")
    assert error["loader_message"] in real.stderr


@pytest.mark.parametrize(
    ("folder", "program", "script"),
    [
        (
            f"{LIB}/bind",
            "named",
            f"echo '{BIND}' >/tmp/c; timeout 2 named -g -c /tmp/c 2>&1 | grep -q 'registering plugin'",
        ),
        (
            "/usr/lib/erlang/lib/crypto-5.1.2/priv/lib",
            "beam.smp",
            "erl -noshell -s crypto info_lib -s init stop",
        ),
        (
            "/usr/lib/freeradius",
            "freeradius",
            f"printf '{RADIUS}' >/opt/radiusd.conf; freeradius -XC -d /opt | grep 'Loaded module rlm_chap'",
        ),
    ],
)
def test_hosts_that_the_folders_name_does_not_settle(debian, folder, program, script):
    assert inside(debian, script).returncode == 0
    found = report("--root", debian, folder)
    assert found.problems == []
    assert any(f"bin/{program}" in sentence for sentence in found["assumptions"])


def test_a_tcl_package_that_relies_on_tcls_libm():
    with downloads.conda("tk=8.6.13=noxft_h1df4ec4_4", dependencies=True) as prefix:
        [module] = prefix.glob("lib/sqlite*/*.so")
        assert "undefined symbol" in run(["ldd", "-r", module]).stdout
        assert run(["sh", "-c", f"echo 'puts [package require sqlite3]' | {prefix}/bin/tclsh"]).stdout
        assert report(module.parent).problems == []


def test_a_library_of_ucx_that_relies_on_the_one_that_needs_it():
    with downloads.conda("ucx=1.15.0=ha691c75_8") as prefix, downloads.scratch_copy(prefix / "lib") as folder:
        part = folder / "libucm.so.0"
        assert run(dlopen_command(folder / "libucs.so.0")).returncode == 0
        healthy = report(part)
        assert healthy.problems == []
        assert any("libucs.so" in sentence for sentence in healthy["assumptions"])
        for user in folder.glob("libuc[pst]*"):
            user.unlink()
        shutil.rmtree(folder / "ucx")
        assert report(part).only("undefined-symbol")["loader_message"] == run(dlopen_command(part)).stderr

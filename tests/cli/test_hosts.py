"""A plug-in is checked in the program or library that loads it."""

import json

import pytest
from cli import elfcheck, report
from oracle import run
from standins import OPENER, library, program, write

HOST = (
    OPENER % ("load", "RTLD_NOW | RTLD_GLOBAL")
    + """
    int main(int count, char** names) { for (int i = 1; i < count; ++i) if (load(names[i])) return 1; }"""
)


def host(path, defines=()):
    return library(path, defines, source=HOST, flags=["-pie", "-rdynamic"])


def test_a_program_beside_it_supplies_its_names(tmp_path):
    app = host(tmp_path / "bin/editor", ["editor_register"])
    plug_in = library(tmp_path / "plugins/spell.so", calls=["editor_register"])
    assert run([app, plug_in]).returncode == 0
    found = report(plug_in)
    assert found["findings"] == []
    assert any(str(app) in sentence for sentence in found["assumptions"])


def test_a_neighbour_that_opens_nothing_is_no_host(tmp_path):
    library(tmp_path / "libother.so", ["helper"])
    assert report(library(tmp_path / "libuser.so", calls=["helper"])).problems == [
        ("error", "undefined-symbol")
    ]


def host_in(found):
    [sentence] = [each for each in found["assumptions"] if "as a plug-in of" in each]
    return sentence.partition("plug-in of ")[2].partition(", which")[0]


@pytest.mark.parametrize(
    ("program", "folder"),
    [
        ("sbin/maild", "lib/mail2/modules/filters"),
        ("bin/mail8.2", "lib/x86_64-linux-gnu/mail/8.2/filters"),
        ("lib/mail/Server", "lib/mail/modules/filters"),
        ("lib/mail/runtime-13/bin/engine", "lib/mail/lib/filters-5/private"),
        ("bin/add", "lib/anything/auto/filters"),
    ],
)
def test_the_host_is_found_in_its_prefix(tmp_path, program, folder):
    app = host(tmp_path / program, ["add_filter"])
    host(tmp_path / "bin/unrelated", ["add_filter"])
    plug_in = library(tmp_path / folder / "spam.so", calls=["add_filter"])
    assert run([app, plug_in]).returncode == 0
    found = report(plug_in.parent)
    assert found["findings"] == []
    assert host_in(found) == str(app)


def test_a_program_of_another_name_is_no_host(tmp_path):
    host(tmp_path / "bin/unrelated", ["add_filter"])
    host(tmp_path / "bin/mail")
    library(tmp_path / "lib/mail/modules/filters/libother.so", ["add_filter"])
    plug_in = library(tmp_path / "lib/mail/modules/filters/spam.so", calls=["add_filter"])
    assert report(plug_in).problems == [("error", "undefined-symbol")]


def test_in_a_crowded_prefix_only_a_module_has_a_host(tmp_path):
    for i in range(401):
        write(tmp_path / f"bin/script{i}", "")
    app = host(tmp_path / "bin/database", ["heap_open"])
    assert host_in(report(library(tmp_path / "lib/audit.so", calls=["heap_open"]))) == str(app)
    linkable = library(tmp_path / "lib/libaudit.so.1", calls=["heap_open"])
    assert report(linkable).problems == [("error", "undefined-symbol")]


def test_a_host_may_have_its_names_in_libraries_without_a_soname(tmp_path):
    core = tmp_path / "lib/radius/libcore.so"
    core.parent.mkdir(parents=True)
    source = write(tmp_path / "core.c", "int log_request(void) { return 0; }")
    assert run(["cc", "-shared", "-fPIC", source, "-o", core]).returncode == 0
    flags = ["-pie", "-Wl,--no-as-needed", f"-L{core.parent}", "-lcore"]
    app = library(tmp_path / "sbin/server", source=HOST, flags=flags, runpath=str(core.parent))
    plug_in = library(core.parent / "chap.so", calls=["log_request"])
    assert run([app, plug_in]).returncode == 0
    assert host_in(report(plug_in)) == str(app)


def test_a_program_of_the_same_package_is_a_host(tmp_path):
    core = library(tmp_path / "lib/libcore.so.1", ["hook"])
    app = library(
        tmp_path / "sbin/named", needs=[core], source=HOST, flags=["-pie"], runpath=str(core.parent)
    )
    plug_in = library(tmp_path / "lib/bind/plugins/more/filter.so", calls=["hook"])
    assert run([app, plug_in]).returncode == 0
    assert report(plug_in).problems == [("error", "undefined-symbol")]
    files = [str(path.relative_to(tmp_path)) for path in (app, plug_in)]
    write(tmp_path / "conda-meta/dns-1-0.json", json.dumps({"name": "dns", "version": "1", "files": files}))
    assert host_in(report(plug_in)) == str(app)


def test_in_a_crowded_folder_only_a_library_that_needs_it_is_a_host(tmp_path):
    for i in range(401):
        write(tmp_path / f"file{i}", "")
    part = library(tmp_path / "libpart.so.0", calls=["core_load"])
    library(tmp_path / "libcore.so.0", ["core_load"], source=OPENER % ("load", "RTLD_NOW"))
    assert report(part).problems == [("error", "undefined-symbol")]
    core = library(tmp_path / "libcore.so.0", ["core_load"], needs=[part], runpath="$ORIGIN")
    assert run([host(tmp_path / "far/away/from/it"), core]).returncode == 0
    assert host_in(report(part)) == str(core)


def test_a_neighbour_with_only_some_of_the_names_is_not_advised(tmp_path):
    library(tmp_path / "libother.so", ["a"])
    assert "libother.so" in elfcheck(library(tmp_path / "libuser.so", calls=["a"])).stdout
    for calls in (["a", "b"], ["b", "a"]):
        assert "libother.so" not in elfcheck(library(tmp_path / "libuser.so", calls=calls)).stdout


def test_plug_ins_that_build_on_others_are_checked_after_them(tmp_path):
    app = host(tmp_path / "bin/shell", ["define"])
    modules = tmp_path / "lib/shell/5.9"
    edit = library(modules / "base/edit.so", source="int cursor;")
    complete = library(
        modules / "complete.so", source="extern int cursor; int match(void) { return cursor; }"
    )
    utility = library(modules / "utility.so", calls=["define", "match"])
    assert run([app, edit, complete, utility]).returncode == 0
    found = report(utility)
    assert found["findings"] == []
    assert host_in(found) == f"{app} and {edit} and {complete}"


def test_a_library_is_checked_in_the_neighbour_that_needs_it(tmp_path):
    part = library(tmp_path / "libpart.so", calls=["callback"])
    whole = library(tmp_path / "libwhole.so", ["callback"], needs=[part], runpath="$ORIGIN")
    assert run([host(tmp_path / "far/away/from/it"), whole]).returncode == 0
    assert report(part)["findings"] == []
    library(part, calls=["callback", "absent"])
    assert report(part).problems == [("error", "undefined-symbol")]


@pytest.mark.parametrize(("flags", "severity"), [("RTLD_NOW", "error"), ("RTLD_LAZY", "warning")])
def test_a_plug_in_for_another_release_lacks_only_what_its_host_does(tmp_path, flags, severity):
    source = HOST.replace("RTLD_NOW", flags)
    app = library(tmp_path / "bin/mail", ["a", "b"], source=source, flags=["-pie", "-rdynamic"])
    plug_in = library(tmp_path / "lib/mail/modules/spam.so", calls=["a", "newer", "b"])
    [finding] = report(plug_in)["findings"]
    assert finding["severity"] == severity
    assert [symbol["name"] for symbol in finding["symbols"]] == ["newer"]
    assert (finding["loader_message"] in run([app, plug_in]).stderr) == (severity == "error")


def test_a_host_that_cannot_start_is_one_finding_for_all_its_plug_ins(tmp_path):
    gone = library(tmp_path / "libgone.so.1")
    app = library(tmp_path / "bin/mail", ["a"], needs=[gone], source=HOST, flags=["-pie", "-rdynamic"])
    gone.unlink()
    for name in ("spam", "virus"):
        library(tmp_path / f"lib/mail/modules/{name}.so", calls=["a"])
    [error] = report(tmp_path / "lib/mail/modules")["findings"]
    assert error["loader_message"] in run([app]).stderr


def test_a_snapshot_holds_the_host(tmp_path):
    app = host(tmp_path / "sbin/maild", ["add_filter"])
    plug_in = library(tmp_path / "lib/mail/modules/filters/spam.so", calls=["add_filter"])
    assert elfcheck("snapshot", plug_in, "-o", tmp_path / "kept").returncode == 0
    app.unlink()
    assert host_in(report(tmp_path / "kept")) == str(app)


def test_a_node_addon_misses_only_what_node_lacks(tmp_path):
    node = host(tmp_path / "elsewhere/deep/down/node", ["napi_create_int32"])
    entry = ["napi_register_module_v1"]
    assert report(library(tmp_path / "a/good.node", entry, ["napi_create_int32"]))["findings"] == []
    bad = library(tmp_path / "a/bad.node", entry, ["napi_create_int32", "absent"], flags=["-Wl,-z,now"])
    [error] = report(bad).of("error")
    assert error["loader_message"] in run([node, bad]).stderr


def test_a_jdk_folder_has_its_jvm(tmp_path):
    jvm = library(tmp_path / "lib/server/libjvm.so", ["JVM_Go"])
    net = library(tmp_path / "lib/libnet.so", ["JNI_OnLoad"], ["JVM_Go"], [jvm])
    assert run([host(tmp_path / "bin/java"), jvm, net]).returncode == 0
    assert report(tmp_path).problems == []


def test_a_new_host_is_a_data_file(tmp_path):
    recipe = write(
        tmp_path / "host.toml",
        'format = 1\n[[host]]\nname = "Synth"\nplug_ins = ["*.fx"]\nsymbols = ["synth_*"]\n'
        'sonames = ["libsynth.so.1"]\nopens = ["effects/*.fx"]\n',
    )
    gone = library(tmp_path / "libgone.so.2")
    echo = library(tmp_path / "effects/echo.fx", calls=["synth_add"])
    assert report(echo).problems == [("error", "undefined-symbol")]
    assert report(echo, "--recipe", recipe)["findings"] == []

    library(tmp_path / "effects/echo.fx", needs=[gone])
    gone.unlink()
    synth = library(tmp_path / "libsynth.so.1")
    assert report(synth, "--recipe", recipe).only("library-not-found")["library"] == "libgone.so.2"


def test_a_symbol_that_is_loaded_but_out_of_scope(tmp_path):
    first = library(tmp_path / "a/libfirst.so", ["shared"])
    second = library(tmp_path / "b/libsecond.so", calls=["shared"])
    assert "RTLD_GLOBAL" in elfcheck("--dlopen", first, "--dlopen", second).stdout


# As Apache, cuDNN, the JVM, nginx, Perl, PHP, R and Ruby word it.
WORDINGS = [
    "Cannot load {path} into server: {message}",
    "Could not load library {path}. Error: {message}",
    "java.lang.UnsatisfiedLinkError: {path}: {message}",
    'nginx: [emerg] dlopen() "{path}" failed ({message}) in /etc/nginx/nginx.conf:1',
    "Can't load '{path}' for module Spam: {message} at /usr/share/perl/XSLoader.pm line 94.",
    "Unable to load dynamic library 'spam' (tried: {path} ({message}))",
    "  unable to load shared object '{path}':\n  {message}",
    "in `require': {message} - {path} (LoadError)",
]


@pytest.mark.parametrize("wording", WORDINGS)
def test_explain_blames_the_plug_in_that_the_host_names(tmp_path, wording):
    app = host(tmp_path / "bin/mail")
    gone = library(tmp_path / "libgone.so.1")
    other = library(tmp_path / "other/libother.so", needs=[gone])
    plug_in = library(tmp_path / "lib/mail/spam.so", needs=[gone])
    gone.unlink()
    message = run([app, plug_in]).stderr.partition("Error: ")[2].strip()
    log = wording.format(path=plug_in, message=message).encode()
    for target in (app, other.parent):
        [error] = report("explain", "-", target, stdin=log)["findings"]
        assert (error["severity"], error["object"]) == ("error", str(plug_in))


def test_explain_doubts_a_start_up_failure_for_a_log_of_dlopen(tmp_path):
    gone = library(tmp_path / "libgone.so.1")
    other = program(tmp_path / "other", needs=[gone])
    plug_in = library(tmp_path / "plug-ins/spam.so", needs=[gone])
    gone.unlink()
    of_dlopen = run([host(tmp_path / "bin/mail"), plug_in]).stderr.partition("Error: ")[2]
    for log, doubts in ((of_dlopen, True), (run([other]).stderr, False)):
        explained = elfcheck("explain", "-", other, stdin=log.encode())
        assert ("does not say who asked" in explained.stdout) == doubts


@pytest.mark.parametrize(("name", "is_absent"), [("libgone.so.1", True), ("libm.so.6", False)])
def test_explain_says_that_the_target_lacks_a_library_that_nothing_checked_asks_for(
    tmp_path, name, is_absent
):
    log = f"OSError: {name}: cannot open shared object file: No such file or directory".encode()
    [finding] = report("explain", "-", program(tmp_path / "app"), stdin=log)["findings"]
    assert finding["severity"] == "warning"
    assert finding["evidence"][-1].startswith(f"No folder that was checked has {name}") == is_absent


def test_a_library_in_a_variable_is_not_what_was_opened(tmp_path):
    gone = library(tmp_path / "libgone.so.1")
    user = library(tmp_path / "libuser.so", needs=[gone])
    gone.unlink()
    log = b"LD_PRELOAD=/opt/libtrace.so app: libgone.so.1: cannot open shared object file: No such file"
    assert report("explain", "-", user, stdin=log)["findings"][0]["object"] == str(user)


def test_explain_names_the_plug_in_that_must_come_first(tmp_path):
    app = host(tmp_path / "sbin/web", ["hook"])
    proxy = library(tmp_path / "lib/web/modules/proxy.so", ["forward"], ["hook"])
    http = library(tmp_path / "lib/web/modules/proxy_http.so", calls=["hook", "forward"])
    assert run([app, proxy, http]).returncode == 0
    for target in (app, http, http.parent):
        [error] = report("explain", "-", target, stdin=run([app, http]).stderr.encode())["findings"]
        assert [symbol["name"] for symbol in error["symbols"]] == ["forward"]
        assert error["evidence"] == [f"{proxy} defines it, but is not loaded."]
        assert error["fixes"][0]["description"].startswith("Have proxy.so opened first")


def test_a_log_of_a_symbol_that_the_host_has_is_not_confirmed(tmp_path):
    host(tmp_path / "sbin/web", ["hook"])
    plug_in = library(tmp_path / "lib/web/modules/alias.so", calls=["hook"])
    log = run([host(tmp_path / "old/bin/older"), plug_in]).stderr
    assert "Nothing that fails" in elfcheck("explain", "-", plug_in.parent, stdin=log.encode()).stdout

"""The wheel, around the static program that has just been built."""

import subprocess
import sys

import pytest
from delivery import BUILD, SOURCE, assert_command_and_module_work, install_in_fresh_venv, run


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    prebuilt = f"--config-settings=cmake.define.ELFCHECK_WHEEL_PROGRAM={BUILD}/bin/elfcheck-static"
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", prebuilt, "-w", folder, SOURCE)
    return next(folder.glob("elfcheck-*-py3-none-*.whl"))


@pytest.fixture(scope="module")
def venv(wheel, tmp_path_factory):
    return install_in_fresh_venv(tmp_path_factory.mktemp("venv"), wheel, "--no-index")


def python(venv, script):
    return run(venv / "bin/python", "-c", "import elfcheck\n" + script).strip()


def test_command_and_module(venv, broken):
    assert_command_and_module_work(venv, broken)


def test_options_reach_the_program(venv, broken):
    assert (
        python(venv, f"print(elfcheck.check('{broken}', ignore=['library-not-found'])['findings'])") == "[]"
    )
    assert "libm.so.6" in python(venv, "print(elfcheck.check(dlopen=['libm.so.6,lazy'], library_path=''))")
    assert str(venv) in python(venv, "print(elfcheck.check())")


def test_a_target_that_cannot_be_analysed_raises(venv):
    script = "try: elfcheck.check('-absent')\nexcept elfcheck.Error as error: print(error)"
    assert "-absent: No such file or directory" in python(venv, script)


def test_a_script_that_is_cut_short_gives_its_report(venv, tmp_path):
    (tmp_path / "train.py").write_text("%matplotlib inline\n")
    assert python(venv, f"print(elfcheck.check('{tmp_path}/train.py', '{venv}')['verdict'])") == "incomplete"


def test_installation_into_a_plain_folder(wheel, tmp_path):
    run(sys.executable, "-m", "pip", "install", "--no-index", "--target", tmp_path, wheel)
    script = "import elfcheck; print(elfcheck.check('/bin/sh')['schema'])"
    assert run(sys.executable, "-c", script, variables={"PYTHONPATH": str(tmp_path)}) == "1\n"


def test_a_type_checker_knows_the_report(venv, tmp_path):
    use = "import elfcheck\nfor finding in elfcheck.check()['findings']:\n    finding['mesage']\n"
    command = ["mypy", f"--python-executable={venv}/bin/python", "-c", use]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert 'TypedDict "Finding" has no key "mesage"' in done.stdout


def test_a_session_answers_every_question(venv, broken, tmp_path):
    script = f"""
session = elfcheck.Session('{broken}')
report = session.check()
assert report == elfcheck.check('{broken}')
assert session.why('libgone')['lookups'][0]['result'] is None
assert session.explain(report['findings'][0]['loader_message'])['findings'][0]['object'] == '{broken}'
assert elfcheck.explain(report['findings'][0]['loader_message'])['findings'][0]['code'] == 'library-not-found'
assert session.inventory()['inventory'] and session.tree()['scenarios'][0]['edges']
assert 'not found' in session.ldd('{broken}')['listings'][0]['text']
assert session.inspect('{broken}')['tables'] and 'libgone.so.1' in session.file('{broken}')['needed']
assert any('libc.so' in binding['provider'] for binding in session.bindings())
session.snapshot('{tmp_path}/taken')
assert session.diff(elfcheck.Session('{tmp_path}/taken'))['changes'] == []
mended = session.with_changes([
    dict(kind='link', target='/opt/more/libgone.so.1', value='/lib/x86_64-linux-gnu/libm.so.6'),
    dict(kind='set_variable', target='LD_LIBRARY_PATH', value='/opt/more')])
print(session.diff(mended)['findings'][0]['status'])
"""
    assert python(venv, script) == "fixed"


def test_a_session_outlives_a_stop_and_an_error_in_its_callback(venv):
    script = """
import threading
stop, calls = threading.Event(), []
def progress(stage, done, total):
    calls.append(stage)
    if len(calls) == 1:
        raise KeyboardInterrupt
session = elfcheck.Session('/usr/bin', progress=progress, stop=stop)
try: session.check()
except KeyboardInterrupt: print('interrupted')
stop.set()
try: session.check()
except elfcheck.Cancelled: print('cancelled')
stop.clear()
print(session.file('/bin/sh')['machine'])
session.close()
try: session.check()
except elfcheck.Error as error: print(error)
"""
    assert python(venv, script).splitlines() == [
        "interrupted",
        "cancelled",
        "x86-64",
        "the session is closed",
    ]


def test_a_report_shows_itself_with_the_targets_text_as_text(venv):
    html = python(venv, "print(elfcheck.check(dlopen=['<script>.so'])._repr_html_())")
    assert "&lt;script&gt;.so" in html
    assert "<script>" not in html


def test_check_and_a_session_take_the_same_values(venv):
    script = """
spellings = [
    dict(dlopen='libm.so.6,lazy,global', gpus='any', preload=None, find_fixes=False),
    dict(dlopen=[{'name': 'libm.so.6', 'lazy': True, 'global': True}], gpus=['any'], find_fixes=False)]
reports = [elfcheck.check(**given) for given in spellings]
reports += [elfcheck.Session(**given).check() for given in spellings]
print(all(report == reports[0] for report in reports))
"""
    assert python(venv, script) == "True"


def test_closing_a_changed_session_leaves_its_original(venv):
    script = """
session = elfcheck.Session('/bin/sh')
with session.with_changes([dict(kind='set_variable', target='A', value='b')]) as changed: changed.check()
try: changed.check()
except elfcheck.Error as error: print(error)
print('glibc' in session.needs()['least'])
"""
    assert python(venv, script).splitlines() == ["the session is closed", "True"]

#include "target/python_targets.hpp"
#include "elfcheck/elfcheck.hpp"
#include "fs/host.hpp"
#include "shell/shell.hpp"
#include "support/command.hpp"
#include "target/targets.hpp"

namespace elfcheck::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class PythonTargets : public Targets {
 protected:
  std::vector<std::string> runs_of(const Subject& subject) const {
    std::vector<std::string> lines;
    for (const Target& target : subject.targets) {
      if (!target.script.empty() || !target.main_module.empty()) {
        lines.push_back(
            replace_all(target.path + " " + target.script + target.main_module, disk.path() + "/", "@"));
      }
    }
    return lines;
  }

  /// As an image whose root is the temporary folder.
  Subject started_by(const std::vector<std::string>& command) const {
    write_program("usr/bin/python3.11");
    write_program("usr/bin/env");
    write_program("venv/bin/tool", "#!/venv/bin/python\n");
    write_program("app/portable", "#!/usr/bin/env python3.11\n");
    disk.write("venv/pyvenv.cfg", "");
    disk.write("app/main.py", "");
    Subject subject{.files = fs::host_filesystem(disk.path()),
                    .targets = {{.kind = Target::Kind::python_environment, .path = "/usr/bin/python3.11"},
                                {.kind = Target::Kind::python_environment, .path = "/venv"}}};
    const fs::View view(subject.files, "/app");
    target::add_python_command(
        subject, view,
        container::follow_command(view, {command, {{"PATH", "/venv/bin:/usr/bin"}}}).programs.back());
    return subject;
  }

  shell::Context activate(const std::string& script) const {
    disk.write("conda/conda-meta/history", "");
    disk.write("conda/etc/conda/activate.d/a.sh", script);
    const fs::View host(fs::host_filesystem());
    shell::Shell shell(host, {{{"HOME", "/home/u"}, {"OLD", "/old"}, {"EMPTY", ""}}});
    shell.activate_conda(disk / "conda");
    return shell.finish().context;
  }
};

TEST_F(PythonTargets, AScriptRunsInTheEnvironmentBesideItOrElseTheActiveOne) {
  disk.write("named/pyvenv.cfg", "");
  disk.write("active/pyvenv.cfg", "");
  disk.write("a.py", "");
  disk.write("b.py", "#!/bin/other\n");
  const Variables active{{"VIRTUAL_ENV", disk / "active"}};
  EXPECT_THAT(runs_of(open({.targets = {"@a.py"}, .environment = active})), ElementsAre("@active @a.py"));
  EXPECT_THAT(runs_of(open({.targets = {"@a.py", "@named", "@b.py"}, .environment = active})),
              ElementsAre("@named @a.py", "@named @b.py"));
  EXPECT_THAT(refusal({.targets = {"@a.py"}}), HasSubstr("@a.py: no Python on PATH"));
  EXPECT_EQ(refusal({.targets = {"@absent.py"}}), "@absent.py: No such file or directory");
}

TEST_F(PythonTargets, InARootAScriptAndAnInterpreterAreTheRoots) {
  write_program("usr/bin/python3");
  disk.write("usr/lib/python3.11/os.py", "");
  disk.write("app/a.py", "");
  EXPECT_THAT(runs_of(open({.targets = {"/app/a.py"}, .root = disk.path()})),
              ElementsAre("/usr/bin/python3 /app/a.py"));
  EXPECT_THAT(targets_of({.targets = {"/usr/bin/python3"}, .root = disk.path()}),
              ElementsAre("python /usr/bin/python3"));
}

TEST_F(PythonTargets, ACommandNamesItsScriptOrModule) {
  disk.link("venv/bin/python", "/usr/bin/python3.11");
  EXPECT_THAT(runs_of(started_by({"python", "-uW", "ignore", "-Xdev", "main.py", "-m", "x"})),
              ElementsAre("/venv /app/main.py"));
  EXPECT_THAT(runs_of(started_by({"python3.11", "-um", "a.b"})), ElementsAre("/usr/bin/python3.11 a.b"));
  EXPECT_THAT(runs_of(started_by({"python", "-mpkg", "main.py"})), ElementsAre("/venv pkg"));
  EXPECT_THAT(runs_of(started_by({"tool", "serve"})), ElementsAre("/venv /venv/bin/tool"));
  EXPECT_THAT(runs_of(started_by({"./portable"})), ElementsAre("/usr/bin/python3.11 /app/portable"));
  for (const char* option : {"-c", "-", "--version", "-m", "mounted.py"}) {
    EXPECT_THAT(runs_of(started_by({"python", option, "$main.py"})), IsEmpty()) << option;
  }
  EXPECT_THAT(started_by({"python", "mounted.py"}).gaps,
              ElementsAre(gaps::Gap{
                  .reason = gaps::Reason::missing_script, .file = "mounted.py", .cuts_short = true}));
  EXPECT_THAT(started_by({"python", "-I", "main.py"}).assumptions, ElementsAre(HasSubstr("with -I")));
}

TEST_F(PythonTargets, ASnapshotKeepsTheScript) {
  run_checked({{"/usr/bin/python3", "-m", "venv", "--without-pip", disk / "env"}});
  ASSERT_TRUE(snapshot({.targets = {disk / "env", disk.write("a.py", "")}}, disk / "a.snapshot"));
  const Subject subject = open({.targets = {"@a.snapshot"}});
  EXPECT_THAT(runs_of(subject), ElementsAre("@env @a.py"));
  EXPECT_THAT(subject.variables, IsEmpty());
}

TEST_F(PythonTargets, PlainAssignmentsOfAnActivationScriptAreTheShells) {
  for (const std::string script : {
           "export V=$CONDA_PREFIX/lib:$OLD # comment",
           "export V=\"${CONDA_PREFIX}/a b${OLD:+:$OLD}${NONE:+:$NONE}\"",
           "A='$OLD' B=~/x; V=$A:$B:\\$; export V",
           "export V=${EMPTY:-a}${EMPTY-b}${NONE-${OLD}}${OLD:-c}",
           "export V=a\nunset V",
           "V=a",
           "export V=a\nV=b true",
           "if true; then\n  export W=a\nfi\nexport V=a:\\\nb",
           "f() {\n  return 0\n}\nexport V=a",
       }) {
    const shell::Context activation = activate(script);
    const Command shell{
        {"bash", "-c", script + "\nprintenv V || true"},
        {{"HOME", "/home/u"}, {"OLD", "/old"}, {"EMPTY", ""}, {"CONDA_PREFIX", disk / "conda"}}};
    EXPECT_EQ(value_of(activation.variables, "V"), trim(run_checked(shell))) << script;
    EXPECT_FALSE(has(activation.uncertain, "V")) << script;
  }
}

TEST_F(PythonTargets, WhatOnlyRunningTheScriptWouldTellIsLeftOutAndNamed) {
  std::string doubling = "export OLDPATH=a\n";
  for (int i = 0; i < 1000; ++i) {
    doubling += "OLDPATH=$OLDPATH$OLDPATH\n";
  }
  for (const auto& [script, value] : std::map<std::string, std::string>{
           {"D=$(dirname $(python -c \"print(1)\"))\nexport OLDPATH=$D/lib:$OLDPATH", "/old"},
           {"if probe; then unset OLDPATH; fi", "/old"},
           {"probe && export OLDPATH=/new", "/new:/old"},
           {"probe && unset OLDPATH", "/old"},
           {"probe || export OLDPATH=/new", "/new:/old"},
           {"probe || return\nexport OLDPATH=/new", "/new:/old"},
           {doubling, ""}}) {
    // A program that is not there would fail for certain.
    const shell::Context activation =
        activate("probe() { /bin/ls; }\npython() { /bin/ls; }\nexport OLDPATH=/old\n" + script);
    EXPECT_EQ(value_of(activation.variables, "OLDPATH"), value) << script;
    EXPECT_THAT(activation.uncertain, ElementsAre("OLDPATH")) << script;
  }
}

}  // namespace
}  // namespace elfcheck::test

#include "container/entry_point.hpp"

#include <gmock/gmock.h>

#include "fs/memory.hpp"
#include "support/text.hpp"

namespace elfcheck::test {
namespace {

using testing::ElementsAre;

class EntryPoint : public testing::Test {
 protected:
  EntryPoint() {
    for (const char* program :
         {"/bin/sh", "/bin/env", "/bin/tini", "/bin/python3", "/venv/python3", "/app/server"}) {
      files->add_file(program, "\177ELF");
    }
  }

  container::Start follow(const std::vector<std::string>& command) const {
    return container::follow_command(fs::View(files, "/app"), {command, {{"PATH", "/venv:/bin"}}});
  }

  std::vector<std::string> programs(const std::vector<std::string>& command) const {
    const container::Start start = follow(command);
    std::vector<std::string> paths;
    paths.reserve(start.programs.size());
    for (const container::StartedProgram& program : start.programs) {
      paths.push_back(program.path);
    }
    EXPECT_FALSE(start.failure);
    return paths;
  }

  std::string failure(const std::vector<std::string>& command) const {
    const auto failure = follow(command).failure;
    return failure ? failure->script + "|" + failure->program + "|" +
                         (failure->error ? describe(*failure->error) : "not found on PATH")
                   : "none";
  }

  std::shared_ptr<fs::MemoryFileSystem> files = std::make_shared<fs::MemoryFileSystem>();
};

TEST_F(EntryPoint, TakesTheFirstExecutableOnPathOrAPathFromTheWorkingFolder) {
  files->add_file("/venv/sh", "\177ELF", 0644);
  EXPECT_THAT(programs({"python3", "app.py"}), ElementsAre("/venv/python3"));
  EXPECT_THAT(programs({"sh"}), ElementsAre("/bin/sh"));
  EXPECT_THAT(programs({"./server"}), ElementsAre("/app/server"));
}

TEST_F(EntryPoint, FollowsInterpreterLinesEnvAndInit) {
  files->add_file("/app/main", "#! /bin/env python3 \nprint()");
  files->add_file("/app/split", "#!/bin/env -S python3 -u\n");
  EXPECT_THAT(programs({"tini", "-g", "--", "/app/main"}),
              ElementsAre("/bin/tini", "/bin/env", "/venv/python3"));
  EXPECT_THAT(programs({"/app/split"}), ElementsAre("/bin/env", "/venv/python3"));
  EXPECT_THAT(programs({"env", "LD_LIBRARY_PATH=/x", "/app/server"}), ElementsAre("/bin/env", "/app/server"));
}

TEST_F(EntryPoint, FollowsAShellCommand) {
  EXPECT_THAT(programs({"/bin/sh", "-c", "exec ./server --port $PORT"}),
              ElementsAre("/bin/sh", "/app/server"));
  EXPECT_THAT(programs({"/bin/sh", "-c", "cd / && app/server"}), ElementsAre("/bin/sh", "/app/server"));
  EXPECT_THAT(programs({"/bin/sh", "-c", "echo built in"}), ElementsAre("/bin/sh"));
}

TEST_F(EntryPoint, FollowsAScriptAndWhatItExports) {
  files->add_file("/plain.sh", "#!/bin/sh\necho hello\nexec \"$@\"\n");
  files->add_file("/setting.sh", "#!/bin/sh\nexport LD_LIBRARY_PATH=/x\nexec \"$@\"\n");
  EXPECT_THAT(programs({"/plain.sh", "./server"}), ElementsAre("/bin/sh", "/app/server"));
  EXPECT_EQ(follow({"/setting.sh", "./server"}).programs.back().variables.at("LD_LIBRARY_PATH"), "/x");
}

TEST_F(EntryPoint, DoesNotKnowHowManyWordsBusyboxMakesOfASliceOfTheArguments) {
  files->add_file("/bin/busybox", "\177ELF");
  const std::string script = R"(exec env B="${@:2}" /app/server)";
  EXPECT_THAT(programs({"/bin/busybox", "sh", "-c", script, "sh", "one", "two"}),
              ElementsAre("/bin/busybox", "/bin/env"));
}

TEST_F(EntryPoint, SaysWhatCannotStart) {
  files->add_file("/dos.sh", "#!/bin/sh\r\n");
  files->add_file("/ruby", "#!/bin/env ruby\n");
  files->add_file("/plain", "echo");
  files->add_file("/locked", "\177ELF", 0644);
  files->add_file("/loop", "#!/loop");
  EXPECT_EQ(failure({"node"}), "|node|not found on PATH");
  EXPECT_EQ(failure({"/dos.sh"}), "/dos.sh|/bin/sh\r|No such file or directory");
  EXPECT_EQ(failure({"/ruby"}), "/ruby|ruby|not found on PATH");
  EXPECT_EQ(failure({"/plain"}), "|/plain|Exec format error");
  EXPECT_EQ(failure({"/locked"}), "|/locked|Permission denied");
  EXPECT_EQ(failure({"/loop"}), "/loop|/loop|Too many levels of symbolic links");
}

TEST_F(EntryPoint, AWrapperLeavesAFileWithoutAnInterpreterLineToTheShell) {
  files->add_file("/plain", "echo");
  EXPECT_EQ(failure({"tini", "--", "/plain"}), "none");
}

}  // namespace
}  // namespace elfcheck::test

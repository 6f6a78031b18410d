#include "fs/view.hpp"
#include "target/targets.hpp"

namespace elfcheck::test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Key;
using testing::Not;

const std::string kSite = "/opt/venv/lib/python3.11/site-packages";

TestImage application(
    const std::string& config = R"({"Env": ["PATH=/opt/venv/bin:/app"], "Cmd": ["server"]})") {
  return {.layers = {tar({{"app/server", kElf},
                          {"usr/bin/python3.11", kElf},
                          {"opt/venv/pyvenv.cfg", "home = /usr/bin\nversion = 3.11.2\n"},
                          symlink("opt/venv/bin/python3", "/usr/bin/python3.11"),
                          {kSite + "/pkg/old.so", kElf},
                          {kSite + "/Pkg-1.0.dist-info/METADATA", "Name: Pkg\nVersion: 1.0\n"},
                          {kSite + "/Pkg-1.0.dist-info/RECORD", "pkg/old.so,sha256=x,4\n"}}),
                     tar({{"app/.wh.gone"}, {"app/later", "x"}})},
          .config = config};
}

std::string wheel(const std::string& name, Members files,
                  const std::string& tag = "cp311-cp311-linux_x86_64") {
  files.push_back({name + "-2.0.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: " + tag + "\n"});
  return zip(files);
}

TEST_F(Targets, AnImageGivesItsEntryPointAndEveryPython) {
  disk.write("image.tar", tar(oci_layout({application()})));
  EXPECT_THAT(targets_of({.targets = {"@image.tar"}}),
              ElementsAre("elf /app/server", "python /opt/venv", "python /usr/bin/python3.11"));
  EXPECT_THAT(targets_of({.targets = {"@image.tar"}, .all = true}), Contains("tree /"));
  EXPECT_THAT(targets_of({.targets = {"@image.tar"}, .imports = {"pkg"}}),
              ElementsAre("python /opt/venv/bin/python3"));
  EXPECT_THAT(targets_of({.targets = {"@image.tar", "/app/server"}}), ElementsAre("elf /app/server"));
}

TEST_F(Targets, AnImagesCommandIsRunInTheEnvironmentThatItStarts) {
  disk.write(
      "image.tar",
      tar(oci_layout({application(R"({"Env": ["PATH=/opt/venv/bin"], "Cmd": ["python3", "-m", "pkg"]})")})));
  const std::vector<Target> targets = open({.targets = {"@image.tar"}}).targets;
  ASSERT_EQ(targets.size(), 3U);
  EXPECT_EQ(targets[1].path + " " + targets[1].main_module, "/opt/venv pkg");
  EXPECT_EQ(targets[2].main_module, "");
}

TEST_F(Targets, AnImageHasItsOwnSettingsAndNoneOfTheCallers) {
  disk.write(
      "image.tar",
      tar(docker_layout({application(
          R"({"Env": ["LD_LIBRARY_PATH=lib", "NVIDIA_API_KEY=k"], "WorkingDir": "/app", "Entrypoint": ["./server"]})")})));
  const Subject subject = open({.targets = {"@image.tar"}, .environment = {{"LD_PRELOAD", "x.so"}}});
  EXPECT_EQ(subject.place, Subject::Place::image);
  EXPECT_EQ(subject.working_directory, "/app");
  EXPECT_EQ(subject.variable("LD_LIBRARY_PATH"), "lib");
  EXPECT_THAT(subject.variables, Not(Contains(Key(testing::AnyOf("LD_PRELOAD", "NVIDIA_API_KEY")))));
  EXPECT_EQ(subject.targets.at(0).program_name, "./server");
  EXPECT_EQ(subject.layer_of("/app/later")->layer, 2);
  EXPECT_EQ(subject.layer_of("/app/later")->created_by, "RUN");
}

TEST_F(Targets, TakesSkopeosPrefixesWithATag) {
  TestImage other = application(R"({"WorkingDir": "/other"})");
  other.tag = "other";
  const Members layout = oci_layout({application(), other});
  disk.write("image.tar", tar(layout));
  for (const Member& member : layout) {
    disk.write("layout/" + member.path, member.data);
  }
  for (const char* target : {"oci:@layout:other", "oci-dir:@layout:other", "oci-archive:@image.tar:other"}) {
    EXPECT_EQ(open({.targets = {target}}).working_directory, "/other");
  }
  EXPECT_EQ(open({.targets = {"@layout"}, .tag = "other"}).working_directory, "/other");
  EXPECT_EQ(refusal({.targets = {"docker-archive:@absent.tar"}}), "@absent.tar: No such file or directory");
}

TEST_F(Targets, ALinkInALayoutDoesNotLeadOutOfIt) {
  const Members layout = oci_layout({application()});
  for (const Member& member : layout) {
    if (&member == layout.data()) {
      disk.link("layout/" + member.path, disk.write("outside", member.data));
    } else {
      disk.write("layout/" + member.path, member.data);
    }
  }
  EXPECT_THAT(refusal({.targets = {"@layout"}}), HasSubstr("missing from the archive"));
}

TEST_F(Targets, AnImageAfterAnotherTargetIsRefusedAsSuch) {
  disk.write("image.tar", tar(oci_layout({application()})));
  disk.write("a.so", kElf);
  EXPECT_EQ(refusal({.targets = {"@a.so", "@image.tar"}}),
            "@image.tar: only the first target can be an image or a snapshot");
  EXPECT_THAT(refusal({.targets = {"@image.tar", "@image.tar"}}), HasSubstr("only the first target"));
}

TEST_F(Targets, ARemoteReferenceGetsTheCommandThatSavesIt) {
  EXPECT_THAT(refusal({.targets = {"docker://example.org/app:1"}}),
              HasSubstr("skopeo copy docker://example.org/app:1 oci-archive:"));
  EXPECT_THAT(refusal({.targets = {"docker-daemon:app:1"}}), HasSubstr("docker save app:1 | elfcheck -"));
  EXPECT_THAT(refusal({.targets = {"python:3.12-slim"}}),
              HasSubstr("docker save python:3.12-slim | elfcheck -"));
}

TEST_F(Targets, WheelsAloneAreInstalledTogether) {
  disk.write(
      "a.whl",
      wheel("a", {{"a/x.so", kElf}, {"a-2.0.data/data/lib/liby.so", kElf}, symlink("a/link.so", "x.so")}));
  disk.write("b.whl", wheel("b", {{"b-2.0.data/platlib/b.so", kElf}, {"../../escape", "x"}}));
  const Subject subject = open({.targets = {"@a.whl", "@b.whl"}});
  ASSERT_EQ(subject.targets.size(), 1U);
  EXPECT_THAT(subject.targets[0].distributions, ElementsAre("a", "b"));
  const fs::View view(subject.files, subject.targets[0].path);
  EXPECT_TRUE(view.is_file("b.so") && view.is_file("escape") && view.is_file("../../liby.so"));
  EXPECT_EQ(*view.read("a/link.so"), "x.so");
}

TEST_F(Targets, AWheelReplacesTheReleaseThatAnImageHas) {
  disk.write("image.tar", tar(oci_layout({application()})));
  disk.write("pkg.whl", wheel("pkg", {{"pkg/new.so", kElf}}));
  const Subject subject = open({.targets = {"@image.tar", "@pkg.whl"}});
  const fs::View view(subject.files, kSite);
  EXPECT_TRUE(view.exists("pkg/new.so"));
  EXPECT_FALSE(view.exists("pkg/old.so") || view.exists("Pkg-1.0.dist-info"));
  EXPECT_FALSE(subject.layer_of(kSite + "/pkg/new.so"));
}

TEST_F(Targets, AWheelGoesIntoAnEnvironmentWithoutChangingIt) {
  disk.write("venv/pyvenv.cfg", "version = 3.11.2\n");
  disk.write("elsewhere/python3.11/site-packages/other.py", "");
  disk.link("venv/lib", "../elsewhere");
  disk.write("pkg.whl", wheel("pkg", {{"pkg/new.so", kElf}}));
  const fs::View view(open({.targets = {"@pkg.whl", "@venv"}}).files,
                      disk / "venv/lib/python3.11/site-packages");
  EXPECT_TRUE(view.exists("pkg/new.so") && view.exists("other.py"));
  EXPECT_EQ(::access((disk / "elsewhere/python3.11/site-packages/pkg").c_str(), F_OK), -1);
}

TEST_F(Targets, RefusesAWheelThatNoInstallerWouldTake) {
  disk.write("image.tar", tar(oci_layout({application()})));
  const auto refusal_of = [&](const std::string& bytes) {
    disk.write("x.whl", bytes);
    return refusal({.targets = {"@image.tar", "@x.whl"}});
  };
  EXPECT_THAT(refusal_of(wheel("x", {}, "cp312-cp312-linux_x86_64")),
              HasSubstr("Python 3.11 of /opt/venv cannot install"));
  EXPECT_EQ(refusal_of(wheel("x", {}, "cp311-cp311-win_amd64")),
            "@x.whl: built for cp311-cp311-win_amd64, not for Linux");
  EXPECT_EQ(refusal_of(zip({{"a", "b"}})),
            "@x.whl: a zip archive, but not a wheel: it has no .dist-info/WHEEL");
  std::string bytes = wheel("x", {{"data", std::string(5000, 'd')}});
  EXPECT_THAT(refusal_of(bytes.substr(0, 100)), HasSubstr("@x.whl: damaged zip archive"));
  bytes[bytes.find("PK\7\10") - 8] ^= 1;
  EXPECT_THAT(refusal_of(bytes), HasSubstr("@x.whl: damaged zip archive at data"));
}

}  // namespace
}  // namespace elfcheck::test

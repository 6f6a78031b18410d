// Image metadata and layer merging. Digests would stop nearly every mutation of a real archive at the door,
// so the first byte chooses the stage that the rest is given to.
#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "archive/digest.hpp"
#include "container/entry_point.hpp"
#include "fs/memory.hpp"
#include "fs/path.hpp"
#include "fs/walk.hpp"
#include "image/choose_image.hpp"
#include "image/image.hpp"
#include "support/failure.hpp"
#include "target/wheel.hpp"

namespace {

using namespace elfcheck;
using namespace elfcheck::archive;
using namespace elfcheck::image;
using namespace elfcheck::target;

// Small, so that short inputs reach the limits and the handling of large files.
const ReadOptions kOptions{.limits = {.entries = 2000,
                                      .manifests = 50,
                                      .path_depth = 16,
                                      .expansion_allowance = kMiB,
                                      .expansion_ratio = 10,
                                      .smallest_window = 1024,
                                      .largest_window = 1024}};

void require(bool condition) {
  if (!condition) {
    std::abort();
  }
}

// Whatever was merged, each listed entry is there, is of the listed type and can be read.
void explore(const std::shared_ptr<const MergedTree>& tree) {
  const fs::View view(tree);
  fs::walk(view, "/", {}, [&](const std::string& path, const DirectoryEntry& entry) {
    require(tree->status(path)->type == entry.type && tree->last_change(path).has_value());
    (void)view.read_start(path, 64);
    container::follow_command(view, {{path, "-c", path}, {}, path.substr(1)});
    return true;
  });
  tree->kept_too_little(kOptions.wanted);
}

void read_archive(const std::string& bytes, bool as_stream) {
  const auto file = fs::memory_file(bytes);
  const auto stream = file_stream(file);
  explore(read_image(as_stream ? ImageSource{.stream = stream.get()} : ImageSource{.file = file}, {},
                     kOptions, {})
              .files);
}

// One document a line. `@` in it stands for the digest of the one before, and the last is the top one.
void read_metadata(std::string_view text, const std::string& top) {
  StringMap<std::string> documents;
  std::string digest;
  for (const std::string_view line : split(text, "\n")) {
    documents[top] = replace_all(line, "@", digest);
    Hasher hasher;
    hasher.add(documents[top]);
    digest = hasher.finish();
    documents[blob_path(digest)] = documents[digest] = documents[top];
  }
  const Documents find = [&](const std::string& path) {
    return documents.contains(path) ? std::optional(documents[path]) : std::nullopt;
  };
  std::vector<std::string> assumptions;
  const Selection selection = text.size() % 2 == 0 ? Selection() : Selection{"a", "linux/arm64"};
  choose_image(read_manifests(find, kOptions.limits), selection, assumptions);
}

// One entry a line: a letter for its kind, its path, and a link's target. An empty line ends a layer.
void merge_layers(std::string_view text) {
  const auto tree = std::make_shared<MergedTree>(kOptions.limits);
  Entries layer;
  for (const std::string_view line : split(text, "\n")) {
    if (line.empty()) {
      tree->apply(std::make_shared<const Entries>(std::exchange(layer, {})));
      continue;
    }
    const std::size_t blank = std::min(line.find(' ', 1), line.size());
    const std::string rest(trim(line.substr(blank), " "));
    const auto kind =
        static_cast<EntryKind>(std::min<std::size_t>(std::string_view("fdlh").find(line[0]), 4));
    layer.push_back({fs::normalise("/" + std::string(line.substr(1, blank - 1))),
                     kind,
                     0755,
                     rest,
                     {fs::memory_file(rest)}});
  }
  tree->apply(std::make_shared<const Entries>(std::move(layer)));
  explore(tree);
}

void read_zip(const std::string& bytes) {
  const Control control;
  Reading reading(kOptions, control);
  for (const Entry& entry : read_wheel(*fs::memory_file(bytes), reading).entries) {
    require(fs::is_within(fs::normalise(installed_path(entry.path, {"/prefix", "/prefix/site"})), "/prefix"));
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) {
    return 0;
  }
  const char stage = static_cast<char>(data[0]);
  const std::string rest(data + 1, data + size);
  try {
    if (stage == 'f' || stage == 's') {
      read_archive(rest, stage == 's');
    } else if (stage == 'i' || stage == 'm') {
      read_metadata(rest, stage == 'i' ? "index.json" : "manifest.json");
    } else if (stage == 'w') {
      read_zip(rest);
    } else {
      merge_layers(rest);
    }
  } catch (const Failure& failure) {
    require(*failure.what() != '\0');
  }
  return 0;
}

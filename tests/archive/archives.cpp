#include "archive/archives.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <utility>

#include "archive/digest.hpp"
#include "support/command.hpp"
#include "support/failure.hpp"
#include "support/temp_directory.hpp"

namespace elfcheck::test {
namespace {

using elfcheck::archive::EntryKind;

std::string write_archive(const Members& members, int (*set_format)(::archive*)) {
  std::string bytes;
  ::archive* writer = archive_write_new();
  set_format(writer);
  archive_write_set_bytes_in_last_block(writer, 1);
  const auto append = [](::archive*, void* output, const void* data, std::size_t size) {
    static_cast<std::string*>(output)->append(static_cast<const char*>(data), size);
    return static_cast<la_ssize_t>(size);
  };
  archive_write_open(writer, &bytes, nullptr, append, nullptr);
  for (const Member& member : members) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, member.path.c_str());
    archive_entry_set_mode(entry, member.mode | (member.kind == EntryKind::directory ? AE_IFDIR
                                                 : member.kind == EntryKind::symlink ? AE_IFLNK
                                                                                     : AE_IFREG));
    const std::size_t size = member.kind == EntryKind::file ? member.data.size() : 0;
    archive_entry_set_size(entry, static_cast<la_int64_t>(size));
    if (member.kind == EntryKind::symlink) {
      archive_entry_set_symlink(entry, member.data.c_str());
    } else if (member.kind == EntryKind::hard_link) {
      archive_entry_set_hardlink(entry, member.data.c_str());
    }
    archive_write_header(writer, entry);
    archive_write_data(writer, member.data.data(), size);
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return bytes;
}

std::string hex_of(const std::string& bytes) {
  return digest_of(bytes).substr(std::string_view("sha256:").size());
}

std::string config_of(const TestImage& image) {
  std::vector<std::string> digests;
  std::vector<std::string> history{R"({"created_by": "ENV A=b", "empty_layer": true})"};
  for (const std::string& layer : image.layers) {
    digests.push_back('"' + digest_of(layer) + '"');
    history.push_back(fmt::format(R"({{"created_by": "RUN step {}"}})", digests.size()));
  }
  return fmt::format(
      R"({{"os": "linux", "architecture": "{}", "config": {}, "rootfs": {{"diff_ids": [{}]}}, "history": [{}]}})",
      image.architecture, image.config, join(digests, ","), join(history, ","));
}

}  // namespace

Member folder(std::string path) { return {std::move(path), "", EntryKind::directory}; }
Member symlink(std::string path, std::string target) {
  return {std::move(path), std::move(target), EntryKind::symlink};
}
Member hard_link(std::string path, std::string target) {
  return {std::move(path), std::move(target), EntryKind::hard_link};
}

std::string tar(const Members& members) {
  return write_archive(members, archive_write_set_format_pax_restricted);
}
std::string zip(const Members& members) { return write_archive(members, archive_write_set_format_zip); }

std::string gzip(const std::string& bytes) {
  z_stream state{};
  deflateInit2(&state, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
  std::string name = "layer.tar";
  gz_header header{.name = reinterpret_cast<Bytef*>(name.data())};
  deflateSetHeader(&state, &header);
  std::string packed(deflateBound(&state, bytes.size()), '\0');
  state.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(bytes.data()));
  state.avail_in = bytes.size();
  state.next_out = reinterpret_cast<Bytef*>(packed.data());
  state.avail_out = packed.size();
  deflate(&state, Z_FINISH);
  packed.resize(state.total_out);
  deflateEnd(&state);
  return packed;
}

std::string zstd(const std::string& bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  packed.resize(ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), 1));
  return packed;
}

std::string digest_of(const std::string& bytes) {
  elfcheck::archive::Hasher hasher;
  hasher.add(bytes);
  return hasher.finish();
}

std::string add_blob(Members& layout, const std::string& bytes, const std::string& more) {
  layout.push_back({"blobs/sha256/" + hex_of(bytes), bytes});
  return fmt::format(R"({{"digest": "{}", "size": {}{}}})", digest_of(bytes), bytes.size(),
                     more.empty() ? "" : ", " + more);
}

Members oci_layout(const std::vector<TestImage>& images) {
  Members layout;
  std::vector<std::string> manifests;
  for (const TestImage& image : images) {
    std::vector<std::string> layers;
    layers.reserve(image.layers.size());
    for (const std::string& layer : image.layers) {
      layers.push_back(add_blob(layout, image.compress ? image.compress(layer) : layer));
    }
    const std::string config = add_blob(layout, config_of(image));
    manifests.push_back(
        add_blob(layout, fmt::format(R"({{"config": {}, "layers": [{}]}})", config, join(layers, ",")),
                 fmt::format(R"("annotations": {{"org.opencontainers.image.ref.name": "{}"}}, )"
                             R"("platform": {{"os": "linux", "architecture": "{}"}})",
                             image.tag, image.architecture)));
  }
  layout.push_back({"oci-layout", R"({"imageLayoutVersion": "1.0.0"})"});
  layout.push_back({"index.json", R"({"manifests": [)" + join(manifests, ",") + "]}"});
  return layout;
}

Members docker_layout(const std::vector<TestImage>& images) {
  Members layout;
  std::map<std::string, std::string> stored;
  std::vector<std::string> manifests;
  for (const TestImage& image : images) {
    std::vector<std::string> paths;
    for (const std::string& layer : image.layers) {
      const std::string path = hex_of(std::to_string(layout.size())) + "/layer.tar";
      // Docker stores a layer that it has already written as a link.
      const auto [first, is_new] = stored.try_emplace(layer, path);
      layout.push_back(is_new ? Member{path, image.compress ? image.compress(layer) : layer}
                              : symlink(path, "../" + first->second));
      paths.push_back('"' + path + '"');
    }
    const std::string config = config_of(image);
    layout.push_back({hex_of(config) + ".json", config});
    manifests.push_back(fmt::format(R"({{"Config": "{}.json", "RepoTags": ["{}"], "Layers": [{}]}})",
                                    hex_of(config), image.tag, join(paths, ",")));
  }
  layout.push_back({"manifest.json", "[" + join(manifests, ",") + "]"});
  return layout;
}

TextStream::TextStream(std::string text, std::size_t chunk_size)
    : text_(std::move(text)), chunk_size_(chunk_size) {}

std::string_view TextStream::next() {
  const std::string_view chunk = std::string_view(text_).substr(position_, chunk_size_);
  position_ += chunk.size();
  return chunk;
}

std::string compile_library(const std::string& source, const std::vector<std::string>& options) {
  const TempDirectory directory;
  Command command{
      {"gcc", "-shared", "-fPIC", "-nostdlib", directory.write("a.c", source), "-o", directory / "a.so"}};
  command.arguments.insert(command.arguments.end(), options.begin(), options.end());
  run_checked(command);
  return read_file(directory / "a.so");
}

std::string failure_of(const std::function<void()>& work) {
  try {
    work();
  } catch (const Failure& failure) {
    return failure.what();
  }
  return "no failure";
}

}  // namespace elfcheck::test

#include "image/image.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "archive/decompress.hpp"
#include "archive/failure_context.hpp"
#include "image/bundle.hpp"

namespace elfcheck::image {
namespace {

// Each layer in progress holds the windows of one large file, and this bounds their sum.
constexpr std::size_t kMaxLayersAtOnce = 4;

Bundle open_bundle(const ImageSource& source, archive::Reading& reading) {
  if (source.folder) {
    return Bundle(source.folder);
  }
  reading.begin("reading the image", source.file ? source.file->size() : 0);
  if (!source.file) {
    return {*source.stream, reading};
  }
  const auto start = fs::read_range(*source.file, 0, archive::kSniffSize);
  if (start && archive::is_zip(*start)) {
    return Bundle(archive::read_zip(*source.file, reading), reading.limits());
  }
  return start && archive::is_tar(*start) && archive::compression_of(*start) == archive::Compression::none
             ? Bundle(source.file, reading)
             : Bundle(*archive::file_stream(source.file), reading);
}

std::string name_of_layer(const Manifest& manifest, std::size_t index) {
  return fmt::format("layer {} of {} ({})", index + 1, manifest.layers.size(), manifest.layers[index].digest);
}

struct Blob {
  /// The first layer that uses it.
  std::size_t layer = 0;
  std::uint64_t size = 0;
  std::shared_ptr<const archive::Entries> entries;
  std::exception_ptr failure;
};

// The largest go first, so that none of them is left to run alone at the end.
void read_blobs(std::vector<Blob*> blobs, const Bundle& bundle, const Manifest& manifest,
                archive::Reading& reading) {
  std::ranges::sort(blobs, std::greater(),
                    [](const Blob* blob) { return std::pair(blob->size, blob->layer); });
  std::atomic<std::size_t> next = 0;
  reading.control().for_each(std::min(blobs.size(), kMaxLayersAtOnce), [&](std::size_t /*worker*/) {
    for (std::size_t index = next++; index < blobs.size(); index = next++) {
      Blob& blob = *blobs[index];
      try {
        blob.entries = archive::naming(name_of_layer(manifest, blob.layer), [&] {
          return bundle.entries_of(manifest.layers[blob.layer], reading);
        });
      } catch (const Failure&) {
        blob.failure = std::current_exception();
        next = blobs.size();
      }
    }
  });
  // All before a failed one were started, so the first failure does not depend on the number of threads.
  for (const Blob* blob : blobs) {
    if (blob->failure) {
      std::rethrow_exception(blob->failure);
    }
  }
}

std::shared_ptr<const MergedTree> merge_layers(const Bundle& bundle, const Manifest& manifest,
                                               archive::Reading& reading) {
  if (manifest.layers.size() > reading.limits().layers) {
    throw Failure(fmt::format("more layers than the limit of {}", reading.limits().layers));
  }
  std::map<std::string, Blob> blobs;
  std::vector<Blob*> distinct;
  std::uint64_t total = 0;
  for (std::size_t index = 0; index < manifest.layers.size(); ++index) {
    const LayerReference& layer = manifest.layers[index];
    const std::uint64_t size =
        archive::naming(name_of_layer(manifest, index), [&] { return bundle.stored_size(layer); });
    if (const auto [blob, added] = blobs.try_emplace(layer.digest, Blob{index, size}); added) {
      distinct.push_back(&blob->second);
      total += size;
    }
  }
  reading.begin("reading layers", total);
  read_blobs(std::move(distinct), bundle, manifest, reading);

  auto tree = std::make_shared<MergedTree>(reading.limits());
  for (std::size_t index = 0; index < manifest.layers.size(); ++index) {
    const Blob& blob = blobs.at(manifest.layers[index].digest);
    archive::naming(name_of_layer(manifest, index), [&] {
      for (std::size_t repeated = blob.layer == index ? 0 : blob.entries->size(); repeated != 0; --repeated) {
        reading.count_entry(0);
      }
      reading.control().checkpoint();
      tree->apply(blob.entries);
    });
  }
  return tree;
}

Image read_once(const ImageSource& source, const Selection& selection, const archive::ReadOptions& options,
                const Control& control) {
  archive::Reading reading(options, control);
  const Bundle bundle = open_bundle(source, reading);
  Image image{.files = bundle.as_plain_files()};
  if (image.files) {
    if (!selection.tag.empty() || !selection.platform.empty()) {
      throw Failure("a root filesystem, which has no tags or platforms to choose from");
    }
    return image;
  }
  const Documents documents = [&](const std::string& path) { return bundle.document(path, options.limits); };
  image.manifest = choose_image(read_manifests(documents, options.limits), selection, image.assumptions);
  image.files = merge_layers(bundle, *image.manifest, reading);
  return image;
}

}  // namespace

Image read_image(const ImageSource& source, const Selection& selection, const archive::ReadOptions& options,
                 const Control& control, const FindLacking& find_lacking) {
  // A file that is read again may name yet another.
  constexpr int kMaxReadings = 4;
  archive::ReadOptions again = options;
  for (int reading = 1;; ++reading) {
    Image image = read_once(source, selection, again, control);
    if (source.stream != nullptr || reading == kMaxReadings) {
      return image;
    }
    const std::size_t before = again.whole_paths.size();
    again.whole_paths.merge(image.files->kept_too_little(options.wanted));
    for (const std::string& path : find_lacking ? find_lacking(image) : std::vector<std::string>()) {
      again.whole_paths.insert(image.files->path_in_layer(path));
    }
    if (again.whole_paths.size() == before) {
      return image;
    }
  }
}

}  // namespace elfcheck::image

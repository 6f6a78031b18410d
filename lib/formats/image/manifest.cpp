#include "image/manifest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "archive/digest.hpp"
#include "archive/failure_context.hpp"
#include "fs/path.hpp"
#include "support/text.hpp"

namespace elfcheck::image {
namespace {

using Json = nlohmann::json;

// The parser works without recursion, but copying or printing its result does not.
void require_shallow(std::string_view text, std::size_t limit) {
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (in_string) {
      in_string = text[i] != '"';
      i += text[i] == '\\' ? 1 : 0;
    } else if (text[i] == '"') {
      in_string = true;
    } else if ((text[i] == '[' || text[i] == '{') && ++depth > limit) {
      throw Failure(fmt::format("JSON nested deeper than the limit of {}", limit));
    } else if ((text[i] == ']' || text[i] == '}') && depth != 0) {
      --depth;
    }
  }
}

Json parse(const std::string& text, const archive::Limits& limits) {
  require_shallow(text, limits.json_depth);
  try {
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    throw Failure(fmt::format("bad JSON at byte {}", error.byte));
  } catch (const Json::exception&) {
    throw Failure("bad JSON: a number is out of range");
  }
}

/// Null if it is absent. Go writes null for an empty list or map, so that counts as absent too.
const Json* member(const Json* object, const char* key, Json::value_t type) {
  if (object == nullptr) {
    return nullptr;
  }
  if (!object->is_object()) {
    throw Failure(
        fmt::format("bad JSON: expected an object with \"{}\", found {}", key, object->type_name()));
  }
  const auto found = object->find(key);
  if (found == object->end() || found->is_null()) {
    return nullptr;
  }
  if (found->type() != type) {
    throw Failure(fmt::format("bad JSON: \"{}\" is of type {}, not {}", key, found->type_name(),
                              Json(type).type_name()));
  }
  return &*found;
}

const Json* object_at(const Json* object, const char* key) {
  return member(object, key, Json::value_t::object);
}

std::string text_at(const Json* object, const char* key) {
  const Json* text = member(object, key, Json::value_t::string);
  return text == nullptr ? std::string() : text->get<std::string>();
}

std::span<const Json> list_at(const Json* object, const char* key) {
  const Json* list = member(object, key, Json::value_t::array);
  return list == nullptr ? std::span<const Json>() : list->get_ref<const Json::array_t&>();
}

std::vector<std::string> texts_at(const Json* object, const char* key) {
  std::vector<std::string> texts;
  for (const Json& item : list_at(object, key)) {
    if (!item.is_string()) {
      throw Failure(fmt::format("bad JSON: \"{}\" holds a value of type {}", key, item.type_name()));
    }
    texts.push_back(item.get<std::string>());
  }
  return texts;
}

std::string checked_digest(std::string digest) {
  if (!archive::is_digest(digest)) {
    throw Failure("\"" + digest.substr(0, 140) + "\" is not a SHA-256 or SHA-512 digest");
  }
  return digest;
}

Platform platform_of(const Json* object) {
  return {text_at(object, "os"), text_at(object, "architecture"), text_at(object, "variant")};
}

ImageSettings settings_of(const Json* config) {
  ImageSettings settings{.working_directory = text_at(config, "WorkingDir"),
                         .entry_point = texts_at(config, "Entrypoint"),
                         .command = texts_at(config, "Cmd"),
                         .user = text_at(config, "User")};
  for (const std::string& assignment : texts_at(config, "Env")) {
    if (const std::size_t equals = assignment.find('='); equals != std::string::npos) {
      settings.variables[assignment.substr(0, equals)] = assignment.substr(equals + 1);
    }
  }
  return settings;
}

std::vector<std::string> build_steps_of(const Json& config) {
  std::vector<std::string> steps;
  for (const Json& step : list_at(&config, "history")) {
    const Json* empty = member(&step, "empty_layer", Json::value_t::boolean);
    if (empty == nullptr || !empty->get<bool>()) {
      steps.push_back(text_at(&step, "created_by"));
    }
  }
  return steps;
}

/// Docker names a configuration HEX.json or blobs/sha256/HEX, and some tools sha256:HEX.
std::string digest_in_config_name(const std::string& path) {
  const std::string name(fs::name_of(path));
  for (std::string digest :
       {archive::digest_of_blob_path(path).value_or(""), name, "sha256:" + name.substr(0, name.find('.'))}) {
    if (archive::is_digest(digest)) {
      return digest;
    }
  }
  return {};
}

bool is_artifact(const Json& descriptor) {
  return !text_at(object_at(&descriptor, "annotations"), "vnd.docker.reference.type").empty() ||
         text_at(object_at(&descriptor, "platform"), "os") == "unknown";
}

bool is_image_config(const std::string& media_type) {
  return media_type.empty() || contains(media_type, "image.config") ||
         contains(media_type, "container.image");
}

class ManifestReader {
 public:
  ManifestReader(const Documents& documents, const archive::Limits& limits)
      : documents_(documents), limits_(limits) {}

  std::vector<Manifest> read() {
    // Docker's own list comes first: some of its releases write an index that is empty.
    archive::naming("manifest.json", [&] {
      if (const auto list = load("manifest.json", "")) {
        read_docker_list(*list);
      }
    });
    archive::naming("index.json", [&] {
      if (const auto index = load("index.json", "")) {
        read_index(*index, {}, 1);
      }
    });
    return std::move(images_);
  }

 private:
  /// Nothing if it is not there. An empty `digest` is not checked.
  std::optional<Json> load(const std::string& path, const std::string& digest,
                           std::string* actual = nullptr) {
    const std::optional<std::string> text = documents_(path);
    if (!text) {
      return std::nullopt;
    }
    // One large document may be listed many times.
    loaded_ += text->size();
    if (loaded_ > 8 * limits_.json_size) {
      throw Failure(fmt::format("more JSON than the limit of {} MiB", 8 * limits_.json_size / archive::kMiB));
    }
    archive::Hasher hasher(digest);
    hasher.add(*text);
    const std::string found = hasher.finish();
    archive::require_digest(digest.empty() ? found : digest, found);
    if (actual != nullptr) {
      *actual = found;
    }
    return parse(*text, limits_);
  }

  void count_manifest() {
    if (++manifests_ > limits_.manifests) {
      throw Failure(fmt::format("more manifests than the limit of {}", limits_.manifests));
    }
  }

  void read_docker_list(const Json& list) {
    if (!list.is_array()) {
      throw Failure("bad JSON: expected a list of images");
    }
    for (const Json& item : list) {
      count_manifest();
      Manifest image{.tags = texts_at(&item, "RepoTags")};
      for (std::string& path : texts_at(&item, "Layers")) {
        const std::optional<std::string> digest = archive::digest_of_blob_path(path);
        image.layers.push_back({std::move(path), digest.value_or(""), !digest});
      }
      const std::string config = text_at(&item, "Config");
      if (config.empty()) {
        throw Failure("an image has no \"Config\"");
      }
      read_config(config, digest_in_config_name(config), image);
      add(std::move(image));
    }
  }

  void read_index(const Json& index, const std::vector<std::string>& outer_tags, std::size_t depth) {
    if (depth > limits_.index_depth) {
      throw Failure(fmt::format("indexes nested deeper than the limit of {}", limits_.index_depth));
    }
    for (const Json& descriptor : list_at(&index, "manifests")) {
      count_manifest();
      if (is_artifact(descriptor)) {
        continue;
      }
      Manifest image{.tags = outer_tags, .platform = platform_of(object_at(&descriptor, "platform"))};
      const Json* annotations = object_at(&descriptor, "annotations");
      std::string tag = text_at(annotations, "io.containerd.image.name");
      tag = tag.empty() ? text_at(annotations, "org.opencontainers.image.ref.name") : tag;
      if (!tag.empty() && outer_tags.empty()) {
        constexpr std::size_t kMaxTagSize = 1024;
        image.tags.push_back(tag.substr(0, kMaxTagSize));
      }
      const std::string digest = checked_digest(text_at(&descriptor, "digest"));
      archive::naming("manifest " + digest, [&] {
        const auto document = load(archive::blob_path(digest), digest);
        if (!document) {
          image.absence = "manifest " + digest + ": missing from the archive";
          add(std::move(image));
        } else if (document->contains("manifests")) {
          read_index(*document, image.tags, depth + 1);
        } else {
          read_oci_manifest(*document, std::move(image));
        }
      });
    }
  }

  void read_oci_manifest(const Json& manifest, Manifest image) {
    const Json* config = object_at(&manifest, "config");
    if (config == nullptr) {
      throw Failure("it has no \"config\"");
    }
    if (!is_image_config(text_at(config, "mediaType"))) {
      return;
    }
    for (const Json& layer : list_at(&manifest, "layers")) {
      const std::string media_type = text_at(&layer, "mediaType");
      if (media_type.ends_with("json")) {
        return;  // Signatures and attestations pose as images.
      }
      const std::string digest = checked_digest(text_at(&layer, "digest"));
      if (contains(media_type, "encrypted")) {
        image.absence = "layer " + digest + ": encrypted; decrypt it with `skopeo copy --decryption-key`";
      }
      image.layers.push_back({archive::blob_path(digest), digest});
    }
    const std::string digest = checked_digest(text_at(config, "digest"));
    if (!merge_with_known(digest, image)) {
      read_config(archive::blob_path(digest), digest, image);
      add(std::move(image));
    }
  }

  void read_config(const std::string& path, const std::string& digest, Manifest& image) {
    const std::string name = "configuration " + (digest.empty() ? path : digest);
    archive::naming(name, [&] {
      const auto config = load(path, digest, &image.config_digest);
      if (!config) {
        image.absence = name + ": missing from the archive";
        return;
      }
      if (image.platform.architecture.empty()) {
        image.platform = platform_of(&*config);
      }
      image.settings = settings_of(object_at(&*config, "config"));
      const std::vector<std::string> unpacked = texts_at(object_at(&*config, "rootfs"), "diff_ids");
      if (unpacked.size() != image.layers.size()) {
        throw Failure(
            fmt::format("it lists {} layers, and the manifest {}", unpacked.size(), image.layers.size()));
      }
      // A history that does not match the layers would blame the wrong step.
      const std::vector<std::string> steps = build_steps_of(*config);
      for (std::size_t i = 0; i < image.layers.size(); ++i) {
        LayerReference& layer = image.layers[i];
        layer.digest = layer.digest_of_unpacked ? checked_digest(unpacked[i]) : layer.digest;
        layer.created_by = steps.size() == image.layers.size() ? steps[i] : "";
      }
    });
  }

  bool merge_with_known(const std::string& config_digest, const Manifest& image) {
    const auto known = std::ranges::find(images_, config_digest, &Manifest::config_digest);
    if (config_digest.empty() || known == images_.end()) {
      return false;
    }
    known->tags.insert(known->tags.end(), image.tags.begin(), image.tags.end());
    return true;
  }

  void add(Manifest image) {
    if (!merge_with_known(image.config_digest, image) && image.platform.os != "unknown") {
      images_.push_back(std::move(image));
    }
  }

  const Documents& documents_;
  const archive::Limits& limits_;
  std::vector<Manifest> images_;
  std::size_t manifests_ = 0;
  std::uint64_t loaded_ = 0;
};

}  // namespace

std::vector<Manifest> read_manifests(const Documents& documents, const archive::Limits& limits) {
  return ManifestReader(documents, limits).read();
}

}  // namespace elfcheck::image

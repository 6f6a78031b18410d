#include "image/choose_image.hpp"

#include <algorithm>
#include <set>

#include "support/failure.hpp"
#include "support/text.hpp"

namespace elfcheck::image {
namespace {

#if defined(__aarch64__)
constexpr std::string_view kOwnPlatform = "linux/arm64";
#elif defined(__powerpc64__)
constexpr std::string_view kOwnPlatform = "linux/ppc64le";
#elif defined(__s390x__)
constexpr std::string_view kOwnPlatform = "linux/s390x";
#else
constexpr std::string_view kOwnPlatform = "linux/amd64";
#endif

std::string name_of(const Platform& platform) {
  return platform.os + "/" + platform.architecture + (platform.variant.empty() ? "" : "/" + platform.variant);
}

Platform parse_platform(std::string_view text) {
  std::vector<std::string_view> parts = split(text, "/");
  if (parts.size() == 1) {
    parts.insert(parts.begin(), "linux");
  }
  if (parts.size() > 3 || has(parts, "")) {
    throw Failure("--platform " + std::string(text) + ": expected OS/ARCH[/VARIANT], such as linux/arm64");
  }
  const std::string_view architecture = parts[1] == "x86_64"    ? "amd64"
                                        : parts[1] == "aarch64" ? "arm64"
                                                                : parts[1];
  return {std::string(parts[0]), std::string(architecture), std::string(parts.size() == 3 ? parts[2] : "")};
}

/// The variant that goes without saying is spelled out.
std::string variant_of(const Platform& platform) {
  if (!platform.variant.empty()) {
    return platform.variant;
  }
  return platform.architecture == "arm64" ? "v8" : platform.architecture == "arm" ? "v7" : "v1";
}

std::string_view short_tag(std::string_view tag) {
  for (const std::string_view prefix : {"docker.io/", "library/", "localhost/"}) {
    tag.remove_prefix(tag.starts_with(prefix) ? prefix.size() : 0);
  }
  return tag;
}

/// A tag, or for an image without one the start of its identity, which --tag also takes.
std::set<std::string> labels_of(const Manifest& image) {
  constexpr std::size_t kShortDigestSize = std::string_view("sha256:").size() + 12;
  std::set<std::string> labels;
  for (const std::string& tag : image.tags) {
    labels.emplace(short_tag(tag));
  }
  if (labels.empty() && !image.config_digest.empty()) {
    labels.insert(image.config_digest.substr(0, kShortDigestSize));
  }
  return labels;
}

std::string listing(const std::set<std::string>& names) {
  constexpr std::size_t kMostShown = 20;
  std::vector<std::string> shown(names.begin(), names.end());
  if (shown.size() > kMostShown) {
    shown.resize(kMostShown);
    shown.emplace_back("...");
  }
  return join(shown, ", ");
}

std::set<std::string> all_labels(const std::vector<Manifest>& images) {
  std::set<std::string> labels;
  for (const Manifest& image : images) {
    labels.merge(labels_of(image));
  }
  return labels;
}

std::set<std::string> all_platforms(const std::vector<Manifest>& images) {
  std::set<std::string> platforms;
  for (const Manifest& image : images) {
    if (!image.platform.architecture.empty()) {
      platforms.insert(name_of(image.platform));
    }
  }
  return platforms;
}

/// Drops the images that do not fit, unless that would be all of them.
bool narrow(std::vector<Manifest>& images, const std::function<bool(const Manifest&)>& fits) {
  if (std::ranges::none_of(images, fits)) {
    return false;
  }
  std::erase_if(images, [&](const Manifest& image) { return !fits(image); });
  return true;
}

bool narrow_to_tag(std::vector<Manifest>& images, const std::string& tag) {
  const auto labelled = [&](const std::string& label) {
    return narrow(images, [&](const Manifest& image) { return labels_of(image).contains(label); });
  };
  const std::string wanted(short_tag(tag));
  return labelled(wanted) || labelled(wanted + ":latest") || narrow(images, [&](const Manifest& image) {
           return image.config_digest == tag || std::ranges::any_of(image.tags, [&](const std::string& own) {
                    return own.ends_with(":" + tag);
                  });
         });
}

bool narrow_to_platform(std::vector<Manifest>& images, const Platform& wanted) {
  const auto same_machine = [&](const Manifest& image) {
    return image.platform.os == wanted.os && image.platform.architecture == wanted.architecture;
  };
  return narrow(images,
                [&](const Manifest& image) {
                  return same_machine(image) && variant_of(image.platform) == variant_of(wanted);
                }) ||
         (wanted.variant.empty() && narrow(images, same_machine));
}

/// Whether they are the platforms of one image, and not several images.
bool share_a_tag(const std::vector<Manifest>& images) {
  if (std::ranges::all_of(images, [](const Manifest& image) { return image.tags.empty(); })) {
    return true;
  }
  std::map<std::string, std::size_t> counts;
  for (const Manifest& image : images) {
    for (const std::string& label : labels_of(image)) {
      if (++counts[label] == images.size()) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

Manifest choose_image(std::vector<Manifest> images, const Selection& selection,
                      std::vector<std::string>& assumptions) {
  if (images.empty()) {
    throw Failure("the archive lists no image");
  }
  if (!selection.tag.empty() && !narrow_to_tag(images, selection.tag)) {
    throw Failure("no image is tagged " + selection.tag + "; it holds " + listing(all_labels(images)));
  }
  const bool one_image = share_a_tag(images);
  const std::set<std::string> platforms = all_platforms(images);
  if (!selection.platform.empty()) {
    if (!narrow_to_platform(images, parse_platform(selection.platform)) && !platforms.empty()) {
      throw Failure("no image is for " + selection.platform + "; it holds " + listing(platforms));
    }
  } else if (one_image) {
    narrow(images, [](const Manifest& image) { return image.absence.empty(); });
    narrow_to_platform(images, parse_platform(kOwnPlatform));
  }
  if (images.size() > 1) {
    throw Failure(one_image && all_platforms(images).size() > 1
                      ? "choose a platform with --platform: " + listing(all_platforms(images))
                      : "choose an image with --tag: " + listing(all_labels(images)));
  }

  Manifest& image = images.front();
  if (!image.absence.empty()) {
    throw Failure(image.absence);
  }
  if (!image.platform.os.empty() && image.platform.os != "linux") {
    throw Failure("an image for " + name_of(image.platform) + ", not for Linux");
  }
  if (selection.platform.empty() && platforms.size() > 1) {
    assumptions.push_back("The image for " + name_of(image.platform) + " was checked, of " +
                          listing(platforms) + ". --platform chooses another.");
  }
  return std::move(image);
}

}  // namespace elfcheck::image

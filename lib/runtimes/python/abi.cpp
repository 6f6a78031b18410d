#include "python/abi.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>

#include "elf/reader.hpp"
#include "fs/path.hpp"
#include "fs/walk.hpp"
#include "support/failure.hpp"

namespace elfcheck::python {
namespace {

constexpr std::string_view kPython = "python";
constexpr std::string_view kFlagLetters = "tdmu";

struct Processor {
  std::uint16_t number;
  std::uint8_t elf_class;
  std::uint8_t byte_order;
  std::string_view in_uname;
  std::string_view in_triplet;
  /// What follows "gnu" or "musl" in the triplet.
  std::string_view convention;
};

constexpr auto kProcessors = std::to_array<Processor>({
    {EM_X86_64, ELFCLASS64, ELFDATA2LSB, "x86_64", "x86_64", ""},
    {EM_AARCH64, ELFCLASS64, ELFDATA2LSB, "aarch64", "aarch64", ""},
    {EM_386, ELFCLASS32, ELFDATA2LSB, "i686", "i386", ""},
    {EM_ARM, ELFCLASS32, ELFDATA2LSB, "armv7l", "arm", "eabihf"},
    {EM_PPC64, ELFCLASS64, ELFDATA2LSB, "ppc64le", "powerpc64le", ""},
    {EM_PPC64, ELFCLASS64, ELFDATA2MSB, "ppc64", "powerpc64", ""},
    {EM_S390, ELFCLASS64, ELFDATA2MSB, "s390x", "s390x", ""},
    {EM_RISCV, ELFCLASS64, ELFDATA2LSB, "riscv64", "riscv64", ""},
});

struct Platform {
  const Processor* processor = nullptr;
  bool is_musl = false;

  std::string triplet(bool musl) const {
    return fmt::format("{}-linux-{}{}", processor->in_triplet, musl ? "musl" : "gnu", processor->convention);
  }
};

/// The parts of ".cpython-313t-x86_64-linux-gnu.so".
struct Tag {
  std::string release;
  std::string flags;
  std::string triplet;

  bool operator==(const Tag&) const = default;
  std::string suffix() const {
    return fmt::format(".cpython-{}{}{}{}.so", release, flags, triplet.empty() ? "" : "-", triplet);
  }
  bool is_for(const Processor& processor) const {
    return triplet.starts_with(std::string(processor.in_triplet) + "-");
  }
};

void add_tag(std::string_view file_name, const std::string& release, std::vector<Tag>& tags) {
  constexpr std::string_view kStart = ".cpython-";
  // No real environment has more, and each costs a look at every import.
  constexpr std::size_t kMaxTags = 64;
  std::string_view text = file_name.substr(std::min(file_name.find('.'), file_name.size()));
  if (!text.starts_with(kStart) || !text.ends_with(".so") || std::ranges::count(text, '.') != 2) {
    return;
  }
  text = text.substr(kStart.size(), text.size() - kStart.size() - 3);
  const std::string_view version = text.substr(0, text.find('-'));
  Tag tag{.release = Release(version).text()};
  tag.flags = version.substr(tag.release.size());
  tag.triplet = text.substr(std::min(version.size() + 1, text.size()));
  if (!tag.release.empty() && (release.empty() || tag.release == release) && tags.size() < kMaxTags &&
      (tag.triplet.empty() || contains(tag.triplet, "linux"))) {
    add_once(tags, std::move(tag));
  }
}

Platform platform_of(const fs::View& view, const std::string& program) {
  const auto file = view.open(program);
  const auto object = file ? elf::read_in_place(**file, {}) : nullptr;
  if (object == nullptr || !object->is_readable()) {
    return {};
  }
  const auto found = std::ranges::find_if(kProcessors, [&](const Processor& each) {
    return object->header.same_machine(
        {.elf_class = each.elf_class, .byte_order = each.byte_order, .machine = each.number});
  });
  return {found == kProcessors.end() ? nullptr : &*found,
          contains(object->interpreter.value_or(""), "ld-musl-")};
}

Platform find_platform(const fs::View& view, const Environment& environment) {
  for (const std::string& program :
       {environment.interpreter, std::string("/bin/sh"), std::string("/usr/bin/env")}) {
    if (const Platform platform = if_recorded([&] { return platform_of(view, program); }, Platform());
        platform.processor != nullptr) {
      return platform;
    }
  }
  return {};
}

/// The standard library's own modules have the interpreter's tag. Debian keeps those of several
/// processors, and of the debug build, in one folder.
std::vector<Tag> standard_tags(const fs::View& view, const std::string& release,
                               const Environment& environment) {
  if (environment.standard_folders.empty() || environment.interpreter.empty()) {
    return {};
  }
  std::vector<Tag> tags;
  as_far_as_recorded([&] {
    if (const auto entries = view.list(environment.standard_folders.back())) {
      for (const DirectoryEntry& entry : *entries) {
        add_tag(entry.name, release, tags);
      }
    }
  });
  return tags;
}

std::vector<Tag> installed_tags(const fs::View& view, const std::string& release,
                                const Environment& environment) {
  std::vector<Tag> tags;
  const auto visit = [&](const std::string& /*path*/, const DirectoryEntry& entry) {
    add_tag(entry.name, release, tags);
    return entry.name != "__pycache__" && entry.name != "include" && !entry.name.ends_with("-info");
  };
  as_far_as_recorded([&] {
    for (const std::string& site : environment.site_folders) {
      if (has(environment.added_folders, site)) {
        continue;
      }
      fs::walk(view, site, Control(), visit);
      // An installer may link to packages in its cache.
      for (const std::string& path : view.glob(site, "*")) {
        if (view.read_link(path) && view.is_directory(path) &&
            visit(path, {std::string(fs::name_of(path))})) {
          fs::walk(view, path, Control(), visit);
        }
      }
    }
  });
  return tags;
}

/// Leaves the tags that pass, unless none does.
template <typename Test>
void prefer(std::vector<Tag>& tags, const Test& passes) {
  if (std::ranges::any_of(tags, passes)) {
    std::erase_if(tags, [&](const Tag& tag) { return !passes(tag); });
  }
}

std::vector<Tag> expected_tags(const Environment& environment, const std::string& release,
                               Platform platform) {
  if (release.empty() || platform.processor == nullptr || environment.python[0] < 3) {
    return {};
  }
  const bool lacks_m = environment.python < Release("3.8") && !contains(environment.abi_flags, "m");
  const std::string flags = environment.abi_flags + (lacks_m ? "m" : "");
  std::vector<Tag> tags{{release, flags, platform.triplet(platform.is_musl)}};
  // Earlier releases called musl "gnu", unless their distribution patched them.
  if (platform.is_musl && environment.python < Release("3.11")) {
    tags.push_back({release, flags, platform.triplet(false)});
  }
  return tags;
}

std::vector<Tag> find_tags(const fs::View& view, Environment& environment, Platform platform) {
  const std::string release =
      environment.python ? fmt::format("{}{}", environment.python[0], environment.python[1]) : "";
  const auto is_native = [&](const Tag& tag) {
    return platform.processor != nullptr && tag.is_for(*platform.processor);
  };
  const auto has_libc = [&](const Tag& tag) { return contains(tag.triplet, "musl") == platform.is_musl; };
  std::vector<Tag> expected = expected_tags(environment, release, platform);
  std::vector<Tag> tags = standard_tags(view, release, environment);
  if (!tags.empty()) {
    prefer(tags, is_native);
    prefer(tags, has_libc);
    prefer(tags, [&](const Tag& tag) { return tag.flags == environment.abi_flags; });
    prefer(tags,
           [&](const Tag& tag) { return contains(tag.flags, "d") == contains(environment.abi_flags, "d"); });
    return {tags.front()};
  }
  if (!environment.interpreter.empty() && !expected.empty()) {
    return expected;
  }
  // With no interpreter to say otherwise, the packages are taken to be for the Python that will run them.
  tags = installed_tags(view, release, environment);
  prefer(tags, is_native);
  prefer(tags, has_libc);
  if (std::ranges::all_of(tags, is_native)) {
    std::ranges::for_each(expected, [&](const Tag& tag) { add_once(tags, tag); });
  }
  return tags;
}

std::vector<std::string> suffixes_for(const std::vector<Tag>& tags, const Environment& environment) {
  std::vector<std::string> suffixes;
  for (const Tag& tag : tags) {
    add_once(suffixes, tag.suffix());
    // Since 3.8 a debug build has the ABI of the ordinary one.
    if (contains(tag.flags, "d") && environment.python >= Release("3.8")) {
      add_once(suffixes, Tag{tag.release, replace_all(tag.flags, "d", ""), tag.triplet}.suffix());
    }
  }
  const auto add_stable = [&](const std::string& abi, bool with_triplet) {
    if (with_triplet && !environment.triplet.empty()) {
      suffixes.push_back(fmt::format(".{}-{}.so", abi, environment.triplet));
    }
    suffixes.push_back("." + abi + ".so");
  };
  const bool has_abi3t = environment.python >= Release("3.15");
  if (environment.python[0] == 2) {
    // Debian's own modules.
    if (!environment.triplet.empty()) {
      suffixes.push_back("." + environment.triplet + ".so");
    }
  } else if (!has_abi3t || !contains(environment.abi_flags, "t")) {
    add_stable("abi3", has_abi3t);
  }
  if (has_abi3t || !environment.python) {
    add_stable("abi3t", has_abi3t);
  }
  suffixes.emplace_back(".so");
  return suffixes;
}

}  // namespace

Release release_in_name(std::string_view path) {
  const std::string_view name = fs::name_of(path);
  const Release release = name.starts_with(kPython) ? Release(name.substr(kPython.size())) : Release();
  return release.size() >= 2 ? release.first(2) : Release();
}

std::string abi_flags_in_name(std::string_view path) {
  const Release release = release_in_name(path);
  const std::string_view rest =
      release ? fs::name_of(path).substr(kPython.size() + release.text().size()) : "";
  return std::string(rest.find_first_not_of(kFlagLetters) == std::string_view::npos ? rest : "");
}

Release release_in_suffixes(const std::vector<std::string>& suffixes) {
  std::vector<Tag> tags;
  std::ranges::for_each(suffixes, [&](const std::string& suffix) { add_tag(suffix, "", tags); });
  if (tags.empty() || std::ranges::count(tags, tags[0].release, &Tag::release) != std::ssize(tags)) {
    return {};
  }
  return Release(tags[0].release.substr(0, 1) + "." + tags[0].release.substr(1));
}

void identify_abi(const fs::View& view, Environment& environment) {
  const Platform platform = find_platform(view, environment);
  if (platform.processor != nullptr) {
    environment.machine = platform.processor->in_uname;
    environment.is_musl = platform.is_musl;
    environment.triplet = platform.triplet(platform.is_musl);
  }
  const std::vector<Tag> tags = find_tags(view, environment, platform);
  if (!tags.empty()) {
    const Tag& tag = tags.front();
    environment.abi_flags = tag.flags;
    const auto processor =
        std::ranges::find_if(kProcessors, [&](const Processor& each) { return tag.is_for(each); });
    if (processor != kProcessors.end()) {
      environment.machine = processor->in_uname;
      environment.is_musl =
          contains(tag.triplet, "musl") || (platform.is_musl && &*processor == platform.processor);
      environment.triplet = tag.triplet;
    }
  }
  environment.extension_suffixes = suffixes_for(tags, environment);
}

}  // namespace elfcheck::python

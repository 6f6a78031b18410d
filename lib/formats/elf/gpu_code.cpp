// NVIDIA does not document the layout. It is what nvcc writes and cuobjdump reads, in CUDA 10 to 13.
#include "elf/gpu_code.hpp"

#include <elf.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>
#include <sstream>

#include "elf/reader.hpp"
#include "elf/sections.hpp"
#include "support/text.hpp"

namespace elfcheck::elf {
namespace {

// The magic number, version 1, and the size of a container's header.
constexpr std::string_view kContainerStart("\x50\xED\x55\xBA\x01\x00\x10\x00", 8);
constexpr std::size_t kContainerHeader = 16;
// As much of an entry's header as is read. No entry is shorter.
constexpr std::size_t kEntryHeader = 48;
constexpr std::uint64_t kPtx = 1;
constexpr std::uint64_t kCubin = 2;
constexpr std::uint64_t kForOneGpu = 0x100000;
constexpr std::uint64_t kForOneFamily = 0x200000;
// The largest real library has some 30,000 entries, of 20 kinds.
constexpr std::size_t kMaxHeaders = 1'000'000;
constexpr std::size_t kMaxKinds = 1000;
// Real cubins without a kernel have 872 to 1,904 bytes, and one with an empty kernel has 2,856.
constexpr std::uint64_t kMaxStubSize = 2048;
constexpr std::string_view kGpuCodeTable = ".nv_fatbin";

using HeaderBytes = std::array<char, kEntryHeader>;

std::uint64_t number_at(std::string_view bytes, std::size_t offset, std::size_t size) {
  std::uint64_t number = 0;
  for (std::size_t i = size; i-- > 0;) {
    number = number << 8U | static_cast<unsigned char>(bytes[offset + i]);
  }
  return number;
}

/// Zero if the entry cannot be one, or does not fit.
std::uint64_t size_of_entry(std::string_view header, std::uint64_t room) {
  const std::uint64_t own = number_at(header, 4, 4);
  const std::uint64_t payload = number_at(header, 8, 8);
  return own >= kEntryHeader && own <= room && payload <= room - own ? own + payload : 0;
}

class Counter {
 public:
  explicit Counter(const Decoder& decoder) : decoder_(decoder) {}

  void add_section(const Section& section) {
    if (section.offset > decoder_.file_size() || section.size > decoder_.file_size() - section.offset) {
      throw Damage(kGpuCodeTable, "lies outside the file");
    }
    const std::uint64_t end = section.offset + section.size;
    for (std::uint64_t at = section.offset; end - at >= kContainerHeader;) {
      const std::string_view header = read(at, kContainerHeader);
      const std::uint64_t size = number_at(header, 8, 8);
      if (number_at(header, 0, 8) == 0) {
        // Padding, for the next one's alignment.
        at += 8;
      } else if (header.starts_with(kContainerStart) && size <= end - at - kContainerHeader) {
        add_entries(at + kContainerHeader, size);
        at = std::min(end, at + kContainerHeader + (size + 7) / 8 * 8);
      } else {
        throw Damage(kGpuCodeTable, "a container is damaged");
      }
    }
  }

  std::string summary() const {
    std::string text;
    for (const auto& [kind, count] : counts_) {
      const bool is_stub = counts_.size() == 1 && count == 1 && !kind.is_ptx && payload_ <= kMaxStubSize;
      text += fmt::format("{:d} {} {} {} {} ", kind.is_ptx, kind.architecture, kind.variant, kind.language,
                          is_stub ? 0 : count);
    }
    return text;
  }

 private:
  std::string_view read(std::uint64_t offset, std::size_t size) {
    if (++headers_ > kMaxHeaders || counts_.size() > kMaxKinds) {
      throw Damage(kGpuCodeTable, "has too many entries");
    }
    decoder_.read_into(kGpuCodeTable, offset, {bytes_.data(), size});
    return {bytes_.data(), size};
  }

  void add_entries(std::uint64_t at, std::uint64_t room) {
    while (room >= kEntryHeader) {
      const std::string_view header = read(at, kEntryHeader);
      const std::uint64_t size = size_of_entry(header, room);
      const std::uint64_t kind = number_at(header, 0, 2);
      const std::uint64_t flags = number_at(header, 40, 8);
      if (size == 0) {
        throw Damage(kGpuCodeTable, "an entry is damaged");
      }
      // The other kinds are for linking.
      if (kind == kPtx || kind == kCubin) {
        payload_ = number_at(header, 8, 8);
        ++counts_[{kind == kPtx, static_cast<unsigned>(number_at(header, 28, 4)),
                   (flags & kForOneGpu) != 0      ? 'a'
                   : (flags & kForOneFamily) != 0 ? 'f'
                                                  : '-',
                   static_cast<unsigned>(
                       kind == kPtx ? 10 * number_at(header, 26, 2) + number_at(header, 24, 2) : 0)}];
      }
      at += size;
      room -= size;
    }
  }

  const Decoder& decoder_;
  HeaderBytes bytes_{};
  std::size_t headers_ = 0;
  /// Of the last entry.
  std::uint64_t payload_ = 0;
  std::map<Kernels, std::size_t> counts_;
};

std::optional<std::string> summarise(const File& file) {
  const auto object = read_in_place(file, {});
  try {
    Decoder decoder(file, *object);
    Counter counter(decoder);
    for (const Section& section : object->is_readable() ? read_sections(decoder) : std::vector<Section>()) {
      if (section.name == kGpuCodeTable && section.type != SHT_NOBITS) {
        counter.add_section(section);
      }
    }
    return counter.summary();
  } catch (const Damage&) {
    return std::nullopt;
  }
}

/// The section headers come last, so it keeps the headers of whatever looks like a container, and all that
/// lies around the section headers.
class HeaderSieve final : public fs::Sieve {
 public:
  void feed(std::string_view chunk) override {
    const std::string seam = last_ + std::string(chunk.substr(0, sizeof(Elf64_Ehdr)));
    const std::uint64_t seam_start = position_ - last_.size();
    if (seam_start == 0 && seam.size() >= sizeof(Elf64_Ehdr)) {
      const std::uint64_t sections = number_at(seam, offsetof(Elf64_Ehdr, e_shoff), 8);
      near_start_ = sections - std::min(sections, kNear);
      keep_near(seam, 0);
    }
    keep_near(chunk, position_);
    scan(seam, seam_start);
    scan(chunk, position_);
    const std::string_view longer = chunk.size() >= sizeof(Elf64_Ehdr) ? chunk : seam;
    last_ = longer.substr(longer.size() - std::min(longer.size(), sizeof(Elf64_Ehdr)));
    position_ += chunk.size();
  }

  bool read(std::uint64_t offset, std::span<char> buffer) const override {
    if (const auto header = headers_.find(offset);
        header != headers_.end() && buffer.size() <= kEntryHeader) {
      std::copy_n(header->second.begin(), buffer.size(), buffer.begin());
      return true;
    }
    const bool is_near = offset >= near_start_ && offset - near_start_ <= near_.size() &&
                         buffer.size() <= near_.size() - (offset - near_start_);
    return is_near && near_.copy(buffer.data(), buffer.size(), offset - near_start_) == buffer.size();
  }

 private:
  static constexpr std::uint64_t kNear = std::uint64_t{256} << 10;

  void keep_near(std::string_view bytes, std::uint64_t start) {
    if (const std::uint64_t wanted = near_start_ + near_.size();
        wanted >= start && wanted - start < bytes.size()) {
      near_ += bytes.substr(wanted - start, 2 * kNear - near_.size());
    }
  }

  void scan(std::string_view bytes, std::uint64_t start) {
    while (next_ >= start && next_ - start + kEntryHeader <= bytes.size() && headers_.size() < kMaxHeaders) {
      const std::string_view here = bytes.substr(next_ - start);
      const bool is_inside = next_ + kEntryHeader <= container_end_;
      const bool is_start = here.starts_with(kContainerStart);
      if (is_inside || is_start || may_be_padding_) {
        here.copy(headers_[next_].data(), kEntryHeader);
      }
      if (const std::uint64_t size = is_inside ? size_of_entry(here, container_end_ - next_) : 0; size != 0) {
        next_ += size;
      } else if (is_start) {
        next_ += kContainerHeader;
        container_end_ = next_ + std::min(number_at(here, 8, 8), kMaxTableSize);
        may_be_padding_ = true;
      } else if (may_be_padding_ && number_at(here, 0, 8) == 0 && next_ < container_end_ + kMaxPadding) {
        next_ += 8;
      } else {
        const void* found =
            ::memmem(here.data(), here.size(), kContainerStart.data(), kContainerStart.size());
        next_ += found != nullptr ? static_cast<const char*>(found) - here.data()
                                  : here.size() - kContainerStart.size();
        container_end_ = 0;
        may_be_padding_ = false;
      }
    }
  }

  static constexpr std::uint64_t kMaxPadding = 4096;

  std::uint64_t position_ = 0;
  /// The end of the previous chunk, for a header that lies across two.
  std::string last_;
  std::uint64_t next_ = 0;
  std::uint64_t container_end_ = 0;
  bool may_be_padding_ = false;
  std::map<std::uint64_t, HeaderBytes> headers_;
  std::uint64_t near_start_ = UINT64_MAX;
  std::string near_;
};

}  // namespace

std::string Kernels::name() const {
  return fmt::format("sm_{}{}", architecture, variant == '-' ? "" : std::string(1, variant));
}

const fs::Summariser& gpu_code_summariser() {
  static const fs::Summariser summariser{
      "gpu-code", summarise, []() -> std::unique_ptr<fs::Sieve> { return std::make_unique<HeaderSieve>(); }};
  return summariser;
}

std::optional<std::vector<Kernels>> kernels_in(const File& file) {
  const std::optional<std::string> summary = fs::summary_of(file, gpu_code_summariser());
  if (!summary) {
    return std::nullopt;
  }
  std::istringstream words(*summary);
  std::vector<Kernels> kernels;
  for (Kernels each; kernels.size() <= kMaxKinds && words >> each.is_ptx >> each.architecture >>
                                                        each.variant >> each.language >> each.count;) {
    each.count = std::min(each.count, kMaxHeaders);
    kernels.push_back(each);
  }
  return kernels;
}

GpuCode architectures_of(const std::vector<Kernels>& kernels) {
  GpuCode code;
  for (Kernels each : kernels) {
    // A cubin for a family runs where the plain one does, and cuobjdump lists it as that.
    each.variant = !each.is_ptx && each.variant == 'f' ? '-' : each.variant;
    add_once(each.is_ptx ? code.ptx : code.cubin, each.name());
  }
  return code;
}

}  // namespace elfcheck::elf

// One step of decompression, whichever library does it.
#pragma once

#include <memory>
#include <span>
#include <string_view>

namespace elfcheck::archive {

class Decoder {
 public:
  Decoder() = default;
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  virtual ~Decoder() = default;

  struct Step {
    std::size_t produced = 0;
    /// A gzip member or zstd frame is complete, checksum included. Another may follow.
    bool finished = false;
  };

  /// Takes what it uses off the front of `input`. Throws Failure for corrupt data.
  virtual Step decode(std::string_view& input, std::span<char> output) = 0;
};

/// ISA-L's or zlib's, as the program was linked.
std::unique_ptr<Decoder> gzip_decoder();

}  // namespace elfcheck::archive

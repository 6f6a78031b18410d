// gzip through ISA-L, which inflates several times as fast as zlib.
#include <isa-l/igzip_lib.h>

#include "archive/decoder.hpp"
#include "support/failure.hpp"

namespace elfcheck::archive {
namespace {

class IsalDecoder final : public Decoder {
 public:
  IsalDecoder() { start_member(); }

  Step decode(std::string_view& input, std::span<char> output) override {
    state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(input.data()));
    state_.avail_in = static_cast<std::uint32_t>(input.size());
    state_.next_out = reinterpret_cast<std::uint8_t*>(output.data());
    state_.avail_out = static_cast<std::uint32_t>(output.size());
    const int status = advance();
    if (status < 0) {
      throw Failure(status == ISAL_INCORRECT_CHECKSUM ? "corrupt gzip data: wrong checksum"
                                                      : "corrupt gzip data");
    }
    input.remove_prefix(input.size() - state_.avail_in);
    const Step step{output.size() - state_.avail_out, state_.block_state == ISAL_BLOCK_FINISH};
    if (step.finished) {
      start_member();
    }
    return step;
  }

 private:
  void start_member() {
    isal_inflate_init(&state_);
    isal_gzip_header_init(&header_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    in_header_ = true;
  }

  // Left to itself, isal_inflate forgets the header's flags when the header spans two calls.
  int advance() {
    if (in_header_) {
      const int status = isal_read_gzip_header(&state_, &header_);
      if (status != ISAL_DECOMP_OK) {
        return status;
      }
      in_header_ = false;
    }
    return isal_inflate(&state_);
  }

  inflate_state state_{};
  isal_gzip_header header_{};
  bool in_header_ = true;
};

}  // namespace

std::unique_ptr<Decoder> gzip_decoder() { return std::make_unique<IsalDecoder>(); }

}  // namespace elfcheck::archive

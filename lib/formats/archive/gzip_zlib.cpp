// gzip through zlib, for builds without ISA-L.
#define ZLIB_CONST
#include <zlib.h>

#include <new>
#include <string>

#include "archive/decoder.hpp"
#include "support/failure.hpp"

namespace elfcheck::archive {
namespace {

class ZlibDecoder final : public Decoder {
 public:
  ZlibDecoder() {
    constexpr int kExpectGzipHeader = 16;
    if (inflateInit2(&state_, MAX_WBITS + kExpectGzipHeader) != Z_OK) {
      throw std::bad_alloc();
    }
  }
  ~ZlibDecoder() override { inflateEnd(&state_); }

  Step decode(std::string_view& input, std::span<char> output) override {
    state_.next_in = reinterpret_cast<const Bytef*>(input.data());
    state_.avail_in = static_cast<uInt>(input.size());
    state_.next_out = reinterpret_cast<Bytef*>(output.data());
    state_.avail_out = static_cast<uInt>(output.size());
    const int status = inflate(&state_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      throw Failure(std::string("corrupt gzip data: ") +
                    (state_.msg != nullptr ? state_.msg : zError(status)));
    }
    input.remove_prefix(input.size() - state_.avail_in);
    const Step step{output.size() - state_.avail_out, status == Z_STREAM_END};
    if (step.finished) {
      inflateReset(&state_);
    }
    return step;
  }

 private:
  z_stream state_{};
};

}  // namespace

std::unique_ptr<Decoder> gzip_decoder() { return std::make_unique<ZlibDecoder>(); }

}  // namespace elfcheck::archive

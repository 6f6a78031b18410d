#include "archive/decompress.hpp"

#include <bzlib.h>
#include <fmt/core.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <new>
#include <utility>

#include "archive/decoder.hpp"
#include "support/failure.hpp"

namespace elfcheck::archive {
namespace {

using namespace std::string_view_literals;

class ZstdDecoder final : public Decoder {
 public:
  ZstdDecoder() {
    if (context_ == nullptr) {
      throw std::bad_alloc();
    }
    // What `zstd --long=31` writes. A window costs memory only as far as the data fills it.
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, 31);
  }
  ~ZstdDecoder() override { ZSTD_freeDCtx(context_); }

  Step decode(std::string_view& input, std::span<char> output) override {
    ZSTD_inBuffer from{input.data(), input.size(), 0};
    ZSTD_outBuffer to{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_, &to, &from);
    if (ZSTD_isError(status) != 0) {
      throw Failure(ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge
                        ? "a zstd window that is larger than the limit of 2 GiB"
                        : std::string("corrupt zstd data: ") + ZSTD_getErrorName(status));
    }
    input.remove_prefix(from.pos);
    return {to.pos, status == 0};
  }

 private:
  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

class XzDecoder final : public Decoder {
 public:
  ~XzDecoder() override { lzma_end(&stream_); }

  Step decode(std::string_view& input, std::span<char> output) override {
    if (!std::exchange(is_started_, true) && lzma_stream_decoder(&stream_, 2 * kGiB, 0) != LZMA_OK) {
      throw std::bad_alloc();
    }
    stream_.next_in = reinterpret_cast<const std::uint8_t*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<std::uint8_t*>(output.data());
    stream_.avail_out = output.size();
    const lzma_ret status = lzma_code(&stream_, LZMA_RUN);
    if (status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR) {
      throw Failure(status == LZMA_MEMLIMIT_ERROR ? "an xz dictionary that is larger than the limit of 2 GiB"
                                                  : "corrupt xz data");
    }
    input.remove_prefix(input.size() - stream_.avail_in);
    is_started_ = status != LZMA_STREAM_END;
    return {output.size() - stream_.avail_out, !is_started_};
  }

 private:
  lzma_stream stream_ = LZMA_STREAM_INIT;
  bool is_started_ = false;
};

class Bzip2Decoder final : public Decoder {
 public:
  ~Bzip2Decoder() override { BZ2_bzDecompressEnd(&stream_); }

  Step decode(std::string_view& input, std::span<char> output) override {
    if (stream_.state == nullptr && BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK) {
      throw std::bad_alloc();
    }
    stream_.next_in = const_cast<char*>(input.data());
    stream_.avail_in = static_cast<unsigned>(input.size());
    stream_.next_out = output.data();
    stream_.avail_out = static_cast<unsigned>(output.size());
    const int status = BZ2_bzDecompress(&stream_);
    if (status != BZ_OK && status != BZ_STREAM_END) {
      throw Failure("corrupt bzip2 data");
    }
    input.remove_prefix(input.size() - stream_.avail_in);
    if (status == BZ_STREAM_END) {
      BZ2_bzDecompressEnd(&stream_);
    }
    return {output.size() - stream_.avail_out, status == BZ_STREAM_END};
  }

 private:
  bz_stream stream_{};
};

class DecodedStream final : public Stream {
 public:
  DecodedStream(Cursor& source, std::unique_ptr<Decoder> decoder, const Limits& limits)
      : source_(source), decoder_(std::move(decoder)), limits_(limits) {}

  std::string_view next() override { return next_into({buffer_.get(), kChunkSize}); }

  std::string_view next_into(std::span<char> room) override {
    while (true) {
      if (input_.empty()) {
        input_ = source_.take(kChunkSize);
      }
      const bool exhausted = input_.empty();
      if (between_members_) {
        if (exhausted) {
          return {};
        }
        // Writers that work in blocks pad the last member with zeros.
        input_.remove_prefix(std::min(input_.find_first_not_of('\0'), input_.size()));
        if (input_.empty()) {
          continue;
        }
      }
      const Decoder::Step step = decoder_->decode(input_, room);
      between_members_ = step.finished;
      if (step.produced != 0) {
        produced_ += step.produced;
        check_expansion(source_.position(), produced_, limits_);
        return {room.data(), step.produced};
      }
      if (exhausted && !step.finished) {
        throw Failure("the compressed data is cut short");
      }
    }
  }

 private:
  Cursor& source_;
  std::unique_ptr<Decoder> decoder_;
  const Limits& limits_;
  std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(kChunkSize);
  std::string_view input_;
  std::uint64_t produced_ = 0;
  bool between_members_ = false;
};

bool starts_with_skippable_zstd_frame(std::string_view start) {
  return start.size() >= 4 && (start[0] & 0xf0) == 0x50 && start.substr(1, 3) == "\x2a\x4d\x18";
}

}  // namespace

Compression compression_of(std::string_view start) {
  if (start.starts_with("\x1f\x8b\x08")) {
    return Compression::gzip;
  }
  if (start.starts_with("\x28\xb5\x2f\xfd") || starts_with_skippable_zstd_frame(start)) {
    return Compression::zstd;
  }
  if (start.starts_with("\3757zXZ\0"sv)) {
    return Compression::xz;
  }
  const bool bzip2 = start.size() >= 10 && start.starts_with("BZh") && start.substr(4, 6) == "1AY&SY";
  return bzip2 ? Compression::bzip2 : Compression::none;
}

std::unique_ptr<Stream> decompressed(Cursor& source, const Limits& limits) {
  switch (compression_of(source.peek(kSniffSize))) {
    case Compression::gzip:
      return std::make_unique<DecodedStream>(source, gzip_decoder(), limits);
    case Compression::zstd:
      return std::make_unique<DecodedStream>(source, std::make_unique<ZstdDecoder>(), limits);
    case Compression::xz:
      return std::make_unique<DecodedStream>(source, std::make_unique<XzDecoder>(), limits);
    case Compression::bzip2:
      return std::make_unique<DecodedStream>(source, std::make_unique<Bzip2Decoder>(), limits);
    case Compression::none:
      break;
  }
  return std::make_unique<Cursor>(static_cast<Stream&>(source));
}

void check_expansion(std::uint64_t packed, std::uint64_t unpacked, const Limits& limits) {
  if (unpacked > limits.expansion_allowance + limits.expansion_ratio * packed) {
    throw Failure(fmt::format("unpacks to more than the limit of {} MiB plus {} times its size",
                              limits.expansion_allowance / kMiB, limits.expansion_ratio));
  }
}

}  // namespace elfcheck::archive

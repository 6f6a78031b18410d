#include "archive/digest.hpp"

#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>
#include <nettle/version.h>

#include <array>

#include "support/failure.hpp"
#include "support/text.hpp"

namespace elfcheck::archive {
namespace {

constexpr std::string_view kHexDigits = "0123456789abcdef";
constexpr std::string_view kBlobs = "blobs/";
constexpr std::size_t kAlgorithmSize = std::string_view("sha256").size();

const nettle_hash& algorithm_of(std::string_view digest) {
  return digest.starts_with("sha512:") ? nettle_sha512 : nettle_sha256;
}

}  // namespace

bool is_digest(std::string_view text) {
  const nettle_hash& algorithm = algorithm_of(text);
  return text.starts_with(std::string(algorithm.name) + ":") &&
         text.size() == kAlgorithmSize + 1 + 2 * algorithm.digest_size &&
         text.find_first_not_of(kHexDigits, kAlgorithmSize + 1) == std::string_view::npos;
}

std::string blob_path(std::string_view digest) { return std::string(kBlobs) + replace_all(digest, ":", "/"); }

std::optional<std::string> digest_of_blob_path(std::string_view path) {
  if (!path.starts_with(kBlobs)) {
    return std::nullopt;
  }
  std::string digest = replace_all(path.substr(kBlobs.size()), "/", ":");
  return is_digest(digest) ? std::optional(std::move(digest)) : std::nullopt;
}

struct Hasher::State {
  const nettle_hash* algorithm;
  union {
    sha256_ctx sha256;
    sha512_ctx sha512;
  } context;
};

Hasher::Hasher(std::string_view like) : state_(std::make_unique<State>()) {
  state_->algorithm = &algorithm_of(like);
  state_->algorithm->init(&state_->context);
}

Hasher::~Hasher() = default;

void Hasher::add(std::string_view bytes) {
  state_->algorithm->update(&state_->context, bytes.size(),
                            reinterpret_cast<const std::uint8_t*>(bytes.data()));
}

std::string Hasher::finish() {
  const nettle_hash& algorithm = *state_->algorithm;
  std::array<std::uint8_t, SHA512_DIGEST_SIZE> bytes{};
#if NETTLE_VERSION_MAJOR >= 4
  algorithm.digest(&state_->context, bytes.data());
#else
  algorithm.digest(&state_->context, algorithm.digest_size, bytes.data());
#endif
  std::string digest = std::string(algorithm.name) + ":";
  for (std::size_t i = 0; i < algorithm.digest_size; ++i) {
    digest += {kHexDigits[bytes[i] >> 4U], kHexDigits[bytes[i] & 0xfU]};
  }
  return digest;
}

void require_digest(const std::string& expected, const std::string& actual) {
  if (expected != actual) {
    throw Failure("wrong digest: the contents have " + actual);
  }
}

}  // namespace elfcheck::archive

// Content digests as images write them: "sha256:HEX" or "sha512:HEX".
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace elfcheck::archive {

/// Of a known algorithm and of its length, so also safe as part of a path.
bool is_digest(std::string_view text);

/// "blobs/sha256/HEX" for "sha256:HEX", and the reverse for a path of just that form.
std::string blob_path(std::string_view digest);
std::optional<std::string> digest_of_blob_path(std::string_view path);

class Hasher {
 public:
  /// Uses the algorithm that the digest `like` names, and SHA-256 if that is empty.
  explicit Hasher(std::string_view like = {});
  ~Hasher();

  void add(std::string_view bytes);
  std::string finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Throws Failure unless they are equal.
void require_digest(const std::string& expected, const std::string& actual);

}  // namespace elfcheck::archive

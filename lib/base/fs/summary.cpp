#include "fs/summary.hpp"

#include <algorithm>

namespace elfcheck::fs {
namespace {

class WithSummaries final : public SummarisedFile {
 public:
  WithSummaries(std::shared_ptr<const File> file, std::shared_future<Summaries> summaries)
      : file_(std::move(file)), summaries_(std::move(summaries)) {}

  std::uint64_t size() const override { return file_->size(); }
  IoResult<std::size_t> read(std::uint64_t offset, std::span<char> buffer) const override {
    return file_->read(offset, buffer);
  }
  std::optional<std::string> summary(const Summariser& summariser) const override {
    const auto found = summaries_.get().find(summariser.kind);
    return found != summaries_.get().end() ? std::optional(found->second) : std::nullopt;
  }

 private:
  std::shared_ptr<const File> file_;
  std::shared_future<Summaries> summaries_;
};

class WithSieve final : public File {
 public:
  WithSieve(std::shared_ptr<const File> rest, std::shared_ptr<const Sieve> sieve)
      : rest_(std::move(rest)), sieve_(std::move(sieve)) {}

  std::uint64_t size() const override { return rest_->size(); }
  IoResult<std::size_t> read(std::uint64_t offset, std::span<char> buffer) const override {
    const std::span<char> within =
        buffer.first(std::min<std::uint64_t>(buffer.size(), size() - std::min(size(), offset)));
    return sieve_->read(offset, within) ? within.size() : rest_->read(offset, buffer);
  }

 private:
  std::shared_ptr<const File> rest_;
  std::shared_ptr<const Sieve> sieve_;
};

}  // namespace

std::optional<std::string> summary_of(const File& file, const Summariser& summariser) {
  const auto* summarised = dynamic_cast<const SummarisedFile*>(&file);
  return summarised != nullptr ? summarised->summary(summariser) : summariser.summarise(file);
}

std::shared_ptr<const File> with_summaries(std::shared_ptr<const File> file,
                                           std::shared_future<Summaries> summaries) {
  return std::make_shared<WithSummaries>(std::move(file), std::move(summaries));
}

std::shared_ptr<const File> with_sieve(std::shared_ptr<const File> rest, std::shared_ptr<const Sieve> sieve) {
  return std::make_shared<WithSieve>(std::move(rest), std::move(sieve));
}

}  // namespace elfcheck::fs

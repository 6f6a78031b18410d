#include "archive/squashfs.hpp"

#include <elf.h>
#include <fmt/format.h>
#include <sqfs/compressor.h>
#include <sqfs/data_reader.h>
#include <sqfs/dir.h>
#include <sqfs/dir_reader.h>
#include <sqfs/error.h>
#include <sqfs/id_table.h>
#include <sqfs/inode.h>
#include <sqfs/io.h>
#include <sqfs/super.h>

#include <array>
#include <bit>
#include <cstring>
#include <map>
#include <mutex>
#include <set>

#include "archive/partial_file.hpp"
#include "fs/view.hpp"
#include "support/bytes.hpp"
#include "support/failure.hpp"

namespace elfcheck::archive {
namespace {

constexpr std::string_view kSifMagic = "SIF_MAGIC";
constexpr std::size_t kSifMagicOffset = 32;

struct Destroy {
  void operator()(void* object) const { sqfs_destroy(object); }
};
struct Free {
  void operator()(void* memory) const { sqfs_free(memory); }
};
template <typename T>
using Owned = std::unique_ptr<T, Destroy>;
using Inode = std::unique_ptr<sqfs_inode_generic_t, Free>;

Range system_partition(const File& sif, std::vector<std::string>& assumptions) {
  constexpr std::size_t kDescriptorSize = 585;
  constexpr std::uint64_t kMaxDescriptors = 4096;
  constexpr std::uint32_t kPartition = 0x4004;
  enum Role : std::uint32_t { kSystem = 2, kOverlay = 4 };
  const auto header = fs::read_range(sif, 0, 128);
  const std::string_view fields = header ? *header : std::string_view();
  const auto table =
      fs::read_range(sif, little_endian<std::uint64_t>(fields, 96),
                     std::min(little_endian<std::uint64_t>(fields, 88), kMaxDescriptors) * kDescriptorSize);
  std::optional<Range> found;
  for (std::string_view rest = table ? *table : std::string_view(); rest.size() >= kDescriptorSize;
       rest.remove_prefix(kDescriptorSize)) {
    const auto role = little_endian<std::uint32_t>(rest, 0) == kPartition && rest[4] != 0
                          ? little_endian<std::uint32_t>(rest, 205)
                          : 0;
    if (role == kSystem && little_endian<std::uint32_t>(rest, 201) != 1) {
      throw Failure("its system partition is encrypted or ext3, and only squashfs is read");
    }
    if (role == kSystem) {
      found = {little_endian<std::uint64_t>(rest, 17), little_endian<std::uint64_t>(rest, 25)};
    } else if (role == kOverlay) {
      add_once(assumptions, "The image's overlay partition was not read, and is taken to change nothing.");
    }
  }
  if (!found || found->offset > sif.size() || found->size > sif.size() - found->offset) {
    throw Failure(found ? "the SIF file is cut short"
                        : "a SIF file without a system partition: it is damaged, or holds OCI layers");
  }
  return *found;
}

/// A File as libsquashfs takes it.
struct Source {
  explicit Source(const File& given) : file(&given) {
    interface.read_at = [](sqfs_file_t* self, sqfs_u64 offset, void* buffer, std::size_t size) -> int {
      const auto count =
          reinterpret_cast<Source*>(self)->file->read(offset, {static_cast<char*>(buffer), size});
      return count && *count == size ? 0 : SQFS_ERROR_OUT_OF_BOUNDS;
    };
    interface.get_size = [](const sqfs_file_t* self) -> sqfs_u64 {
      return reinterpret_cast<const Source*>(self)->file->size();
    };
  }

  sqfs_file_t interface{};
  const File* file;
};

class Squashfs final : public FileSystem, public std::enable_shared_from_this<Squashfs> {
 public:
  Squashfs(std::shared_ptr<const File> file, std::string name, const Limits& limits)
      : file_(std::move(file)), source_(*file_), name_(std::move(name)), limits_(limits) {
    if (sqfs_super_read(&super_, &source_.interface) != 0) {
      throw Failure("a damaged squashfs, or one older than version 4");
    }
    if (super_.bytes_used > file_->size()) {
      throw Failure("the squashfs is cut short");
    }
    // The library allocates by this count before it reads.
    require(super_.fragment_entry_count <= limits.entries ? 0 : SQFS_ERROR_CORRUPTED, "/");
    decoder_ = new_decoder();
    folders_.reset(sqfs_dir_reader_create(&super_, decoder_.get(), &source_.interface, 0));
    require(folders_ && ids_ ? sqfs_id_table_read(ids_.get(), &source_.interface, &super_, decoder_.get())
                             : SQFS_ERROR_ALLOC,
            "/");
    sqfs_inode_generic_t* inode = nullptr;
    require(sqfs_dir_reader_get_root_inode(folders_.get(), &inode), "/");
    root_ = node_of(Inode(inode));
  }

  IoResult<FileStatus> status(const std::string& path) const override {
    const std::scoped_lock lock(mutex_);
    const Node* node = find(path);
    return node != nullptr ? IoResult<FileStatus>(node->status) : std::errc::no_such_file_or_directory;
  }

  IoResult<std::string> read_link(const std::string& path) const override {
    const std::scoped_lock lock(mutex_);
    const Node* node = find(path);
    if (node == nullptr || node->status.type != FileType::symlink) {
      return std::errc::invalid_argument;
    }
    return std::string(reinterpret_cast<const char*>(node->inode->extra), node->inode->payload_bytes_used);
  }

  IoResult<std::vector<DirectoryEntry>> list(const std::string& path) const override {
    const std::scoped_lock lock(mutex_);
    Node* node = find(path);
    if (node == nullptr || node->status.type != FileType::directory) {
      return std::errc::not_a_directory;
    }
    std::vector<DirectoryEntry> entries;
    for (const auto& [name, child] : children_of(*node, path)) {
      entries.push_back({name, child->status.type});
    }
    return entries;
  }

  IoResult<std::shared_ptr<const File>> open(const std::string& path) const override {
    const std::scoped_lock lock(mutex_);
    const Node* node = find(path);
    if (node == nullptr || node->status.type != FileType::regular) {
      return std::errc::invalid_argument;
    }
    return {std::make_shared<Member>(shared_from_this(), *node, path)};
  }

 private:
  struct Node;
  using Children = std::map<std::string, std::unique_ptr<Node>, std::less<>>;
  struct Node {
    Inode inode;
    FileStatus status;
    std::optional<Children> children;
  };

  /// Each keeps the last block that it unpacked, and serves one thread at a time.
  struct Reader {
    Owned<sqfs_compressor_t> decoder;
    Owned<sqfs_data_reader_t> data;
  };

  class Member final : public File {
   public:
    Member(std::shared_ptr<const Squashfs> image, const Node& node, std::string path)
        : image_(std::move(image)), node_(node), path_(std::move(path)) {}

    std::uint64_t size() const override { return node_.status.size; }

    IoResult<std::size_t> read(std::uint64_t offset, std::span<char> buffer) const override {
      buffer = buffer.first(offset < size() ? std::min<std::uint64_t>(buffer.size(), size() - offset) : 0);
      Reader reader = image_->borrow_reader();
      for (std::size_t done = 0; done < buffer.size();) {
        const sqfs_s32 count =
            sqfs_data_reader_read(reader.data.get(), node_.inode.get(), offset + done, &buffer[done],
                                  std::min<std::size_t>(buffer.size() - done, 64 * kMiB));
        image_->require(count > 0 ? 0 : SQFS_ERROR_CORRUPTED, path_);
        done += count;
      }
      const std::scoped_lock lock(image_->mutex_);
      image_->readers_.push_back(std::move(reader));
      return buffer.size();
    }

   private:
    std::shared_ptr<const Squashfs> image_;
    const Node& node_;
    std::string path_;
  };

  void require(int status, const std::string& path) const {
    if (status < 0) {
      throw Unanswerable(fmt::format("{}: a damaged squashfs, at {}", name_, path));
    }
  }

  Owned<sqfs_compressor_t> new_decoder() const {
    const auto id = static_cast<SQFS_COMPRESSOR>(super_.compression_id);
    sqfs_compressor_config_t settings{};
    sqfs_compressor_t* decoder = nullptr;
    if (sqfs_compressor_config_init(&settings, id, super_.block_size, SQFS_COMP_FLAG_UNCOMPRESS) != 0 ||
        sqfs_compressor_create(&settings, &decoder) != 0) {
      throw Failure(
          fmt::format("a squashfs with {} compression, which is not read", sqfs_compressor_name_from_id(id)));
    }
    return Owned<sqfs_compressor_t>(decoder);
  }

  Reader borrow_reader() const {
    const std::scoped_lock lock(mutex_);
    Reader reader;
    if (readers_.empty()) {
      reader.decoder = new_decoder();
      reader.data.reset(
          sqfs_data_reader_create(&source_.interface, super_.block_size, reader.decoder.get(), 0));
      require(
          reader.data ? sqfs_data_reader_load_fragment_table(reader.data.get(), &super_) : SQFS_ERROR_ALLOC,
          "its table of fragments");
    } else {
      reader = std::move(readers_.back());
      readers_.pop_back();
    }
    return reader;
  }

  std::unique_ptr<Node> node_of(Inode inode) const {
    const sqfs_inode_t& base = inode->base;
    // Each extended type is its basic one plus seven.
    const int type = base.type > SQFS_INODE_SOCKET ? base.type - SQFS_INODE_SOCKET : base.type;
    FileStatus status{type == SQFS_INODE_DIR     ? FileType::directory
                      : type == SQFS_INODE_FILE  ? FileType::regular
                      : type == SQFS_INODE_SLINK ? FileType::symlink
                                                 : FileType::other,
                      base.mode & 07777U,
                      0,
                      {reinterpret_cast<std::uintptr_t>(this), base.inode_number}};
    sqfs_inode_get_file_size(inode.get(), &status.size);
    sqfs_id_table_index_to_id(ids_.get(), base.uid_idx, &status.owner);
    sqfs_id_table_index_to_id(ids_.get(), base.gid_idx, &status.group);
    return std::make_unique<Node>(Node{std::move(inode), status});
  }

  Children& children_of(Node& folder, const std::string& path) const {
    if (folder.children) {
      return *folder.children;
    }
    // A folder that holds itself would make the tree endless.
    require(listed_.insert(folder.status.id.inode).second
                ? sqfs_dir_reader_open_dir(folders_.get(), folder.inode.get(), 0)
                : SQFS_ERROR_CORRUPTED,
            path);
    Children children;
    for (sqfs_dir_entry_t* raw = nullptr;;) {
      const int status = sqfs_dir_reader_read(folders_.get(), &raw);
      require(status, path);
      if (status > 0) {
        return folder.children.emplace(std::move(children));
      }
      const std::unique_ptr<sqfs_dir_entry_t, Free> entry(raw);
      const std::string name(reinterpret_cast<const char*>(entry->name));
      if (++entries_ > limits_.entries) {
        throw Unanswerable(fmt::format("{}: more entries than the limit of {}", name_, limits_.entries));
      }
      sqfs_inode_generic_t* inode = nullptr;
      require(name.empty() || name == "." || name == ".." || contains(name, "/")
                  ? SQFS_ERROR_CORRUPTED
                  : sqfs_dir_reader_get_inode(folders_.get(), &inode),
              path);
      children[name] = node_of(Inode(inode));
    }
  }

  Node* find(const std::string& path) const {
    Node* node = root_.get();
    for (const std::string_view name : split(path, "/")) {
      if (node != nullptr && !name.empty()) {
        Children* children = node->status.type == FileType::directory ? &children_of(*node, path) : nullptr;
        node = children != nullptr && children->contains(name) ? children->find(name)->second.get() : nullptr;
      }
    }
    return node;
  }

  std::shared_ptr<const File> file_;
  mutable Source source_;
  std::string name_;
  Limits limits_;
  sqfs_super_t super_{};
  Owned<sqfs_compressor_t> decoder_;
  Owned<sqfs_id_table_t> ids_{sqfs_id_table_create(0)};
  Owned<sqfs_dir_reader_t> folders_;
  std::unique_ptr<Node> root_;
  mutable std::mutex mutex_;
  mutable std::vector<Reader> readers_;
  mutable std::set<std::uint64_t> listed_;
  mutable std::size_t entries_ = 0;
};

bool is_sif(std::string_view start) {
  return start.size() > kSifMagicOffset && start.substr(kSifMagicOffset).starts_with(kSifMagic);
}

/// An AppImage's files follow the section headers of the program that mounts them.
template <typename Header>
std::uint64_t end_of_program(std::string_view start) {
  std::array<char, sizeof(Header)> bytes{};
  start.copy(bytes.data(), bytes.size());
  const auto header = std::bit_cast<Header>(bytes);
  return header.e_shoff + std::uint64_t{header.e_shentsize} * header.e_shnum;
}

}  // namespace

bool is_app_image(std::string_view start) {
  // Type 2 has this mark in the padding of its ELF header.
  return start.size() >= sizeof(Elf64_Ehdr) && start.starts_with(ELFMAG) &&
         start.substr(EI_ABIVERSION).starts_with("AI\2");
}

bool is_squashfs(std::string_view start) {
  return start.starts_with("hsqs") || is_sif(start) || is_app_image(start);
}

std::shared_ptr<const FileSystem> open_squashfs(std::shared_ptr<const File> file, std::string name,
                                                const Limits& limits, std::vector<std::string>& assumptions) {
  if (const auto start = fs::read_range(*file, 0, 64); start && is_sif(*start)) {
    file = slice(file, system_partition(*file, assumptions));
  } else if (start && is_app_image(*start)) {
    const std::uint64_t offset =
        std::min((*start)[EI_CLASS] == ELFCLASS64 ? end_of_program<Elf64_Ehdr>(*start)
                                                  : end_of_program<Elf32_Ehdr>(*start),
                 file->size());
    file = slice(file, {offset, file->size() - offset});
  }
  return std::make_shared<Squashfs>(std::move(file), std::move(name), limits);
}

}  // namespace elfcheck::archive

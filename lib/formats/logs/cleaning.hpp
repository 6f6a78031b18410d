// Undoes what terminals, log collectors and web pages do to a message.
#pragma once

#include <string>
#include <string_view>

namespace elfcheck::logs {

/// Printable ASCII and newlines, with glibc's messages in English and no stamp before a line.
std::string clean(std::string_view bytes);

/// UTF-16, as PowerShell's redirection writes it, becomes UTF-8. Anything else stays as it is.
std::string decode(std::string_view bytes);

}  // namespace elfcheck::logs

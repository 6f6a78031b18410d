#include "image/build_step.hpp"

#include <gtest/gtest.h>

namespace elfcheck::test {
namespace {

TEST(BuildStep, KeepsOnlyWhatIdentifiesIt) {
  const std::vector<std::pair<const char*, const char*>> steps{
      {"RUN |1 TOKEN=secret /bin/sh -c pip install -i https://me:secret@host/simple x # buildkit",
       "RUN pip install …"},
      {"/bin/sh -c apt-get update && apt-get -y install libz1; ./configure --key secret",
       "RUN apt-get update && apt-get … install …"},
      {"RUN /bin/sh -c /opt/venv/bin/python -m pip install torch", "RUN python -m pip install …"},
      {"RUN rm -r /opt/app/lib /root/secret", "RUN rm -r /opt/app/lib …"},
      {"COPY secret.key libown.so /opt/app/lib/ # buildkit", "COPY … libown.so /opt/app/lib/"},
      {"/bin/sh -c #(nop) ADD https://me:secret@host/pip in / ", "ADD … /"},
      {"RUN ./deploy secret", "RUN"},
      {"secret", ""}};
  for (const auto& [step, outline] : steps) {
    EXPECT_EQ(image::outline_of_step(step, "/opt/app/lib/libown.so"), outline);
    EXPECT_EQ(image::outline_of_step(outline, "/opt/app/lib/libown.so"), outline);
  }
}

}  // namespace
}  // namespace elfcheck::test

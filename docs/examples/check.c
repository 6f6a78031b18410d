/* Takes options as JSON, such as {"targets": ["/bin/ls"]}, and prints the JSON report. */
#include <elfcheck/elfcheck.h>
#include <stdio.h>

int main(int argc, char** argv) {
  char* report = NULL;
  const int status = elfcheck_check(argc > 1 ? argv[1] : "{}", &report);
  if (report != NULL) {
    puts(report);
  }
  elfcheck_free(report);
  return status;
}

#include "engine/scan/content.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    HOLDS(content_judge_bytes("{}", data, size).error == 0);
    return 0;
}

#pragma once

#include <check.h>

// Each test program defines this to add its tests.
void suite_fill(TCase *tests);

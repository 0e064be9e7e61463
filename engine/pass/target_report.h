#pragma once
// A target's row.

#include "engine/pass/target.h"

#define APPLY "isolation apply"

void target_report(scout *self, const target *found, const duty *due, row_status status,
                   const char *detail, const char *fix);
void target_report_pending(scout *self, const target *found, const duty *due);
// What holds once the duty is done.
const char *duty_text(const duty *due);

#pragma once
// One scan of many files, with this process's own credentials: a row for each file and rule that
// matches, and an account of what was passed over.

#include "engine/declaration/policy.h"
#include "engine/rows.h"
#include "engine/scan/scanner.h"

typedef struct survey survey;

// `order` is what survey_order() gives, with any of these added:
//   "confidence"  the least that is reported
//   "all"         list every row
//   "skipped"     list what is skipped
//   "bind"        keep the digests that survey_subjects() needs
int survey_open(const json_t *order, survey **out);
void survey_close(survey **slot);
#define auto_survey __attribute__((cleanup(survey_close)))

// What a scan takes from the declaration, which may be NULL. NULL without memory.
json_t *survey_order(const policy *rules);

// A file or directory that was asked for by name. What goes wrong is an error row.
void survey_path(survey *self, const char *path);
// Text that is shown as `name`. `absolute` is what secrets.allow is held against, or NULL.
// The result says only whether the source broke.
int survey_text(survey *self, const char *name, const char *absolute, source *text);
rows *survey_rows(survey *self);

// These give NULL without memory.
// {"files", "bytes", "skipped", "confidence", "rules", "catalog"}
json_t *survey_summary(survey *self);
// As rows_json(), and a finding's row also has its "line" and "confidence".
json_t *survey_report(survey *self);
json_t *survey_subjects(survey *self);

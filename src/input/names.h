/*
 * names.h
 *		What a file's name alone says about it.
 */
#ifndef NCDC_NAMES_H
#define NCDC_NAMES_H

#include "base/text.h"

extern const char *path_base(const char *path);
extern bool name_ends_with(const char *name, const char *ending);
extern bool name_is_hidden(Text name);
extern bool path_is_hidden(const char *relative_path);
extern bool name_is_document(const char *path);
extern bool name_rules_out_records(const char *path);
extern bool name_is_note(const char *path);
extern bool name_is_companion(const char *path);
extern bool name_suggests_packing(const char *path);
extern bool name_is_workbook_part(const char *member);

/* "201308-citibike-tripdata" for that month's whole file or a part of it, else NULL_TEXT. */
extern Text citibike_month(const char *path, bool *is_part);

#endif

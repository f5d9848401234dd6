/*
 * names.h
 *		What a file's name alone says about it.
 */
#ifndef NCDC_NAMES_H
#define NCDC_NAMES_H

#include "base/text.h"

/* What follows the last slash. */
extern const char *path_base(const char *path);

/* In either letter case. */
extern bool name_ends_with(const char *name, const char *ending);

/* Likewise, for globs that end with NULL. */
extern bool name_matches_any(const char *name, const char *const *patterns);

/* What a download is called while it runs. */
extern bool name_is_unfinished(Text name);

/* Those, hidden files, and the leavings of other programs. */
extern bool name_is_hidden(Text name);

/* Whether any step of a member's path is hidden. */
extern bool path_is_hidden(const char *relative_path);

/* Papers about a data set.  Content outranks this, so data under such a name is read. */
extern bool name_is_document(const char *path);

/* Prose and checksums, where a date on every line is no sign of data. */
extern bool name_rules_out_records(const char *path);

/* Those, and other notes that publishers ship beside their data. */
extern bool name_is_note(const char *path);

/* Those, and names that suggest a list of stations but that trips could have too. */
extern bool name_is_companion(const char *path);

/* A tar or zip; and those or a codec.  Only estimates and messages may rest on these. */
extern bool name_suggests_archive(const char *path);
extern bool name_suggests_packing(const char *path);

/* Office files are zips; whichever of these members comes first gives them away. */
extern bool name_is_workbook_part(const char *member);

#endif

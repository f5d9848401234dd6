/*
 * formats.h
 *		The registry of data sets, and the schema of a table over one.
 */
#ifndef NCDC_FORMATS_H
#define NCDC_FORMATS_H

#include "base/host.h"
#include "text/layout.h"

extern const Format *const formats[]; /* ends with NULL */

#define MAX_HEADER_COLUMNS (MAX_COLUMNS - FIRST_HEADER_COLUMN)
#define MAX_HEADER_NAME 128

/* A column that a table names by a file's header. */
typedef struct HeaderColumn
{
	char header[MAX_HEADER_NAME];
	ValueType type;
} HeaderColumn;

/* The headers must outlive the schema.  The zone may be NULL. */
extern Schema *schema_create(Arena *arena, Settings settings, const HeaderColumn *headers,
							 int header_count, TimeZone *zone);

/* Among those that SQL sees; NULL if there is none. */
extern const Column *format_column(const Format *format, const char *name);

/* Whether the option "field" takes this name for a file's header, though a column has it too. */
extern bool field_means_header(const Format *format, const char *name);

#endif

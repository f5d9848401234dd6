/*
 * isd.h
 *		What ISD's fixed part and its additional section share.
 */
#ifndef NCDC_ISD_H
#define NCDC_ISD_H

#include "format/common.h"

#define ISD_FIXED_LENGTH 105

/* Suspect or wrong.  The letters mean that a person has accepted or mended the value. */
#define ISD_BAD_QUALITY "2367"

static inline bool
is_bad_quality(char code)
{
	bool is_bad = false;

	for (size_t i = 0; i < strlen(ISD_BAD_QUALITY); i++)
		is_bad |= code == ISD_BAD_QUALITY[i];
	return is_bad;
}

enum
{
	COLUMN_ADDITIONAL = FIRST_OWN_COLUMN,
	COLUMN_SIGNPOSTS
};

/* Where a column's number stands in a group.  Offsets count from the end of the identifier. */
typedef struct GroupValue
{
	const char *family; /* the identifier's letters */
	int offset;
	int width;
	int quality_offset;
	bool (*selects)(const char *group); /* NULL for any of the family */
	bool (*on_reports)(Text type);		/* NULL for all */
	bool can_be_trace;
	int64_t largest; /* higher numbers are codes; 0 for no limit */
} GroupValue;

extern void derive_signposts(Batch *batch, Vector *out);
extern void decode_group_value(Batch *batch, Vector *out); /* the detail is a GroupValue */
extern void decode_remarks(Batch *batch, Vector *out);
extern void decode_remarks_cell(Batch *batch, Vector *out);

/* Yields a line for each group: the identifier, then its fields between commas. */
extern void decode_additional(Batch *batch, Vector *out);

/* isd_groups.c */
#define GROUP_ID_LENGTH JSON_KEY_LENGTH
#define MAX_GROUP_FIELDS 14
#define MAX_GROUP_LENGTH 31

typedef struct GroupShape
{
	char letters[3];
	char first; /* the digits that follow them */
	char last;
	uint8_t widths[MAX_GROUP_FIELDS + 1]; /* ends with 0 */
	uint8_t field_count;				  /* filled in on first use */
	uint8_t length;						  /* the sum of the widths, likewise */
} GroupShape;

/* By the low bits of an identifier's characters. */
#define FAMILY_KEYS (32 * 32)
#define GROUP_KEYS (FAMILY_KEYS * 16)

typedef struct GroupTable
{
	uint8_t lengths[GROUP_KEYS]; /* with the identifier; 0 if there is no such group */
	uint8_t numbers[GROUP_KEYS]; /* among the shapes */
	const GroupShape *shapes;
} GroupTable;

extern const GroupTable *group_table(void);

static inline unsigned
family_key(const char *identifier)
{
	return (identifier[0] & 31) << 5 | (identifier[1] & 31);
}

static inline unsigned
group_key(const char *identifier)
{
	return family_key(identifier) << 4 | (identifier[2] & 15);
}

/* For padded text; 0 if no document or file has such a group. */
static inline size_t
group_length(const GroupTable *table, const char *identifier)
{
	bool is_letters_and_digit = (load_word(identifier) & 0xf0e0e0) == 0x304040;

	return is_letters_and_digit ? table->lengths[group_key(identifier)] : 0;
}

/* For a group that exists. */
static inline const GroupShape *
group_shape(const GroupTable *table, const char *identifier)
{
	return &table->shapes[table->numbers[group_key(identifier)]];
}

#endif

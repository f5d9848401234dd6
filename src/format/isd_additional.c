/*
 * isd_additional.c
 *		ISD's additional section and remarks, in both layouts.
 *
 * A fixed-width line is walked from the left and never searched, since remarks
 * contain look-alikes of every identifier.  An unknown group ends the walk.
 */
#include "format/isd.h"
#include "text/records.h"

#define MARKER_LENGTH 3
#define REMARK_HEAD_LENGTH 6	 /* its kind and its length */
#define MAX_GROUPS MAX_JSON_KEYS /* in one record; there are fewer identifiers */

#define NO_FAMILY "__"

/* A row's signposts are an offset among its groups for each of these families, in one number. */
static const char *const signposted[] = {"AJ", "GF", "MA", "OC", NO_FAMILY};

#define SIGNPOST_BITS 12
#define FURTHEST_SIGNPOST ((1 << SIGNPOST_BITS) - 1)
#define NO_SIGNPOST (-1)

/* A walk over the groups of one record after another. */
typedef struct GroupWalk
{
	Batch *batch;
	const GroupTable *table;
	const char *family; /* NULL for all */

	/* CSV: the columns of that family. */
	bool is_csv;
	int count;
	int cells[MAX_GROUPS];
	char identifiers[MAX_GROUPS][sizeof(uint64_t)];

	/* Fixed width: each row's signposts, if one of them leads to the family. */
	const int64_t *signposts;
	int signpost_shift;

	char padded[MAX_GROUP_LENGTH + TEXT_PADDING];
} GroupWalk;

/* Where a walk stands.  It is kept apart so that it can stay in registers. */
typedef struct Group
{
	int row;
	int next;  /* CSV: the column to try next */
	Text rest; /* fixed width: what is left of the line */
	const char *identifier;
	const GroupShape *shape;
	const char *body; /* at its full width; NULL if a cell does not fit its shape */
	Text written;
} Group;

static inline bool
in_family(const GroupWalk *walk, const char *identifier)
{
	return walk->family == NULL || memcmp(identifier, walk->family, 2) == 0;
}

static inline Text
groups_of(const Batch *batch, int row)
{
	Text section =
		text_from(batch_text(batch, record_batch(batch)->records[row]), ISD_FIXED_LENGTH);

	return text_begins(section, "ADD") ? text_from(section, MARKER_LENGTH) : section;
}

static inline int
signpost_shift(const char *family)
{
	for (int i = 0; i < COUNT_OF(signposted); i++)
		if (strcmp(family, signposted[i]) == 0)
			return i * SIGNPOST_BITS;
	return NO_SIGNPOST;
}

/* One walk finds where each family that comes late starts, or else where the groups end. */
void
derive_signposts(Batch *batch, Vector *out)
{
	const GroupTable *table = group_table();
	uint64_t fields[FAMILY_KEYS] = {0};
	uint64_t each = 0;

	for (int i = 0; i < COUNT_OF(signposted); i++)
	{
		each |= UINT64_C(1) << i * SIGNPOST_BITS;
		fields[family_key(signposted[i])] = (uint64_t) FURTHEST_SIGNPOST << i * SIGNPOST_BITS;
	}
	for (int row = 0; row < batch->count; row++)
	{
		Text groups = text_slice(groups_of(batch, row), 0, FURTHEST_SIGNPOST);
		uint64_t unseen = UINT64_MAX;
		uint64_t signposts = 0;

		for (size_t at = 0, length;
			 (length = group_length(table, groups.bytes + at)) > 0 && at + length <= groups.length;
			 at += length)
		{
			unseen &= ~fields[family_key(groups.bytes + at)];
			signposts += length * each & unseen;
		}
		out->values[row] = (int64_t) signposts;
	}
}

static void
walk_init(GroupWalk *walk, Batch *batch, const char *family)
{
	const Line *header = &record_batch(batch)->owner->found.line;

	walk->batch = batch;
	walk->table = group_table();
	walk->family = family;
	walk->is_csv = record_batch(batch)->layout->framing != FRAME_LINES;
	walk->count = 0;
	walk->signpost_shift = family != NULL ? signpost_shift(family) : NO_SIGNPOST;
	walk->signposts = !walk->is_csv && walk->signpost_shift != NO_SIGNPOST ?
						  batch_values(batch, COLUMN_SIGNPOSTS) :
						  NULL;
	for (int i = 0; walk->is_csv && i < header->count && walk->count < MAX_GROUPS; i++)
	{
		char *identifier = walk->identifiers[walk->count];

		if (header->cells[i].length != GROUP_ID_LENGTH)
			continue;
		for (int at = 0; at < GROUP_ID_LENGTH; at++)
		{
			char c = header->cells[i].bytes[at];

			identifier[at] = (char) (is_letter(c) ? c & ~0x20 : c);
		}
		if (in_family(walk, identifier) && group_length(walk->table, identifier) > 0)
			walk->cells[walk->count++] = i;
	}
}

static inline Group
before_groups(const GroupWalk *walk, int row)
{
	Group group = {row, .rest = groups_of(walk->batch, row)};

	if (walk->signposts != NULL)
		group.rest =
			text_from(group.rest, walk->signposts[row] >> walk->signpost_shift & FURTHEST_SIGNPOST);
	return group;
}

/* Takes the commas out of a cell, and restores zeros that a spreadsheet dropped. */
static const char *
join_fields(const GroupShape *shape, Text cell, char *body)
{
	char *out = body;

	for (const uint8_t *width = shape->widths; *width != 0; out += *width++)
	{
		const char *comma = memchr(cell.bytes, ',', cell.length);
		Text field = {cell.bytes, comma != NULL ? (size_t) (comma - cell.bytes) : cell.length};
		bool is_number = text_all_digits(field);

		if (field.length > *width)
			return NULL;
		memset(out, is_number ? '0' : ' ', *width);
		memcpy(out + (is_number ? *width - field.length : 0), field.bytes, field.length);
		cell = text_from(cell, field.length + 1);
	}
	return body;
}

static inline bool
next_in_cells(GroupWalk *walk, Group *group)
{
	while (group->next < walk->count)
	{
		group->written = batch_cell(
			walk->batch, (Place){&(FieldLocation){0}, walk->cells[group->next]}, group->row);
		group->identifier = walk->identifiers[group->next++];
		if (group->written.length == 0 ||
			(group->written.length < 5 && is_null_word(group->written)))
			continue;
		group->shape = group_shape(walk->table, group->identifier);
		group->body = join_fields(group->shape, group->written, walk->padded);
		return true;
	}
	return false;
}

static ALWAYS_INLINE bool
next_group(GroupWalk *walk, Group *group)
{
	size_t length;

	if (walk->is_csv)
		return next_in_cells(walk, group);
	while (group->rest.length >= GROUP_ID_LENGTH &&
		   (length = group_length(walk->table, group->rest.bytes)) > 0)
	{
		group->identifier = group->rest.bytes;
		group->body = group->identifier + GROUP_ID_LENGTH;
		group->written = (Text){group->body, length - GROUP_ID_LENGTH};

		/* The line may have lost its trailing blanks. */
		if (RARELY(length > group->rest.length))
		{
			length = group->rest.length;
			group->written.length = length - GROUP_ID_LENGTH;
			group->body = memcpy(memset(walk->padded, ' ', MAX_GROUP_LENGTH), group->body,
								 group->written.length);
		}
		group->rest = (Text){group->rest.bytes + length, group->rest.length - length};
		group->shape = group_shape(walk->table, group->identifier);
		if (in_family(walk, group->identifier))
			return true;
	}
	return false;
}

static int64_t
reject_group(Batch *batch, int row, Text written, const Vector *out)
{
	batch_reject(batch, row, out, PROBLEM_VALUE, written,
				 "not a valid number in its group of the additional section", NULL);
	return NULL_VALUE;
}

static inline int64_t
read_group_value(Batch *batch, const Group *group, const Vector *out)
{
	const GroupValue *place = out->binding->field->detail;
	const char *digit = group->body + place->offset;
	const char *end = digit + place->width;
	bool negative = *digit == '-';
	char quality = group->body[place->quality_offset];
	int64_t value = 0;

	for (digit += negative || *digit == '+'; digit < end; digit++)
	{
		if (!is_digit(*digit))
			return reject_group(batch, group->row, group->written, out);
		value = value * 10 + *digit - '0';
	}
	if (is_bad_quality(quality) && !batch->schema->settings.all_quality)
		return NULL_VALUE;
	if (place->can_be_trace && *end == '2')
		return 0;
	if (value == out->binding->field->missing || (place->largest > 0 && value > place->largest))
		return NULL_VALUE;
	return negative ? -value : value;
}

void
decode_group_value(Batch *batch, Vector *out)
{
	const GroupValue *place = out->binding->field->detail;
	const Text *types = place->on_reports != NULL ? batch_texts(batch, COLUMN_REPORT_TYPE) : NULL;
	GroupWalk walk;

	walk_init(&walk, batch, place->family);
	for (int row = 0; row < batch->count; row++)
	{
		int64_t value = NULL_VALUE;

		if (types == NULL || place->on_reports(types[row]))
			for (Group group = before_groups(&walk, row);
				 value == NULL_VALUE && next_group(&walk, &group);)
			{
				if (group.body == NULL)
					reject_group(batch, row, group.written, out);
				else if (place->selects == NULL || place->selects(group.body))
					value = read_group_value(batch, &group, out);
			}
		out->values[row] = value;
	}
}

/* Copies whole words, and more fields than most groups have: a loop of varying length costs more.
 */
static inline char *
write_group(char *out, const Group *group)
{
	const GroupShape *shape = group->shape;
	const char *field = group->body;
	char *end = out + GROUP_ID_LENGTH + shape->length + shape->field_count;

	memcpy(out, group->identifier, sizeof(uint32_t));
	out += GROUP_ID_LENGTH;
	for (int first = 0; first < shape->field_count; first += MAX_GROUP_FIELDS / 2)
	{
		uint64_t widths = load_word(shape->widths + first);

		for (int i = 0; i < MAX_GROUP_FIELDS / 2; i++, widths >>= 8)
		{
			size_t width = widths & 0xff;

			memcpy(out, field, 8);
			out[width] = ',';
			out += width + 1;
			field += width;
		}
	}
	end[-1] = '\n';
	return end;
}

void
decode_additional(Batch *batch, Vector *out)
{
	size_t longest_line = GROUP_ID_LENGTH + MAX_GROUP_LENGTH + MAX_GROUP_FIELDS + 8;
	ByteBuffer lines = {.arena = batch_arena(batch)};
	size_t ends[BATCH_ROWS] = {0};
	bool all_valid;
	GroupWalk walk;

	walk_init(&walk, batch, NULL);
	for (int row = 0; row < batch->count; row++)
	{
		char *end = buffer_extend(&lines, MAX_GROUPS * longest_line);
		Group group = before_groups(&walk, row);

		for (int count = 0; count < MAX_GROUPS && next_group(&walk, &group); count++)
		{
			if (group.body == NULL ||
				(walk.is_csv && memchr(group.body, '\n', group.shape->length)))
				reject_group(batch, row, group.written, out);
			else
				end = write_group(end, &group);
		}
		lines.length = end - lines.bytes;
		ends[row] = lines.length;
	}
	all_valid = lines.length > 0 && is_database_text(batch, buffer_text(&lines));
	for (int row = 0; row < batch->count; row++)
	{
		size_t start = row > 0 ? ends[row - 1] : 0;
		Text own = text_slice(buffer_text(&lines), start, ends[row] - start);

		out->texts[row] = all_valid && own.length > 0 ? own : checked_text(batch, row, out, own);
	}
}

/* Each remark states its length, which may overshoot the line. */
static Text
join_remarks(Batch *batch, Text section)
{
	Text joined = NULL_TEXT;
	char *copy = NULL;

	while (text_has_shape(section, "AAA999") && !text_begins(section, "EQD") &&
		   !text_begins(section, "QNN"))
	{
		const char *digits = section.bytes + MARKER_LENGTH;
		size_t length = (digits[0] - '0') * 100 + (digits[1] - '0') * 10 + digits[2] - '0';
		Text remark = text_trim(text_slice(section, REMARK_HEAD_LENGTH, length));

		if (joined.length == 0)
			joined = remark;
		else
		{
			if (copy == NULL)
				joined.bytes = copy = memcpy(batch_alloc(batch, joined.length + section.length),
											 joined.bytes, joined.length);
			copy[joined.length++] = ' ';
			memcpy(copy + joined.length, remark.bytes, remark.length);
			joined.length += remark.length;
		}
		section = text_from(section, REMARK_HEAD_LENGTH + length);
	}
	return joined;
}

void
decode_remarks(Batch *batch, Vector *out)
{
	GroupWalk walk;

	/* No group is of this family, so one step passes them all. */
	walk_init(&walk, batch, NO_FAMILY);
	for (int row = 0; row < batch->count; row++)
	{
		Group group = before_groups(&walk, row);
		Text remarks = NULL_TEXT;

		if (!next_group(&walk, &group) && text_begins(group.rest, "REM"))
			remarks = join_remarks(batch, text_from(group.rest, MARKER_LENGTH));
		out->texts[row] = checked_text(batch, row, out, remarks);
	}
}

void
decode_remarks_cell(Batch *batch, Vector *out)
{
	decode_text_or_null_word(batch, out);
	for (int row = 0; row < batch->count; row++)
	{
		Text joined = join_remarks(batch, out->texts[row]);

		/* Lengths count the file's bytes, so they could cut a converted character in two. */
		if (joined.length > 0 && is_database_text(batch, joined))
			out->texts[row] = joined;
	}
}

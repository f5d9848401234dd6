/*
 * isd_additional.c
 *		ISD's additional section and remarks, in both layouts.
 *
 * A fixed-width line is walked from the left and never searched, since remarks
 * contain look-alikes of every identifier.  An unknown group ends the walk.
 */
#include "format/isd.h"
#include "record/records.h"

#define MARKER_LENGTH 3
#define REMARK_HEAD_LENGTH 6 /* its kind and its length */
#define MAX_GROUPS 256		 /* in one record; there are fewer identifiers */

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

	int row;
	int next;
	Text rest; /* fixed width: what is left of the line */

	const char *identifier;
	const GroupShape *shape;
	const char *body; /* at its full width; NULL if a cell does not fit its shape */
	Text written;
	char padded[MAX_GROUP_LENGTH + TEXT_PADDING];
} GroupWalk;

static inline bool
in_family(const GroupWalk *walk, const char *identifier)
{
	return walk->family == NULL || memcmp(identifier, walk->family, 2) == 0;
}

static inline Text
groups_of(const Batch *batch, int row)
{
	Text section = text_from(batch_text(batch, batch->records[row]), ISD_FIXED_LENGTH);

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
	const Line *header = &batch->source->found.line;

	walk->batch = batch;
	walk->table = group_table();
	walk->family = family;
	walk->is_csv = batch->layout->framing != FRAME_LINES;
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

static inline void
walk_start(GroupWalk *walk, int row)
{
	walk->row = row;
	walk->next = 0;
	walk->rest = groups_of(walk->batch, row);
	if (walk->signposts != NULL)
		walk->rest =
			text_from(walk->rest, walk->signposts[row] >> walk->signpost_shift & FURTHEST_SIGNPOST);
}

/* Takes the commas out of a cell, and restores zeros that a spreadsheet dropped. */
static const char *
join_fields(GroupWalk *walk, Text cell)
{
	char *out = walk->padded;

	for (const uint8_t *width = walk->shape->widths; *width != 0; out += *width++)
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
	return walk->padded;
}

static bool
next_in_cells(GroupWalk *walk)
{
	Batch *batch = walk->batch;

	while (walk->next < walk->count)
	{
		walk->written =
			batch_cell(batch, (Place){&(Source){0}, walk->cells[walk->next]}, walk->row);
		walk->identifier = walk->identifiers[walk->next++];
		if (walk->written.length == 0 || (walk->written.length < 5 && is_null_word(walk->written)))
			continue;
		walk->shape = find_group_shape(walk->identifier);
		walk->body = join_fields(walk, walk->written);
		return true;
	}
	return false;
}

static inline bool
walk_next(GroupWalk *walk)
{
	size_t length;

	if (walk->is_csv)
		return next_in_cells(walk);
	for (Text group = walk->rest;
		 group.length >= GROUP_ID_LENGTH && (length = group_length(walk->table, group.bytes)) > 0;
		 group = walk->rest)
	{
		const GroupShape *shape;

		walk->rest = text_from(group, length);
		if (!in_family(walk, group.bytes))
			continue;
		shape = find_group_shape(group.bytes);
		walk->identifier = group.bytes;
		walk->shape = shape;
		walk->written = text_slice(group, GROUP_ID_LENGTH, shape->length);
		walk->body = walk->written.bytes;

		/* The line may have lost its trailing blanks. */
		if (RARELY(walk->written.length < shape->length))
			walk->body = memcpy(memset(walk->padded, ' ', shape->length), walk->written.bytes,
								walk->written.length);
		return true;
	}
	return false;
}

static int64_t
reject_group(const GroupWalk *walk, const Vector *out)
{
	batch_reject(walk->batch, walk->row, out, PROBLEM_VALUE, walk->written,
				 "not a valid number in its group of the additional section", NULL);
	return NULL_VALUE;
}

static int64_t
read_group_value(const GroupWalk *walk, const Vector *out)
{
	const GroupValue *place = out->field->detail;
	const char *digit = walk->body + place->offset;
	const char *end = digit + place->width;
	bool negative = *digit == '-';
	char quality = walk->body[place->quality_offset];
	int64_t value = 0;

	for (digit += negative || *digit == '+'; digit < end; digit++)
	{
		if (!is_digit(*digit))
			return reject_group(walk, out);
		value = value * 10 + *digit - '0';
	}
	if (quality != '\0' && strchr(ISD_BAD_QUALITY, quality) != NULL &&
		!walk->batch->schema->settings.all_quality)
		return NULL_VALUE;
	if (place->can_be_trace && *end == '2')
		return 0;
	if (value == out->field->missing || (place->largest > 0 && value > place->largest))
		return NULL_VALUE;
	return negative ? -value : value;
}

void
decode_group_value(Batch *batch, Vector *out)
{
	const GroupValue *place = out->field->detail;
	const Text *types = place->on_reports != NULL ? batch_texts(batch, COLUMN_REPORT_TYPE) : NULL;
	GroupWalk walk;

	walk_init(&walk, batch, place->family);
	for (int row = 0; row < batch->count; row++)
	{
		int64_t value = NULL_VALUE;

		if (types == NULL || place->on_reports(types[row]))
			for (walk_start(&walk, row); value == NULL_VALUE && walk_next(&walk);)
			{
				if (walk.body == NULL)
					reject_group(&walk, out);
				else if (place->selects == NULL || place->selects(walk.body))
					value = read_group_value(&walk, out);
			}
		out->values[row] = value;
	}
}

/* Copies whole words, and more fields than most groups have: a loop of varying length costs more.
 */
static char *
write_group(char *out, const GroupWalk *walk)
{
	const GroupShape *shape = walk->shape;
	const char *field = walk->body;
	char *end = out + GROUP_ID_LENGTH + shape->length + shape->field_count;

	memcpy(out, walk->identifier, sizeof(uint32_t));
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
	ByteBuffer lines = {.arena = batch->row_arena};
	size_t ends[BATCH_ROWS] = {0};
	bool all_valid;
	GroupWalk walk;

	batch->row_arena_used = true;
	walk_init(&walk, batch, NULL);
	for (int row = 0; row < batch->count; row++)
	{
		walk_start(&walk, row);
		for (int count = 0; count < MAX_GROUPS && walk_next(&walk); count++)
		{
			char *end;

			if (walk.body == NULL || (walk.is_csv && memchr(walk.body, '\n', walk.shape->length)))
			{
				reject_group(&walk, out);
				continue;
			}
			end = write_group(buffer_extend(&lines, longest_line), &walk);
			lines.length = end - lines.bytes;
		}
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
		Text remarks = NULL_TEXT;

		walk_start(&walk, row);
		if (!walk_next(&walk) && text_begins(walk.rest, "REM"))
			remarks = join_remarks(batch, text_from(walk.rest, MARKER_LENGTH));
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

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

/* A walk over the groups of one record after another. */
typedef struct Groups
{
	Batch *batch;
	const char *family; /* NULL for all */

	/* CSV: the columns of that family. */
	bool is_csv;
	int count;
	int cells[MAX_GROUPS];
	char identifiers[MAX_GROUPS][GROUP_ID_LENGTH];

	int row;
	int next;
	Text rest; /* fixed width: what is left of the line */

	const char *identifier;
	const GroupShape *shape;
	const char *body; /* at its full width; NULL if a cell does not fit its shape */
	Text written;
	char padded[MAX_GROUP_LENGTH + TEXT_PADDING];
} Groups;

static inline bool
in_family(const Groups *groups, const char *identifier)
{
	return groups->family == NULL || memcmp(identifier, groups->family, 2) == 0;
}

static void
groups_init(Groups *groups, Batch *batch, const char *family)
{
	const Line *header = &batch->source->found.line;

	groups->batch = batch;
	groups->family = family;
	groups->is_csv = batch->layout->framing != FRAME_LINES;
	groups->count = 0;
	for (int i = 0; groups->is_csv && i < header->count && groups->count < MAX_GROUPS; i++)
	{
		char *identifier = groups->identifiers[groups->count];

		if (header->cells[i].length != GROUP_ID_LENGTH)
			continue;
		for (int at = 0; at < GROUP_ID_LENGTH; at++)
		{
			char c = header->cells[i].bytes[at];

			identifier[at] = (char) (is_letter(c) ? c & ~0x20 : c);
		}
		if (in_family(groups, identifier) && find_group_shape(identifier) != NULL)
			groups->cells[groups->count++] = i;
	}
}

static inline void
groups_start(Groups *groups, int row)
{
	groups->row = row;
	groups->next = 0;
	groups->rest =
		text_from(batch_text(groups->batch, groups->batch->records[row]), ISD_FIXED_LENGTH);
	if (text_begins(groups->rest, "ADD"))
		groups->rest = text_from(groups->rest, MARKER_LENGTH);
}

/* Takes the commas out of a cell, and restores zeros that a spreadsheet dropped. */
static const char *
join_fields(Groups *groups, Text cell)
{
	char *out = groups->padded;

	for (const uint8_t *width = groups->shape->widths; *width != 0; out += *width++)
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
	return groups->padded;
}

static bool
next_in_cells(Groups *groups)
{
	Batch *batch = groups->batch;

	while (groups->next < groups->count)
	{
		Span cell;

		batch->ops->find_cells(batch->frame, &batch->records[groups->row], 1,
							   groups->cells[groups->next], &cell);
		groups->identifier = groups->identifiers[groups->next++];
		groups->written = batch_text(batch, cell);
		if (cell.start == cell.end || (cell.end - cell.start < 5 && is_null_word(groups->written)))
			continue;
		groups->shape = find_group_shape(groups->identifier);
		groups->body = join_fields(groups, groups->written);
		return true;
	}
	return false;
}

static inline bool
groups_next(Groups *groups)
{
	const GroupShape *shape;

	if (groups->is_csv)
		return next_in_cells(groups);
	while (groups->rest.length >= GROUP_ID_LENGTH &&
		   (shape = find_group_shape(groups->rest.bytes)) != NULL)
	{
		Text group = groups->rest;

		groups->rest = text_from(group, GROUP_ID_LENGTH + shape->length);
		if (!in_family(groups, group.bytes))
			continue;
		groups->identifier = group.bytes;
		groups->shape = shape;
		groups->written = text_slice(group, GROUP_ID_LENGTH, shape->length);
		groups->body = groups->written.bytes;

		/* The line may have lost its trailing blanks. */
		if (RARELY(groups->written.length < shape->length))
			groups->body = memcpy(memset(groups->padded, ' ', shape->length), groups->written.bytes,
								  groups->written.length);
		return true;
	}
	return false;
}

static int64_t
reject_group(const Groups *groups, const Vector *out)
{
	batch_reject(groups->batch, groups->row, out, PROBLEM_VALUE, groups->written,
				 "not a valid number in its group of the additional section", NULL);
	return NULL_VALUE;
}

static int64_t
read_group_value(const Groups *groups, const Vector *out)
{
	const GroupValue *place = out->field->detail;
	const char *digit = groups->body + place->offset;
	const char *end = digit + place->width;
	bool negative = *digit == '-';
	char quality = groups->body[place->quality_offset];
	int64_t value = 0;

	for (digit += negative || *digit == '+'; digit < end; digit++)
	{
		if (!is_digit(*digit))
			return reject_group(groups, out);
		value = value * 10 + *digit - '0';
	}
	if (quality != '\0' && strchr(ISD_BAD_QUALITY, quality) != NULL &&
		!groups->batch->schema->settings.all_quality)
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
	Groups groups;

	groups_init(&groups, batch, place->family);
	for (int row = 0; row < batch->count; row++)
	{
		int64_t value = NULL_VALUE;

		if (types == NULL || place->on_reports(types[row]))
			for (groups_start(&groups, row); value == NULL_VALUE && groups_next(&groups);)
			{
				if (groups.body == NULL)
					reject_group(&groups, out);
				else if (place->selects == NULL || place->selects(groups.body))
					value = read_group_value(&groups, out);
			}
		out->values[row] = value;
	}
}

static char *
write_group(char *out, const Groups *groups)
{
	const char *field = groups->body;
	char padded[MAX_GROUP_LENGTH + 8];

	/* Whole words are copied, which needs room behind the last field. */
	field = memcpy(padded, field, sizeof(padded));
	memcpy(out, groups->identifier, GROUP_ID_LENGTH);
	out += GROUP_ID_LENGTH;
	for (const uint8_t *width = groups->shape->widths; *width != 0; field += *width++)
	{
		memcpy(out, field, 8);
		out += *width;
		*out++ = ',';
	}
	out[-1] = '\n';
	return out;
}

void
decode_additional(Batch *batch, Vector *out)
{
	size_t longest_line = GROUP_ID_LENGTH + MAX_GROUP_LENGTH + MAX_GROUP_FIELDS + 8;
	ByteBuffer lines = {.arena = batch->row_arena};
	size_t ends[BATCH_ROWS];
	Groups groups;

	batch->row_arena_used = true;
	groups_init(&groups, batch, NULL);
	for (int row = 0; row < batch->count; row++)
	{
		groups_start(&groups, row);
		for (int count = 0; count < MAX_GROUPS && groups_next(&groups); count++)
		{
			char *end;

			if (groups.body == NULL ||
				(groups.is_csv && memchr(groups.body, '\n', groups.shape->length)))
			{
				reject_group(&groups, out);
				continue;
			}
			end = write_group(buffer_extend(&lines, longest_line), &groups);
			lines.length = end - lines.bytes;
		}
		ends[row] = lines.length;
	}
	for (int row = 0; row < batch->count; row++)
	{
		size_t start = row > 0 ? ends[row - 1] : 0;

		out->texts[row] = checked_text(batch, row, out,
									   text_slice(buffer_text(&lines), start, ends[row] - start));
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
	Groups groups;

	groups_init(&groups, batch, "--");
	if (groups.is_csv)
		decode_text_or_null_word(batch, out);
	for (int row = 0; row < batch->count; row++)
	{
		Text section = NULL_TEXT;

		if (groups.is_csv && !text_has_shape(section = out->texts[row], "AAA999"))
			continue;
		if (!groups.is_csv)
		{
			/* No group is of that family, so one step passes them all. */
			groups_start(&groups, row);
			if (!groups_next(&groups) && text_begins(groups.rest, "REM"))
				section = text_from(groups.rest, MARKER_LENGTH);
		}
		section = join_remarks(batch, section);
		out->texts[row] =
			groups.is_csv && section.length > 0 ? section : checked_text(batch, row, out, section);
	}
}

/*
 * isd_additional.c
 *		ISD's additional groups and remarks as they are written.
 */
#include "isd/isd_walk.h"

#define REMARK_HEAD_LENGTH 6 /* its kind and its length */

/* What write_group may touch. */
#define GROUP_ROOM (GROUP_ID_LENGTH + MAX_GROUP_LENGTH + MAX_GROUP_FIELDS + 8)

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

static char *
write_unknown_group(char *out, const Group *group)
{
	NCDC_ASSERT(out != NULL && group->written.length > 0);
	memcpy(out, group->identifier, GROUP_ID_LENGTH);
	memcpy(out + GROUP_ID_LENGTH, group->written.bytes, group->written.length);
	out += GROUP_ID_LENGTH + group->written.length;
	*out = '\n';
	return out + 1;
}

/* A name such as AJ1 or AJ1.4.  The part is 0 for all of the group. */
static bool
parse_group_name(const char *name, char identifier[sizeof(uint64_t)], int64_t *part)
{
	Text rest = text_from(text_of(name), GROUP_ID_LENGTH);

	*part = 0;
	if (!take_identifier(text_of(name), identifier) || group_length(group_table(), identifier) == 0)
		return false;
	return rest.length == 0 ||
		   (rest.bytes[0] == '.' && text_all_digits(text_from(rest, 1)) &&
			parse_decimal(text_from(rest, 1), 0, ROUND_NEVER, part) && *part >= 1 &&
			*part <= group_shape(group_table(), identifier)->field_count);
}

/* Copies a group's fields, or one of them, to where there is GROUP_ROOM. */
static Text
copy_fields(char *room, const Group *group, int64_t part)
{
	size_t start = GROUP_ID_LENGTH;
	size_t end = write_group(room, group) - 1 - room;

	for (int64_t i = 1; i < part; i++)
		start += group->shape->widths[i - 1] + 1;
	return text_trim((Text){room + start, part > 0 ? group->shape->widths[part - 1] : end - start});
}

static int64_t
read_named_number(Batch *batch, int row, const Vector *out, Text text)
{
	int64_t value;

	if (text.bytes == NULL || text.length == 0)
		return NULL_VALUE;
	if (parse_decimal(text, 0, ROUND_NEVER, &value) && memchr(text.bytes, ',', text.length) == NULL)
		return out->column->type == TYPE_FLOAT ? float_to_value((double) value) : value;
	batch_reject(batch, row, out, PROBLEM_VALUE, text, "not a valid number", NULL);
	return NULL_VALUE;
}

static void
decode_named_group(Batch *batch, Vector *out)
{
	char *room = batch_alloc(batch, (size_t) batch->count * GROUP_ROOM);
	char identifier[sizeof(uint64_t)];
	int64_t part;
	GroupWalk walk;

	if (!parse_group_name(out->column->name, identifier, &part))
		NCDC_ASSERT(false);
	walk_init(&walk, batch, out, ALL_FAMILIES, ALL_ROWS);
	walk_only(&walk, identifier);
	for (int row = 0; row < batch->count; row++, room += GROUP_ROOM)
	{
		Text text = NULL_TEXT;

		for (Group group = before_groups(&walk, row);
			 text.bytes == NULL && next_group(&walk, &group);)
			if (memcmp(group.identifier, identifier, GROUP_ID_LENGTH) == 0 && group.shape != NULL)
				text = copy_fields(room, &group, part);
		if (column_is_text(out->column))
			out->texts[row] = checked_text(batch, row, out, text);
		else
			out->values[row] = read_named_number(batch, row, out, text);
	}
}

Decoder
group_decoder(const char *name)
{
	char identifier[sizeof(uint64_t)];
	int64_t part;

	return parse_group_name(name, identifier, &part) ? decode_named_group : NULL;
}

/* One pass serves a sound fixed-width line.  NULL for any other. */
static inline char *
write_sound_groups(char *out, const GroupTable *table, Text rest)
{
	size_t length;

	for (int count = 0; count < MAX_GROUPS && (length = whole_group_length(table, rest)) > 0;
		 count++)
	{
		out = write_group(out, &(Group){.identifier = rest.bytes,
										.shape = group_shape(table, rest.bytes),
										.body = rest.bytes + GROUP_ID_LENGTH});
		rest = (Text){rest.bytes + length, rest.length - length};
	}
	return ends_groups(rest) ? out : NULL;
}

static char *
write_groups(char *out, GroupWalk *walk, int row)
{
	Group group = before_groups(walk, row);

	for (int count = 0; count < MAX_GROUPS && next_group(walk, &group); count++)
		out = group.shape != NULL ? write_group(out, &group) : write_unknown_group(out, &group);
	return out;
}

void
decode_additional(Batch *batch, Vector *out)
{
	ByteBuffer lines = {.arena = batch_arena(batch)};
	size_t ends[BATCH_ROWS] = {0};
	bool all_valid;
	GroupWalk walk;

	walk_init(&walk, batch, out, ALL_FAMILIES, FEW_ROWS);
	for (int row = 0; row < batch->count; row++)
	{
		Span record = record_batch(batch)->records[row];
		char *room =
			buffer_extend(&lines, (size_t) MAX_GROUPS * GROUP_ROOM + record.end - record.start);
		char *end =
			walk.is_csv ? NULL : write_sound_groups(room, walk.table, groups_of(batch, row));

		lines.length = (end != NULL ? end : write_groups(room, &walk, row)) - lines.bytes;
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

/* Each remark states its length, which may overshoot the line.  Leaves what follows them. */
static Text
join_remarks(Batch *batch, Text *rest)
{
	Text section = *rest;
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
	*rest = section;
	return joined;
}

void
decode_remarks(Batch *batch, Vector *out)
{
	GroupWalk walk;

	walk_init(&walk, batch, out, ALL_FAMILIES, FEW_ROWS);
	NCDC_ASSERT(!walk.is_csv);
	for (int row = 0; row < batch->count; row++)
	{
		Text rest = groups_of(batch, row);
		Text remarks = NULL_TEXT;

		for (size_t length; (length = whole_group_length(walk.table, rest)) > 0;)
			rest = (Text){rest.bytes + length, rest.length - length};
		if (RARELY(!ends_groups(rest)) && before_groups(&walk, row).is_damaged)
			report_damage(&walk, row);
		else if (text_begins(rest, "REM"))
		{
			rest = text_from(rest, MARKER_LENGTH);
			remarks = join_remarks(batch, &rest);
			if (!text_begins(rest, "EQD") && !text_begins(rest, "QNN") && line_is_cut(batch, row))
			{
				batch_reject(batch, row, out, PROBLEM_VALUE, remarks,
							 "the line is cut short in its remarks", DOWNLOAD_AGAIN);
				remarks = NULL_TEXT;
			}
		}
		out->texts[row] = checked_text(batch, row, out, remarks);
	}
}

void
decode_remarks_cell(Batch *batch, Vector *out)
{
	decode_text_or_null_word(batch, out);
	for (int row = 0; row < batch->count; row++)
	{
		Text section = out->texts[row];
		Text joined = join_remarks(batch, &section);

		/* Lengths count the file's bytes, so they could cut a converted character in two. */
		if (joined.length > 0 && is_database_text(batch, joined))
			out->texts[row] = joined;
	}
}

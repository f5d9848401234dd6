/*
 * decode_text.c
 *		Decoders of text.
 */
#include "record/decode.h"

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

/* Sets the top bit of bytes that are zero, a quote or not ASCII, and perhaps of later ones. */
static inline uint64_t
odd_bytes(uint64_t word)
{
	return word | (word - EACH_BYTE(1)) | ((word ^ EACH_BYTE('"')) - EACH_BYTE(1));
}

static inline bool
is_plain(Text text)
{
	uint64_t odd = 0;
	size_t at = 0;

	/* Two words at a time, so that most texts take one turn whatever their length. */
	do
	{
		size_t left = text.length - at;

		odd |= (odd_bytes(load_word(text.bytes + at)) & first_bytes(left)) |
			   (odd_bytes(load_word(text.bytes + at + 8)) & first_bytes(left - LESSER(left, 8)));
		at += 16;
	} while (at < text.length);
	return (odd & EACH_BYTE(0x80)) == 0;
}

static Text
undouble_quotes(Batch *batch, Text text)
{
	char *out = batch_alloc(batch, text.length);
	size_t length = 0;

	for (size_t at = 0; at < text.length; at++)
	{
		out[length++] = text.bytes[at];
		at += text.bytes[at] == '"' && at + 1 < text.length && text.bytes[at + 1] == '"';
	}
	return (Text){out, length};
}

static Text
convert(Batch *batch, int row, const Vector *vector, Text text)
{
	Text converted = text;

	batch->row_arena_used = true;
	if (host_convert_text(batch->row_arena, batch->schema->settings.encoding, &converted))
		return converted;
	if (memchr(text.bytes, 0, text.length) != NULL)
		batch_reject(batch, row, vector, PROBLEM_ENCODING, text,
					 "the text has a zero byte (0x00), which no encoding allows", NULL);
	else
		batch_reject(batch, row, vector, PROBLEM_ENCODING, text,
					 "the text is not valid in the table's encoding",
					 "Set the option encoding to the file's, such as 'WIN1252' or 'LATIN1'.");
	return NULL_TEXT;
}

Text
checked_text(Batch *batch, int row, const Vector *vector, Text text)
{
	return text.length == 0 ? NULL_TEXT : is_plain(text) ? text : convert(batch, row, vector, text);
}

bool
is_database_text(Batch *batch, Text text)
{
	Text converted = text;

	batch->row_arena_used = true;
	return host_convert_text(batch->row_arena, batch->schema->settings.encoding, &converted) &&
		   text_equal(converted, text);
}

void
trim_cells(Batch *batch, Vector *out, const Span *cells)
{
	const char *bytes = batch->frame->text;
	Text *texts = out->texts;

	for (int row = 0, count = batch->count; row < count; row++)
	{
		Text text = {bytes + cells[row].start, cells[row].end - cells[row].start};

		if ((text = text_trim(text)).length == 0)
			text = NULL_TEXT;
		else if (RARELY(!is_plain(text)))
		{
			if (batch->frame->has_quotes && (bytes + cells[row].start)[-1] == '"')
				text = undouble_quotes(batch, text);
			text = convert(batch, row, out, text);
		}
		texts[row] = text;
	}
}

void
decode_text(Batch *batch, Vector *out)
{
	const char *missing = out->field->detail;
	Span cells[BATCH_ROOM];

	batch_cells(batch, out->value, cells);
	trim_cells(batch, out, cells);
	for (int row = 0; missing != NULL && row < batch->count; row++)
		if (out->texts[row].bytes != NULL && out->texts[row].bytes[0] == missing[0] &&
			text_is(out->texts[row], missing))
			out->texts[row] = NULL_TEXT;
}

void
decode_text_or_null_word(Batch *batch, Vector *out)
{
	decode_text(batch, out);
	for (int row = 0; row < batch->count; row++)
	{
		Text text = out->texts[row];

		if (text.length - 1 < 8 && !is_digit(text.bytes[0]) &&
			((text.bytes[0] | 0x20) == 'n' || !is_letter(text.bytes[0])) && is_null_word(text))
			out->texts[row] = NULL_TEXT;
	}
}

void
decode_file(Batch *batch, Vector *out)
{
	Text path;

	batch->row_arena_used = true;
	path = host_file_name(batch->row_arena, batch->path);
	for (int row = 0; row < batch->count; row++)
		out->texts[row] = path;
}

/*
 * recognise.c
 *		Telling from a text's first lines what it is.
 */
#include "text/recognise.h"

#include "input/names.h"
#include "input/stream.h"

/* Title rows, or a station list's preamble, may come first. */
#define LINES_SEARCHED 50

#define XLS_START "\xd0\xcf\x11\xe0"
#define DOWNLOAD_FAILED "The download probably failed. Fetch the file again, or remove it."
#define REPACK "Unpack it, or pack it with gzip, tar or zip."

typedef struct Signature
{
	const char *start;
	const char *what;
	const char *hint;
} Signature;

static const Signature binary_signatures[] = {
	{"\xff\xfe", "UTF-16 text", "Save it as UTF-8."},
	{"\xfe\xff", "UTF-16 text", "Save it as UTF-8."},
	{XLS_START, "a spreadsheet workbook (xls)", "Save it as CSV."},
	{"BZh91AY", "bzip2 data", REPACK},
	{"\xfd\x37zXZ", "xz data", REPACK},
	{"\x28\xb5\x2f\xfd", "zstd data", REPACK},
	{"7z\xbc\xaf", "a 7z archive", REPACK},
	{"Rar!\x1a", "a rar archive", REPACK},
	{"PAR1\x15", "a Parquet file", "Download the data set's text form."},
};

static const Signature text_signatures[] = {
	{"<?xml", "an XML or HTML page, not data", DOWNLOAD_FAILED},
	{"<", "an HTML page, not data", DOWNLOAD_FAILED},
	{"version https://git-lfs", "a Git LFS pointer, not data", "Run \"git lfs pull\"."},
};

/* A line, with the two ways to split it made on demand. */
typedef struct Candidate
{
	Line whole;
	Line split[2];
} Candidate;

static bool
explain_by(const Signature *signatures, int count, Text text, Problem *problem)
{
	for (int i = 0; i < count; i++)
		if (text_begins(text, signatures[i].start))
		{
			problem_set(problem, PROBLEM_UNRECOGNISED, signatures[i].hint,
						"unrecognised content: it is %s", signatures[i].what);
			return true;
		}
	return false;
}

static bool
explain_binary(Text head, Problem *problem)
{
	int alternations = 0;

	/* UTF-16 without a mark has a zero in every other byte. */
	for (size_t at = 1; at < LESSER(head.length, 9); at++)
		alternations += (head.bytes[at] == '\0') != (head.bytes[at - 1] == '\0');
	if (alternations == 8)
		head = text_of(binary_signatures[0].start);
	return explain_by(binary_signatures, COUNT_OF(binary_signatures), head, problem);
}

/* The next line that is not blank, or NULL_TEXT. */
static Text
take_line(Text *rest)
{
	while (rest->length > 0)
	{
		const char *feed = memchr(rest->bytes, '\n', rest->length);
		Text line = {rest->bytes, feed != NULL ? (size_t) (feed - rest->bytes) : rest->length};
		const char *carriage_return = memchr(line.bytes, '\r', line.length);

		if (carriage_return != NULL)
			line.length = carriage_return - line.bytes;
		*rest = text_from(*rest, line.length + 1);
		line = without_byte_order_mark(line);
		if (text_trim(line).length > 0 && !text_is(line, "\x1a"))
			return line;
	}
	return NULL_TEXT;
}

static bool
try_format(const Recogniser *recogniser, const Format *format, Candidate *candidate,
		   bool last_resort, Recognition *result)
{
	for (const Layout *layout = format->layouts; layout < format->layouts + format->layout_count;
		 layout++)
	{
		Line *line = &candidate->whole;
		Match match;

		if (layout->last_resort != last_resort || layout->match == NULL)
			continue;
		if (layout->framing != FRAME_LINES)
		{
			line = &candidate->split[layout->may_be_spaced];
			line->text = candidate->whole.text;
			if (line->cells == NULL)
				line_split(line, recogniser->frame, layout->may_be_spaced, recogniser->arena);
		}
		if ((match = layout->match(line)) != MATCH_NONE)
		{
			*result = (Recognition){TEXT_DATA, format, layout, *line, match == MATCH_HEADER};
			return true;
		}
	}
	return false;
}

static bool
try_line(const Recogniser *recogniser, Text line, bool last_resort, Recognition *result)
{
	Candidate candidate = {.whole = {.text = line, .dialect = {FRAME_LINES}}};

	host_check_interrupts();
	if (recogniser->expected != NULL &&
		try_format(recogniser, recogniser->expected, &candidate, last_resort, result))
		return true;
	for (const Format *const *format = recogniser->formats; *format != NULL; format++)
		if (*format != recogniser->expected &&
			try_format(recogniser, *format, &candidate, last_resort, result))
			return true;
	return false;
}

/* A line of prose can look like a short record. */
static bool
is_slight(const Recognition *result)
{
	return !result->has_header && result->line.text.length < 30;
}

/* A spreadsheet fills a title's row up with separators, so it would pass for a record. */
static size_t
after_padded_titles(Text head, const Line *record)
{
	char separator = record->dialect.separator;
	Text rest = head;

	for (;;)
	{
		size_t offset = rest.bytes - head.bytes;
		Text line = take_line(&rest);
		Text title = line;

		while (title.length > 0 && title.bytes[title.length - 1] == separator)
			title.length--;
		if (line.bytes == record->text.bytes || record->dialect.framing != FRAME_SEPARATED ||
			line.length - title.length + 1 != (size_t) record->count ||
			(title.length > 0 && is_digit(title.bytes[0])))
			return offset;
	}
}

/* Lines above a header are titles.  Other lines above data are broken records. */
static bool
search_lines(const Recogniser *recogniser, Text head, int lines, Recognition *result)
{
	Text rest = head;
	Text line;

	for (int i = 0; i < lines && (line = take_line(&rest)).bytes != NULL; i++)
		if (try_line(recogniser, line, false, result))
		{
			result->data_offset = result->has_header ? (size_t) (rest.bytes - head.bytes) :
													   after_padded_titles(head, &result->line);

			if (i == 0 || result->format == recogniser->expected || !is_slight(result))
				return true;
		}
	return false;
}

static Recognition
unrecognised(Text head, Text first_line, Problem *problem)
{
	if (!explain_by(text_signatures, COUNT_OF(text_signatures), text_trim(first_line), problem))
		problem_set(problem, PROBLEM_UNRECOGNISED,
					"Move the file away, narrow the path with a glob, or set on_error to 'ignore'.",
					memchr(head.bytes, 0, head.length) != NULL ?
						"unrecognised content: binary data" :
					first_line.length >= HEAD_BYTES ?
						"unrecognised content: the first line is longer than the limit of 64 kB" :
						"unrecognised content: it has no header or record of a known layout");
	if (problem->kind == PROBLEM_UNRECOGNISED)
	{
		problem->data = first_line;
		problem->line = 1;
	}
	return (Recognition){TEXT_UNRECOGNISED};
}

static bool
is_failed_download(const char *path, Text first_line)
{
	return text_begins(text_trim(first_line), "<") &&
		   (name_suggests_packing(path) || name_ends_with(path, ".csv"));
}

/* Observations and trips are dated.  So are some lists of stations, but their header tells. */
static bool
may_be_records(const Recogniser *recogniser, Text head)
{
	Recognition result;
	Text line;
	int lines = 0;
	int dated = 0;

	for (; lines < LINES_SEARCHED && (line = take_line(&head)).bytes != NULL; lines++)
		if (has_date_or_time(line))
			dated++;
		else if (try_line(recogniser, line, true, &result) && result.has_header)
			return false;
	return dated > 0 && 2 * dated >= lines;
}

/* Any text has words, so only what is plainly something else is passed over. */
static Recognition
recognise_words(const Recogniser *recogniser, const char *path, Text head, Problem *problem)
{
	Recognition result;

	if (!recogniser->named && name_is_document(path))
		return (Recognition){TEXT_COMPANION};
	if (!recogniser->named && search_lines(recogniser, head, 1, &result) && !is_slight(&result))
		return result;
	if (memchr(head.bytes, 0, LESSER(head.length, 8)) != NULL)
		return unrecognised(head, text_slice(head, 0, 0), problem);
	return (Recognition){TEXT_DATA, recogniser->expected, recogniser->expected->layouts,
						 .line.dialect = {FRAME_WORDS},
						 .data_offset = without_byte_order_mark(head).bytes - head.bytes};
}

Recognition
recognise(const Recogniser *recogniser, const char *path, Text head, bool is_whole,
		  Problem *problem)
{
	Text rest = head;
	Text first_line = take_line(&rest);
	Problem binary = {0};
	Recognition result;

	if (text_begins(head, "%PDF-"))
		return (Recognition){TEXT_COMPANION};
	if (first_line.bytes == NULL && is_whole)
		return (Recognition){TEXT_BLANK};
	if (explain_binary(head, &binary))
	{
		/* Station lists come as workbooks, but any other unreadable file may hold data. */
		if (name_is_document(path) || (text_begins(head, XLS_START) && name_is_companion(path)))
			return (Recognition){TEXT_COMPANION};
		if (problem->kind == PROBLEM_NONE)
			*problem = binary;
		return (Recognition){TEXT_UNRECOGNISED};
	}
	if (recogniser->expected != NULL && recogniser->expected->layouts->framing == FRAME_WORDS)
		return recognise_words(recogniser, path, head, problem);

	/* A read-me file may well quote a header or a record, though not on its first line. */
	if (search_lines(recogniser, head, 1, &result) ||
		(!name_is_document(path) && search_lines(recogniser, head, LINES_SEARCHED, &result)))
		return result;
	if (first_line.bytes == NULL)
		first_line = text_slice(head, 0, 0);
	else if (memchr(first_line.bytes, 0, first_line.length) == NULL && !name_is_note(path) &&
			 try_line(recogniser, first_line, true, &result) &&
			 (result.line.count > 1 || recogniser->expected == NULL ||
			  result.format == recogniser->expected))
		return result.has_header ? (Recognition){TEXT_COMPANION} : result;
	if (name_is_companion(path) && !is_failed_download(path, first_line) &&
		(name_rules_out_records(path) || !may_be_records(recogniser, head)))
		return (Recognition){TEXT_COMPANION};
	return unrecognised(head, first_line, problem);
}

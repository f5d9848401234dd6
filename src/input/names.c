/*
 * names.c
 *		What a file's name alone says about it.
 */
#include "input/names.h"

#include <fnmatch.h>
#include <strings.h>

const char *
path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash != NULL ? slash + 1 : path;
}

static inline bool
has_ending(Text name, const char *ending)
{
	size_t length = strlen(ending);

	return name.length >= length &&
		   strncasecmp(name.bytes + name.length - length, ending, length) == 0;
}

bool
name_ends_with(const char *name, const char *ending)
{
	return has_ending(text_of(name), ending);
}

static bool
matches_any(const char *name, const char *const *patterns)
{
	for (; *patterns != NULL; patterns++)
		if (fnmatch(*patterns, name, FNM_CASEFOLD) == 0)
			return true;
	return false;
}

/* Hidden files, the leavings of other programs, and unfinished downloads. */
bool
name_is_hidden(Text name)
{
	static const char *const names[] = {"__MACOSX", "_SUCCESS", "_temporary", "Thumbs.db",
										"desktop.ini"};

	for (int i = 0; i < COUNT_OF(names); i++)
		if (text_is(name, names[i]))
			return true;
	return text_begins(name, ".") || text_begins(name, "~$") || has_ending(name, ".part") ||
		   has_ending(name, ".tmp") || has_ending(name, ".crdownload");
}

/* For a member of an archive, whose folders no walk has checked. */
bool
path_is_hidden(const char *relative_path)
{
	for (const char *next = relative_path; *next != '\0'; next += *next == '/')
	{
		Text component = {next, strcspn(next, "/")};

		if (!text_is(component, ".") && !text_is(component, "..") && name_is_hidden(component))
			return true;
		next += component.length;
	}
	return false;
}

/* Papers about a data set.  Content outranks this, so data under such a name is read. */
bool
name_is_document(const char *path)
{
	static const char *const patterns[] = {"*readme*",	   "read[-_ ]me*", "licen[cs]e",
										   "licen[cs]e.*", "copying",	   "*.pdf",
										   "*.doc",		   "*.docx",	   NULL};

	return matches_any(path_base(path), patterns);
}

static bool
matches_unless_trips(const char *path, const char *const *patterns)
{
	static const char *const trips[] = {"*trip*", "*rides*", "*journey*", "*rentals*", NULL};

	return matches_any(path_base(path), patterns) && !matches_any(path_base(path), trips);
}

/* Prose and checksums, where a date on every line is no sign of data. */
bool
name_rules_out_records(const char *path)
{
	static const char *const patterns[] = {"*-version.txt", "*.md",		 "*.md5", "*.sha256",
										   "*sums",			"*sums.txt", NULL};

	return name_is_document(path) || matches_unless_trips(path, patterns);
}

/* Those, and other notes that publishers ship beside their data. */
bool
name_is_note(const char *path)
{
	static const char *const patterns[] = {
		"station*",	  "*-inventory*", "country-list*", "*-countries*", "*-states*",
		"*-version*", "status*.txt",  "*format*.txt",  "*_desc.txt",   NULL};

	return name_rules_out_records(path) || matches_unless_trips(path, patterns);
}

/* Those, and names that suggest a list of stations but that trips could have too. */
bool
name_is_companion(const char *path)
{
	static const char *const patterns[] = {"*stations*",		 "*station[-_ ]list*",
										   "*station[-_ ]info*", "*_locations*",
										   "*locations.*",		 NULL};

	return name_is_note(path) || matches_unless_trips(path, patterns);
}

bool
name_suggests_packing(const char *path)
{
	return name_ends_with(path, "gz") || name_ends_with(path, ".zip") ||
		   name_ends_with(path, ".tar");
}

/* Office files are zips; whichever of these members comes first gives them away. */
bool
name_is_workbook_part(const char *member)
{
	Text name = text_of(member);

	return text_is(name, "[Content_Types].xml") || text_is(name, "mimetype") ||
		   text_begins(name, "_rels/") || text_begins(name, "docProps/") ||
		   text_begins(name, "xl/");
}

Text
citibike_month(const char *path, bool *is_part)
{
	static const char marker[] = "-citibike-tripdata";
	const char *name = path_base(path);
	const char *rest = strstr(name, marker);
	Text month;

	if (rest == NULL || rest - name < 6 || !text_all_digits((Text){rest - 6, 6}))
		return NULL_TEXT;
	rest += strlen(marker);
	month = (Text){name, rest - name};

	if (strncmp(rest, ".csv_", 5) == 0)
		rest += 4;
	*is_part = rest[0] == '_' && is_digit(rest[1]);
	if (*is_part)
		rest += 1 + strspn(rest + 1, "0123456789");
	return strcasecmp(rest, ".csv") == 0 || strcasecmp(rest, ".csv.gz") == 0 ? month : NULL_TEXT;
}

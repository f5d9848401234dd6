/*
 * names.c
 *		What a file's name alone says about it.
 */
#include "input/names.h"

#include <fnmatch.h>
#include <strings.h>

#include "input/codec.h"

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

bool
name_matches_any(const char *name, const char *const *patterns)
{
	for (; *patterns != NULL; patterns++)
		if (fnmatch(*patterns, name, FNM_CASEFOLD) == 0)
			return true;
	return false;
}

bool
name_is_unfinished(Text name)
{
	return has_ending(name, ".part") || has_ending(name, ".tmp") || has_ending(name, ".crdownload");
}

bool
name_is_hidden(Text name)
{
	static const char *const names[] = {"__MACOSX", "_SUCCESS", "_temporary", "Thumbs.db",
										"desktop.ini"};

	for (int i = 0; i < COUNT_OF(names); i++)
		if (text_is(name, names[i]))
			return true;
	return text_begins(name, ".") || text_begins(name, "~$") || name_is_unfinished(name);
}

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

bool
name_is_document(const char *path)
{
	static const char *const patterns[] = {"*readme*",	   "read[-_ ]me*", "licen[cs]e",
										   "licen[cs]e.*", "copying",	   "*.pdf",
										   "*.doc",		   "*.docx",	   NULL};

	return name_matches_any(path_base(path), patterns);
}

static bool
matches_unless_trips(const char *path, const char *const *patterns)
{
	static const char *const trips[] = {"*trip*", "*rides*", "*journey*", "*rentals*", NULL};

	return name_matches_any(path_base(path), patterns) && !name_matches_any(path_base(path), trips);
}

bool
name_rules_out_records(const char *path)
{
	static const char *const patterns[] = {"*-version.txt", "*.md",		 "*.md5", "*.sha256",
										   "*sums",			"*sums.txt", NULL};

	return name_is_document(path) || matches_unless_trips(path, patterns);
}

bool
name_is_note(const char *path)
{
	static const char *const patterns[] = {
		"station*",	  "*-inventory*", "country-list*", "*-countries*", "*-states*",
		"*-version*", "status*.txt",  "*format*.txt",  "*_desc.txt",   NULL};

	return name_rules_out_records(path) || matches_unless_trips(path, patterns);
}

bool
name_is_companion(const char *path)
{
	static const char *const patterns[] = {"*stations*",		 "*station[-_ ]list*",
										   "*station[-_ ]info*", "*_locations*",
										   "*locations.*",		 NULL};

	return name_is_note(path) || matches_unless_trips(path, patterns);
}

bool
name_suggests_archive(const char *path)
{
	return name_ends_with(path, ".zip") || name_ends_with(path, ".tar");
}

bool
name_suggests_packing(const char *path)
{
	return codec_of_name(path) != NULL || name_suggests_archive(path);
}

bool
name_is_workbook_part(const char *member)
{
	Text name = text_of(member);

	return text_is(name, "[Content_Types].xml") || text_is(name, "mimetype") ||
		   text_begins(name, "_rels/") || text_begins(name, "docProps/") ||
		   text_begins(name, "xl/");
}

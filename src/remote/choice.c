/*
 * choice.c
 *		Which of a mirror's objects a query needs, judged by their names.
 */
#include "remote/choice.h"

#include "format/formats.h"
#include "input/codec.h"
#include "input/names.h"
#include "input/originals.h"

typedef struct Chooser
{
	const Inventory *inventory;
	bool *chosen;
	List *pending; /* the numbers of all that were chosen, in that order */
} Chooser;

static const char *
url_at(const Chooser *chooser, int number)
{
	return object_url(chooser->inventory, &chooser->inventory->objects[number]);
}

/* The first object whose URL is not below the text, in byte order. */
static int
first_from(const Chooser *chooser, const char *text)
{
	int low = 0;

	for (int high = chooser->inventory->head.count; low < high;)
	{
		int middle = low + (high - low) / 2;

		if (strcmp(url_at(chooser, middle), text) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void
choose(Chooser *chooser, int number)
{
	if (!chooser->chosen[number])
		chooser->pending = lappend_int(chooser->pending, number);
	chooser->chosen[number] = true;
}

/* The content would be proof, but only a download shows it. */
static bool
is_named_as_archive(const char *url)
{
	const Codec *codec = codec_of_name(url);

	return name_suggests_archive(pnstrdup(url, stem_length(url))) ||
		   (codec != NULL && name_ends_with(url, codec->tar_suffix));
}

/* LIKE '%x' fits a member of anything.  A condition that no longer name fits means this object. */
static bool
may_match(const Filter *filter, const char *url)
{
	Wanted wanted = filter_judge_path(filter, current_arena(), url);

	if (wanted != WANTED_IF_ARCHIVE)
		return wanted == WANTED;
	return is_named_as_archive(url) ||
		   filter_judge_path(filter, current_arena(), psprintf("%s~", url)) == UNWANTED;
}

static bool
choose_original(void *argument, const char *url, Kinship kinship)
{
	Chooser *chooser = argument;
	int number = first_from(chooser, url);

	if (number < chooser->inventory->head.count && strcmp(url_at(chooser, number), url) == 0)
		choose(chooser, number);
	return false;
}

/* Any plain file below an archive's folder may be one of its members, unpacked. */
static void
choose_unpacked(Chooser *chooser, const char *archive)
{
	const char *folder = pnstrdup(archive, path_base(archive) - archive);

	for (int i = first_from(chooser, folder);
		 i < chooser->inventory->head.count && text_begins(text_of(url_at(chooser, i)), folder);
		 i++)
		if (!chooser->chosen[i] && !is_named_as_archive(url_at(chooser, i)))
			choose(chooser, i);
}

static void
choose_family(Chooser *chooser, const char *url, PartRule rule)
{
	int part;
	Text family = rule(url, &part);

	if (family.bytes == NULL || part == THE_WHOLE)
		return;
	for (int i = 0; i < chooser->inventory->head.count; i++)
		if (!chooser->chosen[i] && text_equal(rule(url_at(chooser, i), &part), family))
			choose(chooser, i);
}

static void
choose_relatives(Chooser *chooser, PartRule rule)
{
	for (int i = 0; i < list_length(chooser->pending) &&
					list_length(chooser->pending) < chooser->inventory->head.count;
		 i++)
	{
		const char *url = url_at(chooser, list_nth_int(chooser->pending, i));

		CHECK_FOR_INTERRUPTS();
		if (strlen(url) >= MAX_PATH_BYTES)
			continue;
		visit_originals(url, choose_original, chooser);
		if (is_named_as_archive(url))
			choose_unpacked(chooser, url);
		if (rule != NULL)
			choose_family(chooser, url, rule);
	}
}

bool *
choose_objects(const Inventory *inventory, const ObjectChoice *choice)
{
	int count = inventory->head.count;
	Chooser chooser = {inventory, palloc0(count * sizeof(bool))};
	int stride = choice->sample > 0 ? count / choice->sample | 1 : 1;

	for (int i = 0; i < count; i += stride)
	{
		CHECK_FOR_INTERRUPTS();
		if (may_match(choice->filter, url_at(&chooser, i)))
			choose(&chooser, i);
	}
	if (choice->sample == 0)
		choose_relatives(&chooser, part_rule_among(formats));
	return chooser.chosen;
}

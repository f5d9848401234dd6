/*
 * datasets.c
 *		ncdc.datasets, and the narrowest path to some of a data set's stations and years.
 */
#include "pg/datasets.h"

#include "funcapi.h"
#include "utils/array.h"
#include "utils/builtins.h"

#include "catalog/own_tables.h"
#include "pg/options.h"

/* Where an open range of years ends. */
#define FIRST_YEAR 1700
#define LAST_YEAR 2099

#define STATION_BYTES 11
#define USAF_BYTES 6

typedef struct Choice
{
	List *stations;
	bool has_years;
	int first_year;
	int last_year;
} Choice;

SQL_FUNCTION(ncdc_list_datasets);

Datum
ncdc_list_datasets(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;

	InitMaterializedSRF(fcinfo, 0);
	for (const Dataset *dataset = datasets; dataset->name != NULL; dataset++)
	{
		const char *texts[] = {dataset->name,	  dataset->format,		dataset->path,
							   dataset->timezone, dataset->description, dataset->licence,
							   dataset->endpoint};
		Datum values[lengthof(texts) + 1];
		bool nulls[lengthof(texts) + 1] = {0};

		for (int i = 0; i < lengthof(texts); i++)
		{
			nulls[i] = texts[i] == NULL;
			values[i] = nulls[i] ? (Datum) 0 : CStringGetTextDatum(texts[i]);
		}
		values[lengthof(texts)] = BoolGetDatum(dataset->is_updated);
		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	}
	PG_RETURN_VOID();
}

static const Dataset *
find_dataset(const char *name)
{
	List *names = NIL;

	for (const Dataset *dataset = datasets; dataset->name != NULL; dataset++)
	{
		if (strcmp(dataset->name, name) == 0)
			return dataset;
		names = lappend(names, (char *) dataset->name);
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("there is no data set \"%s\"", name), hint_at_choices(name, "data sets", names));
}

static char *
any_of(List *globs)
{
	StringInfoData all;
	ListCell *cell;

	initStringInfo(&all);
	foreach(cell, globs)
		appendStringInfo(&all, "%s%s", all.len > 0 ? "," : "", (char *) lfirst(cell));
	return list_length(globs) == 1 ? all.data : psprintf("{%s}", all.data);
}

/* Whole decades and centuries get wildcards, so that the path stays short. */
static char *
glob_of_years(int first, int last, int digits)
{
	List *globs = NIL;

	for (int year = first; year <= last;)
	{
		int step = 100;
		int from;

		while (year % step != 0 || year + step - 1 > last)
			step /= 10;
		if (step == 1)
		{
			globs = lappend(globs, psprintf("%04d", year++) + 4 - digits);
			continue;
		}
		from = year / step;
		do
			year += step;
		while (year % (10 * step) != 0 && year + step - 1 <= last);
		globs = lappend(globs, step == 100 && digits == 2 ?
								   "[0-9][0-9]" :
								   psprintf("%d[%d-%d][0-9]%s", from / 10, from % 10,
											(year / step - 1) % 10, step == 100 ? "[0-9]" : "") +
									   4 - digits);
	}
	return any_of(globs);
}

/* Anything but letters and digits would be read as part of the glob. */
static char *
station_in_key(const char *given, bool has_hyphen)
{
	char *id = pstrdup(given);
	bool is_valid;

	if (strlen(id) > USAF_BYTES && id[USAF_BYTES] == '-')
		memmove(id + USAF_BYTES, id + USAF_BYTES + 1, strlen(id) - USAF_BYTES);
	is_valid = strlen(id) == STATION_BYTES;
	for (char *next = id; *next != '\0'; next++)
	{
		is_valid &= is_letter(*next) || is_digit(*next);
		*next = (char) pg_ascii_toupper(*next);
	}
	if (!is_valid)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("invalid station \"%s\"", given),
				errhint("Write it as the column station does: 725650-03017 or USW00003017."));
	return has_hyphen ? psprintf("%.*s-%s", USAF_BYTES, id, id + USAF_BYTES) : id;
}

static char *
glob_of_stations(List *stations, bool has_hyphen)
{
	List *ids = NIL;
	ListCell *cell;

	foreach(cell, stations)
		ids = lappend(ids, station_in_key(lfirst(cell), has_hyphen));
	return ids != NIL ? any_of(ids) : "*";
}

static const char *
fill_place(Text place, const Choice *choice)
{
	if (text_is(place, "YYYY"))
		return choice->has_years ? glob_of_years(choice->first_year, choice->last_year, 4) :
								   "[12][0-9][0-9][0-9]";
	if (text_is(place, "YY"))
		return choice->last_year < 2000 ?
				   psprintf("%d", choice->last_year) :
				   glob_of_years(Max(choice->first_year, 2000), choice->last_year, 2);
	return glob_of_stations(choice->stations, text_is(place, "USAF-WBAN"));
}

static char *
narrow_path(const Dataset *dataset, const Choice *choice)
{
	const char *keys = choice->stations != NIL && dataset->station_keys != NULL ?
						   dataset->station_keys :
						   dataset->keys;
	StringInfoData path;

	if (keys == NULL || (choice->stations != NIL && strstr(keys, "<ID>") == NULL &&
						 strstr(keys, "<USAF-WBAN>") == NULL))
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("data set \"%s\" has no files by %s", dataset->name,
					   choice->stations != NIL ? "station" : "year"),
				errhint("Leave that argument out, and use a condition in the query."));
	if (choice->has_years && strstr(keys, "<YYYY>") == NULL)
		ereport(
			NOTICE,
			errmsg("the table has all years, since data set \"%s\" has one file for each station",
				   dataset->name),
			errhint("Use a condition on year in the query."));

	initStringInfo(&path);
	appendStringInfo(&path, BUCKET_SCHEME "%s/", url_bucket(dataset->path));
	for (const char *next = keys; *next != '\0'; next++)
		if (*next == '<')
		{
			Text place = {next + 1, strcspn(next + 1, ">")};

			appendStringInfoString(&path, fill_place(place, choice));
			next += place.length + 1;
		}
		else
			appendStringInfoChar(&path, *next);
	if (path.len >= MAX_PATH_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("%d stations do not fit in a path of %d bytes",
					   list_length(choice->stations), MAX_PATH_BYTES - 1),
				errhint("Make several tables, or give ncdc.attach a path with a wildcard."));
	return path.data;
}

SQL_FUNCTION(ncdc_dataset_path);

Datum
ncdc_dataset_path(PG_FUNCTION_ARGS)
{
	const Dataset *dataset =
		find_dataset(PG_ARGISNULL(0) ? "" : text_to_cstring(PG_GETARG_TEXT_PP(0)));
	Choice choice = {PG_ARGISNULL(1) ? NIL : text_array_to_list(PG_GETARG_DATUM(1)),
					 !PG_ARGISNULL(2) || !PG_ARGISNULL(3),
					 PG_ARGISNULL(2) ? FIRST_YEAR : PG_GETARG_INT32(2),
					 PG_ARGISNULL(3) ? LAST_YEAR : PG_GETARG_INT32(3)};

	if (!PG_ARGISNULL(1) && choice.stations == NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("stations is empty"),
				errhint("NULL means all stations."));
	choice.first_year = Max(choice.first_year, FIRST_YEAR);
	choice.last_year = Min(choice.last_year, LAST_YEAR);
	if (choice.first_year > choice.last_year)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("first_year and last_year leave no year from %d to %d", FIRST_YEAR, LAST_YEAR));
	PG_RETURN_TEXT_P(cstring_to_text(choice.stations == NIL && !choice.has_years ?
										 dataset->path :
										 narrow_path(dataset, &choice)));
}

/*
 * profile.c
 *		How much of a table's files the index leaves to read for one station, year or date.
 */
#include "catalog/profile.h"

#include "common/hashfn.h"
#include "lib/hyperloglog.h"

#include "catalog/definition.h"

#define STATE_SIGNATURE 1
#define STATE_FIRST_SHARE 2
#define HYPERLOGLOG_BITS 10

enum
{
	BY_STATION,
	BY_YEAR,
	BY_DATE
};

static const int profiled[PROFILED_COLUMNS] = {COLUMN_STATION, COLUMN_YEAR, COLUMN_DATE};

struct Profiler
{
	Extents extents;
	Extents whole;
	double bytes;
	double always_read[PROFILED_COLUMNS]; /* bytes that no value rules out */
	double spread[PROFILED_COLUMNS];	  /* bytes, times the values that each could have */
	hyperLogLogState stations;
};

Profiler *
profiler_create(const Format *format)
{
	Profiler *profiler = palloc0(sizeof(Profiler));

	extents_init(&profiler->extents, format);
	extents_init(&profiler->whole, format);
	initHyperLogLog(&profiler->stations, HYPERLOGLOG_BITS);
	return profiler;
}

static void
add_unit(Profiler *profiler, double bytes)
{
	profiler->bytes += bytes;
	for (int i = 0; i < PROFILED_COLUMNS; i++)
	{
		const Extent *extent = profiler->extents.by_column[profiled[i]];

		if (extent == NULL || extent->unknown ||
			(i == BY_STATION && extent->has_value &&
			 !text_equal(extent->low_text, extent->high_text)))
			profiler->always_read[i] += bytes;
		else if (extent->has_value && i == BY_STATION)
		{
			profiler->spread[i] += bytes;
			addHyperLogLog(&profiler->stations,
						   hash_bytes((const unsigned char *) extent->low_text.bytes,
									  (int) extent->low_text.length));
		}
		else if (extent->has_value)
			profiler->spread[i] += bytes * (double) (extent->high - extent->low + 1);
	}
	extents_clear(&profiler->extents);
}

void
profiler_add(Profiler *profiler, Entry entry)
{
	int64 size = entry.pieces[0].stamp.size;
	bool by_stretch = size > BLOCK_BYTES;

	for (int i = 0; i < entry.count; i++)
		by_stretch &= entry.pieces[i].can_skip_blocks;
	for (const Piece *piece = entry.pieces; piece < entry.pieces + entry.count; piece++)
	{
		extents_add_written(&profiler->whole, &(Text){piece->extents.bytes, piece->extents.length});
		if (!by_stretch)
			extents_add_written(&profiler->extents,
								&(Text){piece->extents.bytes, piece->extents.length});
		for (Text stretches = piece->stretches; by_stretch && stretches.length > 0;)
		{
			take_number(&stretches);
			extents_add_written(&profiler->extents, &stretches);
			add_unit(profiler, (double) (stretch_blocks(size) * BLOCK_BYTES));
		}
	}
	if (!by_stretch)
		add_unit(profiler, (double) size);
}

Profile
profiler_finish(Profiler *profiler)
{
	Profile profile;

	for (int i = 0; i < PROFILED_COLUMNS; i++)
	{
		const Extent *whole = profiler->whole.by_column[profiled[i]];
		double values = whole == NULL || !whole->has_value ? 1 :
						i == BY_STATION ? estimateHyperLogLog(&profiler->stations) :
										  (double) (whole->high - whole->low + 1);

		profile.shares[i] = profiler->bytes > 0 ?
								(profiler->always_read[i] + profiler->spread[i] / Max(values, 1)) /
									profiler->bytes :
								1;
	}
	return profile;
}

bool
load_profile(const Table *table, Profile *profile)
{
	Datum values[MaxHeapAttributeNumber];
	bool nulls[MaxHeapAttributeNumber];
	Definition definition;

	if (!load_definition(table, &definition) ||
		!read_catalog_row("states", table->id, values, nulls) || nulls[STATE_SIGNATURE] ||
		DatumGetUInt64(values[STATE_SIGNATURE]) != definition.signature)
		return false;
	for (int i = 0; i < PROFILED_COLUMNS; i++)
		profile->shares[i] = DatumGetFloat8(values[STATE_FIRST_SHARE + i]);
	return true;
}

double
profile_share(const Profile *profile, int column)
{
	for (int i = 0; i < PROFILED_COLUMNS; i++)
		if (profiled[i] == column)
			return profile->shares[i];
	return 1;
}

/*
 * cache.c
 *		ncdc.cache, ncdc.uncache, and what ncdc.caches shows of the disk.
 */
#include "catalog/disk.h"

SQL_FUNCTION(ncdc_sweep_disk);

Datum
ncdc_sweep_disk(PG_FUNCTION_ARGS)
{
	disk_sweep_at_commit();
	PG_RETURN_VOID();
}

/*
 * settings.c
 *		The extension's configuration parameters.
 */
#include "pg/settings.h"

#include "utils/guc.h"
#include "utils/plancache.h"

#include "batch/loops.h"

#define DEFAULT_DISK_KB (20.0 * 1024 * 1024)
#define LARGEST_DISK_KB 1e15

bool pushdown_enabled = true;
bool summaries_enabled = true;
bool cache_enabled = true;
char *disk_directory;
double max_disk_kb = DEFAULT_DISK_KB;

/* A prepared statement must follow these settings too. */
static void
assign_pushdown(bool enabled, void *extra)
{
	if (enabled != pushdown_enabled)
		ResetPlanCache();
}

static void
assign_use_summaries(bool enabled, void *extra)
{
	if (enabled != summaries_enabled)
		ResetPlanCache();
}

static void
assign_use_cache(bool enabled, void *extra)
{
	if (enabled != cache_enabled)
		ResetPlanCache();
}

void
define_settings(void)
{
	DefineCustomBoolVariable("ncdc_fdw.pushdown", "Runs filters and aggregates in the parser.",
							 NULL, &pushdown_enabled, true, PGC_USERSET, GUC_EXPLAIN, NULL,
							 assign_pushdown, NULL);
	DefineCustomBoolVariable(
		"ncdc_fdw.use_summaries", "Lets queries use the index that a refresh leaves.", NULL,
		&summaries_enabled, true, PGC_USERSET, GUC_EXPLAIN, NULL, assign_use_summaries, NULL);
	DefineCustomBoolVariable("ncdc_fdw.vector_instructions",
							 "Uses the processor's vector instructions where it has them.", NULL,
							 &use_vector_instructions, true, PGC_USERSET, GUC_EXPLAIN, NULL, NULL,
							 NULL);
	DefineCustomBoolVariable("ncdc_fdw.use_cache", "Lets queries read a table's cached columns.",
							 NULL, &cache_enabled, true, PGC_USERSET, GUC_EXPLAIN, NULL,
							 assign_use_cache, NULL);
	DefineCustomStringVariable("ncdc_fdw.directory", "Sets where caches and mirrors lie.",
							   "A relative path starts at the data directory.", &disk_directory,
							   "ncdc_fdw", PGC_SUSET, 0, NULL, NULL, NULL);
	DefineCustomRealVariable("ncdc_fdw.max_disk_size",
							 "Bounds the size of all caches and mirrors together.", NULL,
							 &max_disk_kb, DEFAULT_DISK_KB, 0, LARGEST_DISK_KB, PGC_SUSET,
							 GUC_UNIT_KB, NULL, NULL, NULL);
	MarkGUCPrefixReserved("ncdc_fdw");
}

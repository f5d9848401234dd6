/*
 * settings.c
 *		The extension's configuration parameters.
 */
#include "pg/settings.h"

#include "utils/guc.h"
#include "utils/memutils.h"
#include "utils/plancache.h"

#include "batch/loops.h"
#include "pg/datasets.h"

#define DEFAULT_TIMEOUT_S 15
#define LONGEST_TIMEOUT_S 3600
#define DEFAULT_DISK_KB (20.0 * 1024 * 1024)
#define LARGEST_DISK_KB 1e15

bool pushdown_enabled = true;
bool summaries_enabled = true;
bool cache_enabled = true;
char *disk_directory;
double max_disk_kb = DEFAULT_DISK_KB;
char *allowed_urls;
char *proxy_url;
char *ca_file;
int network_timeout_s = DEFAULT_TIMEOUT_S;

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

List *
split_prefixes(const char *list)
{
	List *prefixes = NIL;
	char *rest = pstrdup(list);

	for (char *prefix; (prefix = strsep(&rest, ", \t\n")) != NULL;)
		if (*prefix != '\0')
			prefixes = lappend(prefixes, prefix);
	return prefixes;
}

static bool
check_allowed_urls(char **value, void **extra, GucSource source)
{
	ListCell *cell;

	foreach(cell, split_prefixes(*value))
		if (url_prefix_fault(lfirst(cell)) != NULL)
		{
			GUC_check_errdetail("Prefix %d is not valid. %s", foreach_current_index(cell) + 1,
								url_prefix_fault(lfirst(cell)));
			return false;
		}
	return true;
}

static void
define_network_settings(void)
{
	DefineCustomStringVariable(
		"ncdc_fdw.allowed_urls", "Lists the prefixes of the addresses that any table may request.",
		"A superuser's table may request others too, but follows no redirect to them.",
		&allowed_urls, MemoryContextStrdup(TopMemoryContext, dataset_addresses()), PGC_SUSET,
		GUC_LIST_INPUT, check_allowed_urls, NULL, NULL);
	DefineCustomStringVariable("ncdc_fdw.proxy", "Sets the proxy for all requests.",
							   "The environment's is never used.", &proxy_url, "", PGC_SUSET,
							   GUC_SUPERUSER_ONLY, NULL, NULL, NULL);
	DefineCustomStringVariable("ncdc_fdw.ca_file",
							   "Names a file of trusted certificates, in place of the system's.",
							   NULL, &ca_file, "", PGC_SUSET, 0, NULL, NULL, NULL);
	DefineCustomIntVariable("ncdc_fdw.network_timeout",
							"Sets how long a request may stall before it is tried again.", NULL,
							&network_timeout_s, DEFAULT_TIMEOUT_S, 1, LONGEST_TIMEOUT_S, PGC_SUSET,
							GUC_UNIT_S, NULL, NULL, NULL);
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
	define_network_settings();
	MarkGUCPrefixReserved("ncdc_fdw");
}

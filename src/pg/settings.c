/*
 * settings.c
 *		The extension's configuration parameters.
 */
#include "pg/settings.h"

#include "utils/guc.h"
#include "utils/plancache.h"

#include "batch/loops.h"

bool pushdown_enabled = true;
bool summaries_enabled = true;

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
	MarkGUCPrefixReserved("ncdc_fdw");
}

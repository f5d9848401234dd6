/*
 * ncdc_fdw.c
 *		Loading the library: its settings, its callbacks and its background worker.
 */
#include "exec/callbacks.h"

#include "utils/guc.h"
#include "utils/plancache.h"

#include "pg/options.h"
#include "pg/shared.h"
#include "scheduler/scheduler.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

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
_PG_init(void)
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
	watch_joins();

	if (process_shared_preload_libraries_in_progress)
	{
		request_shared_state();
		preload_launcher();
	}
}

SQL_FUNCTION(ncdc_handler);

Datum
ncdc_handler(PG_FUNCTION_ARGS)
{
	FdwRoutine *routine = makeNode(FdwRoutine);

	routine->GetForeignRelSize = ncdcGetForeignRelSize;
	routine->GetForeignPaths = ncdcGetForeignPaths;
	routine->GetForeignUpperPaths = ncdcGetForeignUpperPaths;
	routine->GetForeignPlan = ncdcGetForeignPlan;
	routine->BeginForeignScan = ncdcBeginForeignScan;
	routine->IterateForeignScan = ncdcIterateForeignScan;
	routine->ReScanForeignScan = ncdcReScanForeignScan;
	routine->EndForeignScan = ncdcEndForeignScan;
	routine->ExplainForeignScan = ncdcExplainForeignScan;
	routine->AnalyzeForeignTable = ncdcAnalyzeForeignTable;
	routine->ImportForeignSchema = ncdcImportForeignSchema;
	routine->IsForeignScanParallelSafe = ncdcIsForeignScanParallelSafe;
	routine->EstimateDSMForeignScan = ncdcEstimateDSMForeignScan;
	routine->InitializeDSMForeignScan = ncdcInitializeDSMForeignScan;
	routine->ReInitializeDSMForeignScan = ncdcReInitializeDSMForeignScan;
	routine->InitializeWorkerForeignScan = ncdcInitializeWorkerForeignScan;
	routine->ShutdownForeignScan = ncdcShutdownForeignScan;
	PG_RETURN_POINTER(routine);
}

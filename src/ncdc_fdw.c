/*
 * ncdc_fdw.c
 *		Loading the library: its settings, its callbacks and its background worker.
 */
#include "exec/callbacks.h"

#include "pg/shared.h"
#include "pg/table.h"
#include "scheduler/scheduler.h"

PG_MODULE_MAGIC;

PGDLLEXPORT void _PG_init(void);

void
_PG_init(void)
{
	define_settings();
	our_iterate_callback = ncdcIterateForeignScan;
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
	routine->RecheckForeignScan = ncdcRecheckForeignScan;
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

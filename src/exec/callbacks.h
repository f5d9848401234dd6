/*
 * callbacks.h
 *		The foreign-data wrapper's entry points for running a plan.
 */
#ifndef NCDC_CALLBACKS_H
#define NCDC_CALLBACKS_H

#include "plan/plan.h"

/* executor.c */
extern void ncdcBeginForeignScan(ForeignScanState *node, int flags);
extern TupleTableSlot *ncdcIterateForeignScan(ForeignScanState *node);
extern bool ncdcRecheckForeignScan(ForeignScanState *node, TupleTableSlot *slot);
extern void ncdcReScanForeignScan(ForeignScanState *node);
extern void ncdcEndForeignScan(ForeignScanState *node);
extern void ncdcExplainForeignScan(ForeignScanState *node, struct ExplainState *explain);

/* row_scan.c */
extern Size ncdcEstimateDSMForeignScan(ForeignScanState *node, ParallelContext *context);
extern void ncdcInitializeDSMForeignScan(ForeignScanState *node, ParallelContext *context,
										 void *memory);
extern void ncdcReInitializeDSMForeignScan(ForeignScanState *node, ParallelContext *context,
										   void *memory);
extern void ncdcInitializeWorkerForeignScan(ForeignScanState *node, shm_toc *toc, void *memory);
extern void ncdcShutdownForeignScan(ForeignScanState *node);

/* analyze.c */
extern bool ncdcAnalyzeForeignTable(Relation relation, AcquireSampleRowsFunc *acquire,
									BlockNumber *pages);

/* attach.c */
extern List *ncdcImportForeignSchema(ImportForeignSchemaStmt *statement, Oid server_id);

#endif
